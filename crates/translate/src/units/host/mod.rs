//! One host, from all the Ingresses that name it.

mod alias;
mod ranking;
mod route;
mod site;

use std::collections::BTreeMap;
use std::sync::Arc;

use hawser_model::{
    BackendMode, Certificate, CertificateId, Host, HostName, PathMatch, Protocol, Route, Shared,
    Target, UrlPath,
};

use super::certificate;
use crate::Reason;
use crate::cluster::{Reader, Waiting};
use crate::intent::Intent;
use crate::objects::{Ingress, PathRule};
use crate::snippet::Place;
use ranking::Ranking;
use site::Site;

pub struct Translated {
    pub host: Host,
    /// The content of `host.certificate`, unless that is the default.
    pub certificate: Option<Arc<Certificate>>,
}

#[derive(Clone, Copy)]
struct Member<'a> {
    ingress: &'a Ingress,
    intent: &'a Intent,
    /// Its namespace does not own the host.
    is_guest: bool,
}

pub fn translate(reader: &mut Reader, name: &HostName) -> Result<Option<Translated>, Waiting> {
    let site = Site::gather(reader, name)?;
    if site.members.is_empty() && !name.is_catch_all() {
        site.report_lone_canaries(reader, &[]);
        return alias::translate(reader, name);
    }
    build(reader, &site, name).map(Some)
}

/// `served_as` differs from the site's own name for an alias.
fn build(reader: &mut Reader, site: &Site, served_as: &HostName) -> Result<Translated, Waiting> {
    let ingresses = Vec::from_iter(site.members.iter().map(|member| member.ingress));
    let (id, certificate) = match certificate::choose(reader, site.name, &ingresses)? {
        Some(certificate::Choice::Own(key, content))
            if served_as == site.name || content.covers(served_as) =>
        {
            (Some(CertificateId::Named(key)), Some(content))
        }
        Some(_) if served_as == site.name => (Some(CertificateId::Default), None),
        _ => (None, None),
    };
    // An alias that the certificate does not cover could not be reached over HTTPS.
    let has_tls = served_as == site.name || id.is_some();

    let (mut routes, mut ranking, mut paired) = (BTreeMap::new(), Ranking::default(), Vec::new());
    for (member, rule) in winners(reader, site) {
        let canary = site.canary_for(member, rule);
        paired.extend(canary.map(|(canary, rule)| (&canary.ingress.key, rule.position)));
        let draft = route::Draft {
            site,
            member: Some(member),
            label: &rule.written,
            target: &rule.target,
            canary,
            has_tls,
        };
        if site.reads_as_pattern(member, rule) {
            ranking.add_rule(reader, member, rule, &draft);
        } else {
            routes.insert(rule.path.clone(), (Some(member), draft.finish(reader, None).0));
        }
    }
    site.report_lone_canaries(reader, &paired);
    let (owner, target) = fallback(reader, site);
    let root = UrlPath::root();
    let last_resort =
        route::Draft { site, member: owner, label: &root, target: &target, canary: None, has_tls }
            .finish(reader, None)
            .0;

    for (location, origin) in site.locations() {
        let route = route::answering(
            site,
            origin,
            &location.label,
            location.steps.clone(),
            location.access.clone(),
        );
        match &location.place {
            Place::Exact(path) => drop(routes.insert(path.clone(), (None, route))),
            place => ranking.add_location(place, route),
        }
    }
    if let Some((member, steps)) = site.app_root {
        let route = route::answering(site, Some(member), &root, steps.clone(), None);
        routes.insert(PathMatch::Exact(root.clone()), (None, route));
    }
    let patterns = ranking.finish(reader, served_as, &routes);
    routes.entry(PathMatch::everything()).or_insert((None, last_resort));
    let host = Host {
        routes: routes.into_iter().map(|(path, (_, route))| (path, route)).collect(),
        patterns,
        certificate: id,
        client_trust: site.clients.map(|clients| clients.trust.clone()),
        ciphers: site.ciphers.cloned(),
        passthrough: passthrough(site).filter(|_| served_as == site.name),
    };
    Ok(Translated { host, certificate })
}

type Routes<'a> = BTreeMap<PathMatch, (Option<Member<'a>>, Route)>;

/// The oldest rule for each path. The others are told.
fn winners<'a>(reader: &mut Reader, site: &Site<'a>) -> Vec<(Member<'a>, &'a PathRule)> {
    let (mut taken, mut winners) = (BTreeMap::<_, (&Ingress, &PathRule)>::new(), Vec::new());
    for (member, rule) in site
        .members
        .iter()
        .flat_map(|it| it.ingress.paths(site.name).iter().map(move |rule| (*it, rule)))
    {
        // As patterns, `/a` and `/a/` differ, and an exact path is like any other.
        let place = match site.use_regex {
            true => (PathMatch::everything(), Some(&rule.written)),
            false => (rule.path.clone(), None),
        };
        // An exact path would outrank the prefix that another namespace has there.
        let as_prefix = || (PathMatch::prefix(rule.written.clone()), None);
        let first = taken.get(&place).or_else(|| {
            taken.get(&as_prefix()).filter(|(holder, _)| {
                member.is_guest && holder.key.namespace != member.ingress.key.namespace
            })
        });
        match first {
            None => {
                taken.insert(place, (member.ingress, rule));
                winners.push((member, rule));
            }
            // Listing both `/a` and `/a/` is a common habit.
            Some((holder, its))
                if holder.key == member.ingress.key && its.target == rule.target => {}
            Some((holder, _)) => {
                let winner = reader.mention(holder, member.ingress);
                let message = format!(
                    "{} of host {} is not served from here, as {winner} had it first; remove one of the two",
                    rule.path, site.name
                );
                let subject = &member.ingress.subject;
                reader.problems.push(subject.problem(Reason::Conflict, rule.position, message));
            }
        }
    }
    winners
}

/// What takes the paths that no rule matches, and the Ingress whose settings apply there.
fn fallback<'a>(reader: &mut Reader, site: &Site<'a>) -> (Option<Member<'a>>, Target) {
    let mut with_default =
        site.members.iter().copied().filter(|member| member.ingress.default_backend.is_some());
    // Nobody owns the catch-all host, so a rule there must not displace a `defaultBackend`.
    let owner =
        if site.name.is_catch_all() { with_default.next() } else { site.members.first().copied() };
    if let Some(Member { ingress: owner, .. }) = owner {
        for loser in with_default
            .map(|other| other.ingress)
            .filter(|other| other.default_backend != owner.default_backend)
        {
            let message = format!(
                "it is not used for host {}, where {}, which is older, decides what answers unmatched paths; set it \
                 there, or add a rule for the prefix \"/\"",
                site.name,
                reader.mention(owner, loser)
            );
            reader.problems.push(loser.subject.problem(
                Reason::Conflict,
                "spec.defaultBackend",
                message,
            ));
        }
    }
    let own = owner.and_then(|owner| owner.ingress.default_backend.clone());
    let global = || reader.options.default_backend_id().map(Target::Backend);
    (owner, own.or_else(global).unwrap_or(Target::NotFound))
}

fn passthrough(site: &Site) -> Option<Box<hawser_model::BackendId>> {
    let rules =
        site.passthrough.filter(|member| !site.is_closed(*member))?.ingress.paths(site.name);
    let rule = rules.iter().find(|rule| rule.written == UrlPath::root()).or(rules.first())?;
    let Target::Backend(id) = &rule.target else { return None };
    let mode = BackendMode {
        protocol: Protocol::Tcp { send_proxy_header: false },
        via_service_address: true,
        ..BackendMode::PLAIN
    };
    Some(Box::new(id.with_mode(&Shared::new(mode))))
}
