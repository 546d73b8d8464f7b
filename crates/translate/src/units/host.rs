//! One host, from all the Ingresses that name it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use hawser_model::{Certificate, CertificateId, Host, HostName, Name, PathMatch, Route, Target};

use super::certificate;
use crate::Reason;
use crate::cluster::{Reader, Waiting};
use crate::objects::Ingress;

/// An HTTP-01 challenge arrives over plain HTTP, before there is a certificate.
const ACME_PREFIX: &str = "/.well-known/acme-challenge";

pub struct Translated {
    pub host: Host,
    /// The content of `host.certificate`, unless that is the default.
    pub certificate: Option<Arc<Certificate>>,
}

pub fn translate(reader: &mut Reader, name: &HostName) -> Result<Option<Translated>, Waiting> {
    let members = reader.members(name);
    if members.is_empty() && !name.is_catch_all() {
        return Ok(None);
    }
    let (id, certificate) = match certificate::choose(reader, name, &members)? {
        Some(certificate::Choice::Own(key, content)) => {
            (Some(CertificateId::Named(key)), Some(content))
        }
        Some(certificate::Choice::Default) => (Some(CertificateId::Default), None),
        None => (None, None),
    };
    let redirect = Redirect::new(reader, name, &members);
    let route = |ingress: Option<&Ingress>, path: &PathMatch, target: &Target| {
        let closed = ingress.is_some_and(|ingress| ingress.annotations.closes_routes);
        let is_acme = path.path().starts_with(ACME_PREFIX);
        let target = if closed && !is_acme { Target::Closed } else { target.clone() };
        Route {
            origin: ingress.map(|ingress| ingress.key.clone()),
            https_only: target != Target::Closed
                && !is_acme
                && ingress.is_some_and(|ingress| redirect.applies_to(ingress)),
            target,
        }
    };

    let mut routes = BTreeMap::new();
    for (ingress, rule) in members
        .iter()
        .flat_map(|ingress| ingress.paths(name).iter().map(move |rule| (ingress, rule)))
    {
        let wanted = route(Some(ingress), &rule.path, &rule.target);
        match routes.entry(rule.path.clone()) {
            Entry::Vacant(free) => drop(free.insert(wanted)),
            // Listing both `/a` and `/a/` is a common habit.
            Entry::Occupied(taken) if *taken.get() == wanted => {}
            Entry::Occupied(taken) => {
                let winner =
                    taken.get().origin.as_ref().map(ToString::to_string).unwrap_or_default();
                let message = format!(
                    "{} of host {name} is not served from here, as Ingress {winner} had it first; \
                     remove one of the two",
                    rule.path
                );
                reader.problems.push(ingress.subject.problem(
                    Reason::Conflict,
                    rule.position,
                    message,
                ));
            }
        }
    }
    let (owner, target) = fallback(reader, name, &members);
    routes.entry(PathMatch::everything()).or_insert_with_key(|path| route(owner, path, &target));
    let host = Host { routes: routes.into_iter().collect(), certificate: id };
    Ok(Some(Translated { host, certificate }))
}

/// What takes the paths that no rule matches, and the Ingress whose settings apply there.
fn fallback<'a>(
    reader: &mut Reader,
    name: &HostName,
    members: &[&'a Ingress],
) -> (Option<&'a Ingress>, Target) {
    let mut with_default =
        members.iter().copied().filter(|ingress| ingress.default_backend.is_some());
    // Nobody owns the catch-all host, so a rule there must not displace a `defaultBackend`.
    let owner = if name.is_catch_all() { with_default.next() } else { members.first().copied() };
    if let Some(owner) = owner {
        for loser in with_default.filter(|other| other.default_backend != owner.default_backend) {
            let message = format!(
                "it is not used for host {name}, where the older Ingress {} decides what answers \
                 unmatched paths; set it there, or add a rule for the prefix \"/\"",
                owner.key
            );
            reader.problems.push(loser.subject.problem(
                Reason::Conflict,
                "spec.defaultBackend",
                message,
            ));
        }
    }
    let own = owner.and_then(|owner| owner.default_backend.clone());
    let global = || reader.options.default_backend_id().map(Target::Backend);
    (owner, own.or_else(global).unwrap_or(Target::NotFound))
}

/// Whose routes go from HTTP to HTTPS.
enum Redirect<'a> {
    Everyone,
    /// A guest on somebody else's host cannot force HTTPS on the owner.
    Namespaces(Vec<&'a Name>),
}

impl<'a> Redirect<'a> {
    fn new(reader: &Reader, name: &HostName, members: &[&'a Ingress]) -> Self {
        let has_tls = |ingress: &&Ingress| !ingress.tls.is_empty();
        let namespaces: Vec<_> =
            members.iter().copied().filter(has_tls).map(|ingress| &ingress.key.namespace).collect();
        let by_owner = !name.is_catch_all()
            && members.first().is_some_and(|owner| namespaces.contains(&&owner.key.namespace));
        let by_wildcard = || {
            name.wildcard().is_some_and(|wildcard| reader.members(&wildcard).iter().any(has_tls))
        };
        if by_owner || by_wildcard() { Self::Everyone } else { Self::Namespaces(namespaces) }
    }

    fn applies_to(&self, ingress: &Ingress) -> bool {
        match self {
            Self::Everyone => true,
            Self::Namespaces(namespaces) => namespaces.contains(&&ingress.key.namespace),
        }
    }
}
