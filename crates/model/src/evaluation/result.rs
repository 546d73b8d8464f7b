use std::time::Duration;

use crate::policy::{
    Access, Affinity, BackendMirror, BasicAuth, Canary, ClientCheck, ErrorPages, Limits, Throttle,
};
use crate::script::{Edits, Status};
use crate::{BackendId, Candidate, HostId, Split};

#[derive(Clone, Debug)]
pub struct Evaluation<'a> {
    pub host: Option<&'a HostId>,
    /// Every route that matches the path, with the winner first.
    pub candidates: Vec<Candidate<'a>>,
    /// The parts of the winner's policy that the request met, in order.
    pub steps: Vec<Step<'a>>,
    /// The backend that was chosen, even if a later check refused the request.
    pub backend: Option<&'a BackendId>,
    pub outcome: Outcome<'a>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome<'a> {
    /// The backend gets the request, unless a password or an auth service stops it.
    Forwarded {
        /// The path and query that the backend gets.
        target: String,
    },
    /// The backend gets the TLS connection as it is.
    PassedThrough,
    Answered(Answered<'a>),
}

/// The proxy answers by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answered<'a> {
    pub status: Status,
    pub cause: Cause,
    pub location: Option<String>,
    /// The backend that is asked for the page, and whose answer the client gets.
    pub page_from: Option<&'a BackendId>,
}

/// Why the proxy answers by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    NoHosts,
    MethodNotAllowed,
    Blocked,
    InvalidPath,
    HealthProbe,
    UriTooLong,
    HeaderTooLong,
    PatternTooComplex,
    BodyTooLarge,
    RouteClosed,
    CorsPreflight,
    Script,
    HttpsRedirect,
    NoEndpoints,
    SourceRange,
    NoPassword,
    NoBackend,
    InvalidBackend,
    RedirectFilter,
}

/// One part of a policy, with what it made of the request.
#[derive(Clone, Debug)]
pub enum Step<'a> {
    /// A certificate that passes is assumed.
    ClientCertificate {
        check: &'a ClientCheck,
        subject_is_checked: bool,
    },
    /// In bytes, where zero is unlimited.
    BodyLimit(u64),
    Cors {
        origin_is_allowed: bool,
    },
    RequestHeaders(Edits),
    ResponseHeaders(Edits),
    /// `chosen` is `None` where the canary's share decides.
    Canary {
        canary: &'a Canary,
        chosen: Option<bool>,
    },
    Fallback(&'a BackendId),
    Limits(&'a Limits),
    SourceRanges(&'a Access),
    BasicAuth(&'a BasicAuth),
    ExternalAuth {
        method: &'static str,
        url: String,
    },
    Mirror {
        url: String,
    },
    Affinity(&'a Affinity),
    Hashing,
    Timeouts {
        connect: Duration,
        idle: Duration,
    },
    ErrorPages(&'a ErrorPages),
    /// A script's error page has replaced this error.
    ScriptPage(Status),
    Replacements,
    /// The evaluation follows the largest share.
    Split(&'a Split),
    BackendMirror(&'a BackendMirror),
    Throttle(Throttle),
}
