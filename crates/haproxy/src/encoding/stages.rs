//! How much of the rules a policy needs. HAProxy cannot jump over rules, so a request saves only
//! those after the point where it leaves them.

use hawser_model::Policy;
use hawser_model::script::{Script, Variable};

use super::contract::ParamValue;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// `simple-routes.tera` and the backend's profile do all that the policy asks.
    Simple,
    /// The policy has only features that `policy/short-pass.tera` knows. A GET without a body leaves
    /// that pass after the `last` stage. With `None`, every request goes on to the pass's end.
    /// `keeps_response` says that the policy edits no response, so those rules are skipped too.
    Short { last: Option<ParamValue>, keeps_response: bool },
    /// The policy has a feature that only `policy.tera` knows.
    Full,
}

impl Pass {
    pub fn of(policy: &Policy) -> Self {
        let Policy {
            header_room: _,
            body_limit: _,
            connect_timeout: _,
            resend_any_method: _,
            unlogged: _,
            idle_timeout,
            stream_body,
            header_limit,
            redirect_with_port,
            access,
            cors,
            script,
            tls_backend,
            canary,
            affinity,
            limits,
            auth,
            client_check: None,
            reroute: None,
            tracing: None,
            filters: None,
            fallback: None,
            hashing: None,
            mirror: None,
            error_pages: None,
            close_backend_connection: false,
            replacements: None,
            throttle: None,
        } = policy
        else {
            return Self::Full;
        };
        let script = script.as_deref();
        if script.is_some_and(Script::acts_on_response)
            || policy.variables().any(Variable::is_of_connection)
        {
            return Self::Full;
        }

        // A stream also needs the client's timeout raised.
        let raises_timeout = *stream_body && idle_timeout.is_some();
        let has_checks =
            access.is_some() || header_limit.is_some() || *redirect_with_port || raises_timeout;
        let balances = tls_backend.is_some() || canary.is_some() || affinity.is_some();
        // A request that leaves after balancing or limits would miss a script's edits.
        let unless_scripted = |stage| script.is_none().then_some(stage);
        let stages = [
            (has_checks, Some(ParamValue::Checks)),
            (cors.is_some(), Some(ParamValue::Cors)),
            (script.is_some(), Some(ParamValue::Script)),
            (balances, unless_scripted(ParamValue::Balancing)),
            (limits.is_some(), unless_scripted(ParamValue::Limits)),
            (auth.is_some(), None),
        ];
        let has_auth_service = auth.as_ref().is_some_and(|auth| auth.external.is_some());
        let keeps_response =
            cors.is_none() && script.is_none() && affinity.is_none() && !has_auth_service;
        let last_needed = stages.into_iter().rfind(|(is_needed, _)| *is_needed);
        last_needed.map_or(Self::Simple, |(_, last)| Self::Short { last, keeps_response })
    }
}
