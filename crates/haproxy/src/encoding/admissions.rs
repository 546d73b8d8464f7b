//! When HAProxy may remember that the agent has admitted a request. `policy/access.tera` keys that
//! memory by the route, the host, the client's address, `Authorization` and `Cookie`.

use hawser_model::Policy;
use hawser_model::policy::ExternalAuth;
use hawser_model::script::Variable;

/// Whether the agent's verdict depends on nothing outside that key.
pub fn can_be_remembered(policy: &Policy) -> bool {
    let Some(auth) = &policy.auth else { return false };
    // A script that reads the request could make credentials out of any header.
    policy.script.as_ref().is_none_or(|script| script.constant().is_some())
        && policy.reroute.is_none()
        && auth.external.as_ref().is_none_or(is_cached_within_key)
}

fn is_cached_within_key(auth: &ExternalAuth) -> bool {
    let is_in_key = |variable: &Variable| match variable {
        Variable::Host | Variable::Client | Variable::User | Variable::Cookie(_) => true,
        Variable::Header(name) => ["authorization", "cookie"].contains(&&**name),
        _ => false,
    };
    auth.script.is_none()
        && auth.cache.as_ref().is_some_and(|cache| cache.key.variables().all(is_in_key))
}
