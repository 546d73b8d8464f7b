//! A name that has no rule of its own, and that an annotation lends to another host.

use hawser_model::script::{Flow, Script, Step, Text, Variable};
use hawser_model::{Host, HostName, PathMatch, Policy, Route, Shared, Target, UrlPath};

use super::{Site, Translated, build};
use crate::Reason;
use crate::cluster::{Reader, Waiting};
use crate::objects::Claim;
use crate::table::annotations::{FROM_TO_WWW_REDIRECT, SERVER_ALIAS};

/// Each further name is a copy of all the host's routes, made again at every change to the host.
const MAX_COPIES: usize = 10_000;

fn copies(site: &Site) -> usize {
    let claims = site
        .members
        .iter()
        .filter(|member| !member.is_guest)
        .flat_map(|member| &member.ingress.claims);
    let paths: usize =
        site.members.iter().map(|member| member.ingress.paths(site.name).len()).sum();
    paths * claims.filter(|claim| claim.source == *site.name).count()
}

pub fn translate(reader: &mut Reader, name: &HostName) -> Result<Option<Translated>, Waiting> {
    for ingress in reader.claimants(name) {
        let Some(Claim { source, redirects, .. }) =
            ingress.claims.iter().find(|claim| claim.name == *name)
        else {
            continue;
        };
        reader.follow_members(source);
        // The host itself reports its problems.
        let reported = reader.problems.len();
        let mut site = Site::gather(reader, source)?;
        let Some(member) = site.members.iter().copied().find(|it| it.ingress.key == ingress.key)
        else {
            continue;
        };
        if copies(&site) > MAX_COPIES {
            site.members.retain(|member| !member.is_guest);
        }
        let built = match (member.is_guest, copies(&site) > MAX_COPIES) {
            (true, _) => Err("belongs to another namespace".to_owned()),
            (_, true) => {
                Err(format!("is over the limit of {MAX_COPIES} for further names times paths"))
            }
            _ => Ok(build(reader, &site, name)?),
        };
        reader.problems.truncate(reported);
        let built = match built {
            Ok(built) => built,
            Err(cause) => {
                let entry = if *redirects { FROM_TO_WWW_REDIRECT.0 } else { SERVER_ALIAS.0 };
                let message =
                    format!("{name} is not served, as host {source} {cause}; add a rule for it");
                reader.problems.push(member.problem(Reason::InvalidRule, entry, message));
                continue;
            }
        };
        if !redirects {
            return Ok(Some(built));
        }
        let location = Text::from(Variable::Header("x-forwarded-proto".into()))
            .then(&format!("://{source}"))
            .and(Variable::Target);
        let answer =
            Step::always(Flow::Answer(reader.globals().settings.https_redirect, Some(location)));
        let policy =
            Policy { script: Script::join([Shared::new(vec![answer])]), ..Policy::default() }
                .share();
        let route = Route {
            origin: Some(ingress.key.clone()),
            label: UrlPath::root(),
            target: Target::NotFound,
            https_only: false,
            policy,
        };
        let host = Host {
            routes: vec![(PathMatch::everything(), route)],
            certificate: built.host.certificate,
            ..Host::default()
        };
        return Ok(Some(Translated { host, certificate: built.certificate }));
    }
    Ok(None)
}
