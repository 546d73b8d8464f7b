//! Reads the command line and the environment.

use clap::builder::BoolishValueParser;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;
use crate::flags::{ControllerFlags, inherited};

/// `build.rs` finds the commit.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (", env!("HAWSER_COMMIT"), ")");

const EXAMPLES: &str = "\
Examples:
  hawser --kubeconfig ~/.kube/config --update-status=false --http-port 8080 --https-port 8443
  hawser --ingress-class nginx --publish-service ingress/hawser
  hawser check --ingress-class nginx
  hawser explain https://shop.example.com/cart -f manifests/

Booleans take --flag, --flag=true and --flag=false. Durations take 30, 30s or 5m.";

/// A Kubernetes ingress controller that drives HAProxy.
#[derive(Debug, Parser)]
#[command(name = "hawser", version = VERSION, after_help = EXAMPLES, args_override_self = true)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// A warning for each flag of ingress-nginx's that was passed and has no effect.
    #[arg(skip)]
    pub warnings: Vec<String>,
    #[command(flatten)]
    pub flags: ControllerFlags,
}

impl Cli {
    /// Exits after `--help`, or with one line about a bad flag.
    pub fn read() -> Self {
        let matches =
            inherited::accept(Self::definition()).try_get_matches_from(inherited::arguments());
        match matches.and_then(|matches| Self::interpret(&matches)) {
            Ok(cli) => cli,
            // clap reports `--help` and `--version` as errors that go to standard output.
            Err(request) if !request.use_stderr() => request.exit(),
            Err(error) => {
                eprintln!("{} (see hawser --help)", one_line(&error));
                std::process::exit(error.exit_code())
            }
        }
    }

    pub fn definition() -> clap::Command {
        let command = Self::command().mut_args(conventions);
        // A flag that a subcommand shares with the controller has the same environment variable.
        // A subcommand's own flags have none.
        let shared = Vec::from_iter(command.get_arguments().map(|arg| arg.get_id().clone()));
        let adapt = |arg: Arg| if shared.contains(arg.get_id()) { conventions(arg) } else { arg };
        command.mut_subcommands(|subcommand| subcommand.args_override_self(true).mut_args(adapt))
    }

    fn interpret(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut cli =
            Self { warnings: inherited::warnings(matches)?, ..Self::from_arg_matches(matches)? };
        if let Some(cluster) = cli.command.as_mut().and_then(Command::cluster_flags)
            && let Some((_, matches)) = matches.subcommand()
        {
            let is_given = |id| {
                matches.value_source(id).is_some_and(|source| source != ValueSource::DefaultValue)
            };
            cluster.is_class_given = is_given("ingress_class") || is_given("controller_class");
        }
        Ok(cli)
    }
}

/// clap's message without the usage after it, so that a pod's last log line names the cause.
fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let cause =
        lines.take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    Vec::from_iter(cause).join("; ")
}

/// Every flag is an environment variable too, and every boolean takes an optional value.
fn conventions(arg: Arg) -> Arg {
    let variable = format!("HAWSER_{}", arg.get_id().as_str().to_uppercase());
    let arg = arg.env(variable).hide_env_values(true);
    match arg.get_action() {
        ArgAction::SetTrue => with_optional_value(arg),
        // A later list replaces an earlier one, so that a chart's extra arguments can override it.
        ArgAction::Append if arg.get_value_delimiter().is_some() => arg.action(ArgAction::Set),
        _ => arg,
    }
}

/// Lets a switch take `--flag`, `--flag=true` and `--flag=false`, as Go's flags do.
fn with_optional_value(arg: Arg) -> Arg {
    let arg = if arg.get_default_values().is_empty() { arg.default_value("false") } else { arg };
    arg.action(ArgAction::Set)
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .value_name("BOOL")
        .value_parser(BoolishValueParser::new())
        .hide_possible_values(true)
}
