//! The names and positions that Rust and the templates must agree on. HAProxy takes a name that it
//! does not find for one that is unset, so a typo on either side would fail open. `tests/contract.rs`
//! shows that both sides use the same sets.

use std::collections::BTreeMap;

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
        /// The stage of the short pass after which the policy has nothing more to do.
        Last = "last",
        /// No rule of the short pass edits the pod's response.
        KeepsResponse = "keeps_response",
        /// The agent runs the script.
        Script = "script",
        /// Which of a constant script's effects are in the map, as bits.
        Effects = "effects",
        /// The agent chooses the route.
        Reroute = "reroute",
        /// Some text reads facts about the connection.
        Facts = "facts",
        /// `always` or `if_free`: whether requests go through the relay, which acts on their responses.
        Relay = "relay",
        /// `trusted`, `optional` or `any`: which client certificates pass.
        Client = "client",
        /// The digest of the authorities that the handshake must have asked for.
        ClientCa = "client_ca",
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
        /// HAProxy may remember whom the agent has admitted.
        Remember = "remember",
        TlsBackend = "tls_backend",
        Fallback = "fallback",
        Canary = "canary",
        TlsCanary = "tls_canary",
        /// The canary's share, per million.
        Share = "share",
        Cookie = "cookie",
        CookieAttributes = "cookie_attributes",
        /// In seconds.
        CookieExpires = "cookie_expires",
        CookieSecure = "cookie_secure",
        CookieSameSite = "cookie_same_site",
        /// The affinity cookie also keeps a client with the canary.
        StickyCanary = "pins_canary",
        /// `target`, `client` or `script`: what is hashed.
        Hash = "hash",
        /// Over how many servers each hashed key is spread.
        Spread = "spread",
        Connect = "connect",
        Idle = "idle",
        ClientIdle = "client_idle",
        /// A body of unknown length is streamed at once, and not held.
        Stream = "stream",
        /// A POST, PATCH or LOCK may be sent again.
        Resend = "resend",
        /// The connection to the pod is closed after each request.
        Close = "close",
        /// `body` or `headers`: what the mirror gets.
        Mirror = "mirror",
        /// The digest of the CORS entries.
        Cors = "cors",
        AnyOrigin = "any_origin",
        /// The backend that has the error pages.
        Pages = "pages",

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
        /// The digest of the CORS filter's entries.
        CorsFilter = "cors_filter",
        AnyMethod = "any_method",
        AnyHeader = "any_header",
        /// What the new path starts with.
        Path = "path",
        /// The prefix that this replaces, and its length as a key of the routes map.
        Prefix = "prefix",
        Cut = "cut",
        /// The status of a redirect, and the parts of its URL. The port has its `:`.
        Redirect = "redirect",
        ToScheme = "to_scheme",
        ToHost = "to_host",
        ToPort = "to_port",
        /// The share of the requests that are mirrored, per million.
        MirrorShare = "mirror_share",
        /// How long all tries together may take.
        Deadline = "deadline",
    }
}

named! {
    /// The values of the parameters that are a choice. Templates write one as `{{ value.NAME }}`.
    ParamValue {
        Checks = "checks",
        Cors = "cors",
        Balancing = "balancing",
        Limits = "limits",
        Trusted = "trusted",
        Optional = "optional",
        Any = "any",
        All = "all",
        Target = "target",
        Client = "client",
        Script = "script",
        Body = "body",
        Headers = "headers",
        Always = "always",
        IfFree = "if_free",
        Requests = "requests",
        Decrypted = "decrypted",
    }
}

impl std::fmt::Display for ParamValue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

named! {
    /// The variables `txn.fx.MESSAGE.NAME`, which say what to do to a request and its response.
    EffectVariable {
        /// `STATUS REASON`.
        Answer = "answer",
        Location = "location",
        /// After a `=`, so that it may be empty.
        Body = "body",
        Host = "host",
        RequestRemove = "request_remove",
        RequestSet = "request_set",
        RequestAdd = "request_add",
        ResponseRemove = "response_remove",
        ResponseRemoveStarting = "response_remove_starting",
        ResponseSet = "response_set",
        ResponseAdd = "response_add",
        SuccessAdd = "success_add",
        UnrelayedRemove = "unrelayed_remove",
        UnrelayedSet = "unrelayed_set",
        SuccessSet = "success_set",
        Target = "target",
        Hash = "hash",
        Canary = "canary",
        /// The value of the route that a pattern or a script has chosen.
        Route = "route",
        /// The Unix time until which the same credentials are admitted without a question.
        AdmittedUntil = "admitted_until",
        /// The agent has answered. Without this, the rules refuse the request.
        Done = "done",
    }
}

named! {
    /// The fields of the header that goes with a request on a hop, in order, with `|` between them.
    /// Templates read one with `{{ hop.NAME }}`.
    HopField {
        Backend = "backend",
        /// The policy's digest.
        Policy = "policy",
        /// What the backend's balancing hashes, in Base64.
        Hash = "hash",
        /// The body limit, in bytes.
        Limit = "limit",
        /// `1` if a short body need not be held back.
        Stream = "stream",
        Namespace = "namespace",
        /// The path and query in Base64. Only the relay gets this, with `/` in the request line.
        Target = "target",
    }
}

impl HopField {
    /// What the rules write into the field.
    pub fn format(self) -> String {
        let route = |field: RouteField| format!("var(txn.route),field({},|)", field.position());
        match self {
            Self::Backend => "%[var(txn.pod_backend)]".to_owned(),
            Self::Policy => format!("%[{}]", route(RouteField::Policy)),
            Self::Hash => "%[var(txn.hash),base64]".to_owned(),
            Self::Limit => "%[var(txn.body_limit)]".to_owned(),
            Self::Stream => format!("%[var(txn.policy),param({})]", Param::Stream.name()),
            Self::Namespace => format!("%[{},field(1,/)]", route(RouteField::Origin)),
            Self::Target => String::new(),
        }
    }
}

named! {
    /// The fields of `txn.handshake`, which describes a client's TLS handshake, in order, with `|`
    /// between them. Templates read one with `{{ handshake.NAME }}`.
    HandshakeField {
        /// The digest of the authorities that it asked for, from the name of the server's certificate.
        Ca = "ca",
        /// `1` if the client showed a certificate.
        Used = "used",
        /// OpenSSL's verdict, where 0 means that the certificate is trusted.
        Verify = "verify",
        Sni = "sni",
        Subject = "subject",
        Issuer = "issuer",
        Certificate = "certificate",
        Serial = "serial",
        Fingerprint = "fingerprint",
    }
}

impl HandshakeField {
    /// What the rules write into the field. Whatever a client chooses is in Base64.
    pub fn format(self) -> &'static str {
        match self {
            Self::Ca => "%[ssl_fc_crtname,field(2,+)]",
            Self::Used => "%[ssl_c_used]",
            Self::Verify => "%[ssl_c_verify]",
            Self::Sni => "%[ssl_fc_sni,base64]",
            Self::Subject => "%[ssl_c_s_dn(,0,rfc2253),base64]",
            Self::Issuer => "%[ssl_c_i_dn(,0,rfc2253),base64]",
            Self::Certificate => "%[ssl_c_der,base64]",
            Self::Serial => "%[ssl_c_serial,hex]",
            Self::Fingerprint => "%[ssl_c_sha1,hex,lower]",
        }
    }
}

named! {
    /// The fields of a Gateway's socket, in order, with `|` between them. Templates read one with
    /// `{{ gateway.socket.NAME }}`.
    SocketField {
        /// The digest of its table of hosts.
        Table = "table",
        /// The listener's port.
        Port = "port",
        /// The digest of the authorities that clients must have a certificate from, or `-`.
        Ca = "ca",
    }
}

named! {
    /// The fields of a name in a Gateway's table. Templates read one with `{{ gateway.name.NAME }}`.
    NameField {
        Host = "host",
        /// The host name of its listener.
        Listener = "listener",
        /// `requests`, `decrypted`, or `-` for connections that are forwarded as they are.
        Mode = "mode",
        Ca = "ca",
    }
}

/// For each of these fields, which follow each other with `|` between them, the converter that picks it.
pub fn converters(names: impl Iterator<Item = &'static str>) -> BTreeMap<&'static str, String> {
    names.zip(1..).map(|(name, position)| (name, format!("field({position},|)"))).collect()
}
