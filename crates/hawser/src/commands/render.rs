//! Prints or writes the files that HAProxy would load.

use std::fs::{DirBuilder, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use hawser_controller::{ports, template};
use hawser_haproxy::render::LoadContext;
use hawser_haproxy::{Capacity, File, Options};

use super::output::Outcome;
use crate::flags::InputFlags;
use crate::flags::values::port;
use crate::input;

pub const EXAMPLES: &str = "\
Examples:
  hawser render -f manifests/ | less
  hawser render --output-dir out --include-keys && haproxy -C out -c -f haproxy.cfg";

#[derive(Debug, Args)]
#[group(id = "render")]
pub struct Flags {
    /// Write the files into this folder [default: print them]
    #[arg(long, value_name = "FOLDER")]
    output_dir: Option<PathBuf>,
    /// Include private keys, without which HAProxy cannot load the files
    #[arg(long)]
    include_keys: bool,
    /// Your own template for haproxy.cfg [default: built in]
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Where HTTP would be served
    #[arg(long, value_name = "PORT", default_value_t = 80, value_parser = port)]
    http_port: u16,
    /// Where HTTPS would be served
    #[arg(long, value_name = "PORT", default_value_t = 443, value_parser = port)]
    https_port: u16,
    #[command(flatten)]
    pub input: InputFlags,
}

pub async fn run(flags: Flags) -> Result<Outcome> {
    let template = template::load(flags.template.as_deref())?;
    let mut snapshot = input::read(&flags.input).await?;
    let (http_port, https_port) = (flags.http_port, flags.https_port);
    let options =
        hawser_translate::Options { http_port, https_port, ..snapshot.options(&flags.input)? };
    let translator = snapshot.translate_as_one(&flags.input, options).await;
    translator.problems().iter().for_each(|problem| eprintln!("warning: {problem}"));
    let has_gateways = translator.gateways().ports().next().is_some();
    let gateway = if has_gateways { &flags.input.with_gateway_api() } else { &flags.input.gateway };
    let options = Options {
        gateway: gateway.proxy_options(),
        binary: PathBuf::new(),
        state_dir: None,

        ipv6: ports::has_ipv6(),
        passthrough: flags.input.routing.enable_ssl_passthrough
            || translator.model().hosts.values().any(|host| host.passthrough.is_some()),
        http3: flags.input.routing.enable_http3,
        capacity: Capacity::detect(),
        // This and the next two are the defaults of the controller's flags.
        drain_timeout: Duration::from_secs(240),
        dynamic_updates: true,
        records: true,
    };
    let mut files = template.render(&options, LoadContext::default(), translator.model())?;
    if !flags.include_keys {
        files.iter_mut().for_each(File::leave_out_key);
    }
    let text = match &flags.output_dir {
        Some(folder) => {
            files
                .iter()
                .try_for_each(|file| write(folder, file))
                .with_context(|| format!("cannot write to {}", folder.display()))?;
            format!("wrote {} files to {}\n", files.len(), folder.display())
        }
        None => files
            .iter()
            .filter(|file| !file.content.is_empty())
            .map(|file| format!("# ==> {} <==\n{}\n", file.path, file.content))
            .collect(),
    };
    Ok(Outcome::success(text))
}

/// Only the owner may read what is written, since it can hold private keys.
fn write(folder: &Path, file: &File) -> std::io::Result<()> {
    let path = folder.join(&file.path);
    DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(folder))?;
    OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(path)?
        .write_all(file.content.as_bytes())
}
