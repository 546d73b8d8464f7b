use std::path::PathBuf;
use std::time::SystemTime;

use hawser_model::script::Effects;
use hawser_model::{Digest, HostName, PatternRoute, PatternTable, Request, Route};

use super::request::complete;
use crate::encoding::binary::Reader;
use crate::encoding::contract::{EffectVariable, named};
use crate::encoding::effects::{self, Variables};
use crate::encoding::routes;

/// Where the agent listens, and where it reaches backends through HAProxy.
#[derive(Clone, Debug)]
pub struct Sockets {
    pub agent: PathBuf,
    pub relay: PathBuf,
    pub exit: PathBuf,
    /// Where the socket of each [`crate::RelayedServer`] goes.
    pub folder: PathBuf,
}

named! {
    /// The messages of `templates/agent.cfg`.
    Question {
        Route = "route",
        Choose = "choose",
        Script = "script",
        Auth = "auth",
        Mirror = "mirror",
        Reroute = "reroute",
    }
}

named! {
    /// The arguments of those messages.
    Argument {
        Policy = "policy",
        Route = "route",
        Path = "path",
        Method = "method",
        Tls = "tls",
        Target = "target",
        Client = "client",
        Headers = "headers",
        SentHost = "sent_host",
        Sent = "sent",
        Facts = "facts",
        FinalPolicy = "final",
    }
}

impl Question {
    /// Whose variables the answer sets. Choosing a route runs its script, which saves asking again.
    pub fn scope(self) -> Self {
        if self == Self::Reroute { Self::Script } else { self }
    }
}

/// Numbers, addresses and booleans are held as text.
pub struct Message {
    pub question: Question,
    pub(super) arguments: Vec<(Vec<u8>, Vec<u8>)>,
}

/// The agent's answer to [`Question::Route`], where an entry matched with these groups.
pub fn pattern_answer(table: &PatternTable, entry: &PatternRoute, groups: &[Vec<u8>]) -> Variables {
    let mut variables = answer(&Effects::default(), "");
    variables.push((EffectVariable::Route, routes::matched_value(table, entry, groups)));
    variables
}

/// The agent's answer to [`Question::Choose`] or [`Question::Reroute`], where it has chosen this
/// route of this host.
pub fn route_answer(host: &HostName, route: &Route, effects: &Effects) -> Variables {
    let mut variables = answer(effects, "rule");
    variables.push((EffectVariable::Route, routes::value(host, route, None, None).into()));
    variables
}

/// The agent's answer. If the effects end the request, `reason` labels that in its log line.
pub fn answer(effects: &Effects, reason: &str) -> Variables {
    let mut variables = effects::variables(effects, reason);
    variables.push((EffectVariable::Done, b"1".into()));
    variables
}

/// The agent's answer to [`Question::Auth`], where the same credentials are good until this time.
pub fn admission(until: SystemTime) -> Variables {
    let seconds = until.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
    let mut variables = answer(&Effects::default(), "");
    variables.push((EffectVariable::AdmittedUntil, seconds.to_string().into()));
    variables
}

impl Message {
    /// The value is empty when HAProxy had none.
    pub fn argument(&self, argument: Argument) -> &[u8] {
        let found = self.arguments.iter().find(|(name, _)| name == argument.name().as_bytes());
        found.map_or(&[], |(_, value)| value)
    }

    /// The policy that the request met first, which may lead to another.
    pub fn policy(&self) -> Option<Digest> {
        self.text(Argument::Policy).parse().ok()
    }

    /// The policy of the route that serves the request.
    pub fn final_policy(&self) -> Option<Digest> {
        self.text(Argument::FinalPolicy).parse().ok()
    }

    /// The table of patterns that the request's route names.
    pub fn patterns(&self) -> Option<Digest> {
        routes::table_of(&self.route())
    }

    /// The text for [`crate::RouteValue::parse`].
    pub fn route(&self) -> String {
        self.text(Argument::Route)
    }

    pub fn request(&self) -> Option<Request> {
        let (mut block, mut headers) = (Reader(self.argument(Argument::Headers)), Vec::new());
        loop {
            let (name, value) = (block.bytes()?, block.bytes()?);
            if name.is_empty() {
                break;
            }
            headers.push((String::from_utf8_lossy(name).to_ascii_lowercase(), value.to_vec()));
        }
        let request = Request {
            method: self.text(Argument::Method),
            tls: self.argument(Argument::Tls) == b"1",
            headers,
            time: SystemTime::now(),
            ..Request::get(
                self.text(Argument::Client).parse().ok()?,
                self.argument(Argument::Target),
            )
        };
        // A trusted proxy's `X-Forwarded-Host` may have replaced the `Host` that chose the route.
        let [host, sent, facts] =
            [Argument::SentHost, Argument::Sent, Argument::Facts].map(|it| self.argument(it));
        Some(complete(request, host, sent, facts))
    }

    fn text(&self, argument: Argument) -> String {
        String::from_utf8_lossy(self.argument(argument)).into_owned()
    }
}
