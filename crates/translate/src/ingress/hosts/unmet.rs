//! Warnings for what a snippet asks for and its host does not give.

use hawser_model::Host;
use hawser_model::script::{Edit, ResponseEdit, Step};
use hawser_nginx::catalogue::annotations::*;
use hawser_nginx::snippet::Snippet;

use super::member::Member;
use super::shared_host::SharedHost;
use crate::report::{Field, Reason};
use crate::resources::Reader;

/// `host` must still have its real routes, and no stand-ins.
pub fn report(reader: &mut Reader, shared: &SharedHost, host: &Host) {
    let mut warn = |member: Member, field, message: String| {
        reader.problems.push(member.ingress.subject.problem(Reason::Conflict, field, message))
    };
    let name = shared.name;
    for member in &shared.members {
        if let Some(message) = guarded_page(host, member.base.steps.iter().flat_map(|it| it.iter()))
        {
            warn(*member, member.ingress.annotations.field(CONFIGURATION_SNIPPET.entry), message);
        }
    }
    for (owner, server) in shared.servers().filter_map(|(owner, server)| Some((owner?, server))) {
        let field = || owner.ingress.annotations.field(SERVER_SNIPPET.entry);
        if let Some(message) = guarded_page(host, server.steps.iter()) {
            warn(owner, field(), message);
        }
        let offered = shared.tls_versions().unwrap_or(shared.view.config.settings.tls.versions);
        if server.limits.tls_versions.is_some_and(|asked| asked != offered) {
            let message = format!(
                "host {name} offers other versions than ssl_protocols names, since it can only narrow the ConfigMap's ssl-protocols, and only the last counts; make them agree"
            );
            warn(owner, field(), message);
        }
        for other in shared.members.iter().filter(|it| it.base.host.server.as_ref() != Some(server))
        {
            if let Some(directive) = missed_by(*other, &server.limits) {
                let message = format!(
                    "{directive} in a server-snippet holds only for the Ingress that has it, and not for the others of host {name}; give each its own"
                );
                warn(owner, field(), message.clone());
                warn(*other, Field::spec("rules"), message);
            }
        }
    }
}

/// The relay asks no auth service, so it fetches no page from a route that has one.
fn guarded_page<'a>(host: &Host, steps: impl Iterator<Item = &'a Step>) -> Option<String> {
    let is_guarded = |target: &str| {
        let path = target.split('?').next().filter(|path| path.starts_with('/'))?;
        let winner = host.candidates(path.as_bytes()).ok()?.into_iter().next()?;
        let auth = winner.route.policy.as_ref()?.auth.as_ref()?;
        Some(auth.external.is_some() || auth.satisfy_any)
    };
    let has_guarded_page = steps.flat_map(Step::edits).any(|edit| {
        matches!(edit, Edit::Response(ResponseEdit::ErrorPage(page))
            if is_guarded(&page.target.with_placeholders("_")) == Some(true))
    });
    has_guarded_page.then(|| {
        "error_page leads to a route with external auth or satisfy any, so clients get the original error; serve the page from an Ingress without auth, or use a URL".to_owned()
    })
}

/// The directive of another Ingress's server snippet that nginx would have applied to this one's routes too.
fn missed_by(member: Member, server: &Snippet) -> Option<&'static str> {
    let (base, asked) = (member.base, &server.annotations);
    let shapes_tls = server.sends_host
        || asked.is(PROXY_SSL_VERIFY)
        || asked.is(PROXY_SSL_SERVER_NAME)
        || asked.has(PROXY_SSL_PROTOCOLS)
        || asked.has(PROXY_SSL_CIPHERS);
    let speaks_tls = base.mode.tls.is_some() || base.tls_mode.is_some();
    let has_secret = member.ingress.annotations.values.has(PROXY_SSL_SECRET);
    let needs_all = base.policy.auth.as_ref().is_some_and(|auth| !auth.satisfy_any);
    let is_slowed = asked.get(LIMIT_RATE).is_some_and(|rate| rate > 0);
    [
        ("satisfy", asked.is(SATISFY) && needs_all),
        ("proxy_ssl_*", shapes_tls && speaks_tls && !has_secret),
        ("limit_rate", is_slowed && base.policy.throttle.is_none()),
    ]
    .into_iter()
    .find_map(|(directive, is_missed)| is_missed.then_some(directive))
}
