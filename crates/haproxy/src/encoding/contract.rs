//! The names and positions that Rust and the templates must agree on. HAProxy takes a name that it
//! does not find for one that is unset, so a typo on either side would fail open. `tests/contract.rs`
//! shows that both sides use the same sets.

/// Declares an enum whose variants each have a name in the templates.
macro_rules! named {
    ($(#[$doc:meta])* $type:ident { $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $type { $($(#[$variant_doc])* $variant),* }

        impl $type {
            #[allow(dead_code, reason = "for some of these enums, only tests list the variants")]
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    };
}
pub(crate) use named;

named! {
    /// The fields of a route's value, in order, with `|` between them. Templates read one with
    /// `{{ route.NAME }}`.
    RouteField {
        Kind = "kind",
        Backend = "backend",
        Policy = "policy",
        Patterns = "patterns",
        Origin = "origin",
        Host = "host",
        Path = "path",
        /// Only a pattern's route may have this.
        Rewrite = "rewrite",
    }
}

impl RouteField {
    /// HAProxy's `field` converter counts from 1.
    pub fn position(self) -> usize {
        self as usize + 1
    }
}

named! {
    /// The parameters of a policy's entry, `NAME=VALUE&...`. Templates read one with `param(NAME)`.
    /// Times are in milliseconds unless a comment says otherwise.
    Param {
        /// `constant` or `agent`: where the script's effects come from.
        Script = "script",
        /// `trusted`, `optional` or `any`: which client certificates pass.
        Client = "client",
        PassCertificate = "pass_certificate",
        ClientError = "client_error",
        LargeHeaders = "large_headers",
        /// The body limit, in bytes.
        Body = "body",
        RedirectPort = "redirect_port",
        Limits = "limits",
        /// What one request adds to a leaky bucket, in tens of microseconds.
        SecondStep = "second_step",
        /// What that bucket holds, in the same unit.
        SecondBurst = "second_burst",
        MinuteStep = "minute_step",
        MinuteBurst = "minute_burst",
        Connections = "connections",
        /// The digest of the ranges that no limit applies to.
        Exempt = "exempt",
        /// The digest of the source ranges.
        Access = "access",
        /// `all` or `any`: how many of the checks must pass.
        Auth = "auth",
        TlsBackend = "tls_backend",
        Fallback = "fallback",
        Canary = "canary",
        /// The canary's share, per million.
        Share = "share",
        Cookie = "cookie",
        CookieAttributes = "cookie_attributes",
        /// In seconds.
        CookieExpires = "cookie_expires",
        CookieSecure = "cookie_secure",
        CookieSameSite = "cookie_same_site",
        StickyCanary = "pins_canary",
        /// `target`, `client` or `script`: what is hashed.
        Hash = "hash",
        Spread = "spread",
        Connect = "connect",
        Idle = "idle",
        ClientIdle = "client_idle",
        Stream = "stream",
        Resend = "resend",
        Close = "close",
        /// `body` or `headers`: what the mirror gets.
        Mirror = "mirror",
        /// The digest of the CORS entries.
        Cors = "cors",
        AnyOrigin = "any_origin",
        /// The backend that has the error pages.
        Pages = "pages",
        Intercept = "intercept",
        LocationFrom = "location_from",
        LocationTo = "location_to",
        DomainFrom = "domain_from",
        DomainTo = "domain_to",
        PathFrom = "path_from",
        PathTo = "path_to",
        /// In bytes a second.
        Throttle = "throttle",
        /// In bytes.
        ThrottleAbove = "throttle_above",
    }
}

named! {
    /// The variables `txn.fx.QUESTION.NAME`, which say what to do to a request and its response.
    EffectVariable {
        /// `STATUS REASON`.
        Answer = "answer",
        Location = "location",
        Body = "body",
        Host = "host",
        RequestRemove = "request_remove",
        RequestSet = "request_set",
        ResponseRemove = "response_remove",
        ResponseRemoveStarting = "response_remove_starting",
        ResponseSet = "response_set",
        ResponseAdd = "response_add",
        SuccessAdd = "success_add",
        SuccessSet = "success_set",
        Target = "target",
        Hash = "hash",
        Canary = "canary",
        /// The agent has answered. Without this, the rules refuse the request.
        Done = "done",
    }
}
