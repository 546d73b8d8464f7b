//! Builds one host from the Ingresses that share it.

use std::collections::{BTreeMap, BTreeSet};

use hawser_model::{
    BackendId, BackendMode, Case, CertificateId, Host, HostName, PathMatch, Pattern, Protocol,
    Shared, Target, UrlPath,
};
use hawser_nginx::snippet::LocationMatch;

use super::conflicts::{fallback, winners};
use super::ranking::Ranking;
use super::shared_host::SharedHost;
use super::{certificate, reroute, route, unmet};
use crate::engine::{TranslatedHost, Waiting};
use crate::resources::Reader;

/// `served_as` differs from the shared host's own name for an alias.
pub fn build(
    reader: &mut Reader,
    shared: &SharedHost,
    served_as: &HostName,
) -> Result<TranslatedHost, Waiting> {
    let ingresses = Vec::from_iter(shared.members.iter().map(|member| member.ingress));
    let (id, certificate) = match certificate::choose(reader, shared.view, shared.name, &ingresses)?
    {
        Some(certificate::Choice::Own(key, content))
            if served_as == shared.name || content.covers(served_as) =>
        {
            (Some(CertificateId::Named(key)), Some(content))
        }
        Some(_) if served_as == shared.name => (Some(CertificateId::Default), None),
        _ => (None, None),
    };
    // An alias that the certificate does not cover could not be reached over HTTPS.
    let has_tls = served_as == shared.name || id.is_some();

    let (mut routes, mut ranking, mut paired) = (BTreeMap::new(), Ranking::default(), Vec::new());
    for (member, rule) in winners(reader, shared) {
        let canary = shared.canary_for(member, rule);
        paired.extend(canary.map(|(canary, rule)| (&canary.ingress.key, rule.position)));
        let draft = route::RouteDraft {
            shared,
            member: Some(member),
            label: &rule.written,
            target: &rule.target,
            canary,
            has_tls,
        };
        if shared.reads_as_pattern(member, rule) {
            ranking.add_rule(reader, member, rule, &draft);
        } else {
            routes.insert(rule.path.clone(), (Some(member), draft.finish(reader.options, None).0));
        }
    }
    shared.report_lone_canaries(reader, &paired);
    let (owner, target) = fallback(reader, shared);
    let root = UrlPath::root();
    // An Ingress that names the host without any path means its rewrite for all of it.
    let everything = owner
        .filter(|it| it.ingress.paths(shared.name).is_empty())
        .map(|_| Pattern::starting_with("/", Case::Ignored));
    let draft = route::RouteDraft {
        shared,
        member: owner,
        label: &root,
        target: &target,
        canary: None,
        has_tls,
    };
    let (last_resort, _) = draft.finish(reader.options, everything.as_ref());

    let mut exact_locations = BTreeSet::new();
    for (location, origin) in shared.locations() {
        let route = route::answering(
            shared,
            origin,
            &location.label,
            location.steps.clone(),
            location.access.clone(),
        );
        match &location.rule {
            // Of two snippets with the same location, the older has it.
            LocationMatch::Exact(path) if !exact_locations.insert(path) => {}
            LocationMatch::Exact(path) => {
                routes.insert(path.clone(), (None, route));
            }
            rule => ranking.add_location(rule, route),
        }
    }
    if let Some((member, steps)) = shared.app_root {
        let route = route::answering(shared, Some(member), &root, steps.clone(), None);
        routes.insert(PathMatch::Exact(root.clone()), (None, route));
    }
    let patterns = ranking.finish(reader, served_as, &routes);
    routes.entry(PathMatch::everything()).or_insert((None, last_resort));
    let mut host = Host {
        listener: None,
        routes: routes.into_iter().map(|(path, (_, route))| (path, route)).collect(),
        patterns,
        certificate: id,
        client_ca: shared.client_auth.map(|client_auth| client_auth.ca.clone()),
        ciphers: shared.ciphers.cloned(),
        tls_versions: shared.tls_versions(),
        covers_any_depth: false,
        route_table: None,
        passthrough: passthrough(shared).filter(|_| served_as == shared.name),
    };
    unmet::report(reader, shared, &host);
    reroute::add_stand_ins(&mut host, shared, served_as);
    Ok(TranslatedHost { host, certificate })
}

/// A connection that is passed through has no path, so the rule for `/` decides, or else the first.
fn passthrough(shared: &SharedHost) -> Option<Box<BackendId>> {
    let rules =
        shared.passthrough.filter(|member| !shared.is_closed(*member))?.ingress.paths(shared.name);
    let rule = rules.iter().find(|rule| rule.written == UrlPath::root()).or(rules.first())?;
    let Target::Backend(id) = &rule.target else { return None };
    let mode = BackendMode {
        protocol: Protocol::Tcp { send_proxy_header: false },
        via_service_address: true,
        ..BackendMode::PLAIN
    };
    Some(Box::new(id.with_mode(&Shared::new(mode))))
}
