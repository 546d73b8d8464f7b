use std::path::PathBuf;
use std::time::SystemTime;

use hawser_model::script::Effects;
use hawser_model::{Digest, PatternRoute, PatternTable, Request};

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
}

named! {
    /// The messages of `templates/agent.cfg`.
    Question {
        Route = "route",
        Script = "script",
        Auth = "auth",
        Mirror = "mirror",
        Page = "page",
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
        ClaimedScheme = "claimed_scheme",
        Subject = "subject",
        Verification = "verdict",
        Body = "body",
        Unsized = "unsized",
        Status = "status",
        Host = "host",
        Format = "format",
        RequestId = "request_id",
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

/// The agent's answer. If the effects end the request, `reason` labels that in its log line.
pub fn answer(effects: &Effects, reason: &str) -> Variables {
    let mut variables = effects::variables(effects, reason);
    variables.push((EffectVariable::Done, b"1".into()));
    variables
}

impl Message {
    /// The value is empty when HAProxy had none.
    pub fn argument(&self, argument: Argument) -> &[u8] {
        let found = self.arguments.iter().find(|(name, _)| name == argument.name().as_bytes());
        found.map_or(&[], |(_, value)| value)
    }

    pub fn policy(&self) -> Option<Digest> {
        self.text(Argument::Policy).parse().ok()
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
        // A trusted proxy's `X-Forwarded-Host` has replaced the `Host` that chose the route.
        let sent_host = self.argument(Argument::SentHost);
        if !sent_host.is_empty() {
            headers.retain(|(name, _)| name != "host");
            headers.push(("host".to_owned(), sent_host.to_vec()));
        }
        Some(Request {
            method: self.text(Argument::Method),
            tls: self.argument(Argument::Tls) == b"1",
            target: self.argument(Argument::Target).to_vec(),
            client: self.text(Argument::Client).parse().ok()?,
            headers,
            claimed_scheme: self.argument(Argument::ClaimedScheme).to_vec(),
            subject: self.argument(Argument::Subject).to_vec(),
            verification: self.argument(Argument::Verification).to_vec(),
            time: SystemTime::now(),
        })
    }

    fn text(&self, argument: Argument) -> String {
        String::from_utf8_lossy(self.argument(argument)).into_owned()
    }
}
