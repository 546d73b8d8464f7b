//! The parts of a policy that Gateway API has no way to say.

use hawser_model::Policy;

/// Refuses the protection that has no equivalent, and lists what only tunes.
pub fn check(policy: &Policy) -> Result<Vec<&'static str>, String> {
    let Policy {
        client_check,
        reroute,
        tls_backend,
        header_room,
        redirect_with_port,
        fallback,
        limits,
        mirror,
        connect_timeout,
        resend_any_method,
        close_backend_connection,
        error_pages,
        replacements,
        unlogged,
        // A Gateway's routes stream every body, and only the proxy's buffer limits their headers.
        header_limit: _,
        stream_body: _,
        // These are converted.
        body_limit: _,
        cors: _,
        script: _,
        canary: _,
        access: _,
        auth: _,
        affinity: _,
        hashing: _,
        idle_timeout: _,
        throttle: _,
        tracing: _,
        // No Ingress has these.
        filters: _,
    } = policy;
    let refusals = [
        (
            client_check.is_some(),
            "auth-tls-secret: Gateway API checks clients' certificates only for a whole port; give the host a Gateway of its own, with tls.frontend",
        ),
        (
            reroute.is_some(),
            "a snippet sends requests on to another path, which no rule can; replace it with rewrite-target",
        ),
        (
            tls_backend.is_some(),
            "backend-protocol: AUTO_HTTP has no equivalent; write HTTP or HTTPS",
        ),
    ];
    if let Some((_, why)) = refusals.into_iter().find(|(is_refused, _)| *is_refused) {
        return Err(why.to_owned());
    }
    let lost = [
        (header_room.is_some(), "proxy-buffer-size has no equivalent; set it in the ConfigMap"),
        (*redirect_with_port, "use-port-in-redirects has no equivalent"),
        (
            fallback.is_some(),
            "default-backend has no equivalent, so a Service without endpoints gives 503",
        ),
        (
            limits.is_some(),
            "its limits are counted for each route, so apart for each host and scheme",
        ),
        (
            mirror.is_some(),
            "mirror-target is not converted; add a RequestMirror filter that names a Service",
        ),
        (
            connect_timeout.is_some(),
            "proxy-connect-timeout has no equivalent; set it in the ConfigMap",
        ),
        (*resend_any_method, "non_idempotent is not converted, so a POST is not sent again"),
        (*close_backend_connection, "connection-proxy-header has no equivalent"),
        (
            error_pages.is_some(),
            "custom-http-errors has no equivalent, so clients get errors as they are",
        ),
        (
            replacements.is_some(),
            "proxy-redirect-from, proxy-cookie-domain and proxy-cookie-path have no equivalent",
        ),
        (*unlogged, "enable-access-log has no equivalent, so its requests are logged"),
    ];
    Ok(lost.into_iter().filter(|(is_lost, _)| *is_lost).map(|(_, how)| how).collect())
}
