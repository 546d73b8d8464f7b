//! A name that has no rule of its own, and that `server-alias` or `from-to-www-redirect` adds to a host.

use hawser_model::script::{Flow, Script, Step, Text, Variable};
use hawser_model::{Host, HostName, HostTable, PathMatch, Policy, Route, Shared, Target, UrlPath};
use hawser_nginx::catalogue::annotations::{FROM_TO_WWW_REDIRECT, SERVER_ALIAS};

use super::build::build;
use super::shared_host::SharedHost;
use crate::engine::{Input, TranslatedHost, Waiting};
use crate::ingress::object::{ExtraName, Ingress};
use crate::ingress::store::View;
use crate::report::Reason;
use crate::resources::Reader;

/// Each extra name is a copy of all the host's routes, made again at every change to the host.
const MAX_COPIES: usize = 10_000;

/// The oldest Ingress that may have the name gets it.
pub fn translate(
    reader: &mut Reader,
    view: View,
    name: &HostName,
) -> Result<Option<TranslatedHost>, Waiting> {
    for ingress in view.ingresses.with_extra_name(name) {
        let Some(extra) = ingress.extra_names.iter().find(|extra| extra.name == *name) else {
            continue;
        };
        let source = HostTable::Ingress.host(extra.source.clone());
        reader.reads.extend(source.wildcard().map(Input::HostMembers));
        reader.reads.push(Input::HostMembers(source));

        // The source host reports its own problems, so those of building it again are dropped.
        let reported = reader.problems.len();
        let copied = copy_source(reader, view, ingress, extra)?;
        reader.problems.truncate(reported);
        match copied {
            Copied::NotAMember => {}
            Copied::Refused(cause) => {
                let entry =
                    if extra.redirects { FROM_TO_WWW_REDIRECT.entry } else { SERVER_ALIAS.entry };
                let message = format!(
                    "{name} is not served, as host {} {cause}; add a rule for it",
                    extra.source
                );
                let field = ingress.annotations.field(entry);
                reader.problems.push(ingress.subject.problem(Reason::InvalidRule, field, message));
            }
            Copied::Host(copy) if extra.redirects => {
                return Ok(Some(redirecting(view, ingress, &extra.source, copy)));
            }
            Copied::Host(mut copy) => {
                copy.host.covers_any_depth = name.is_wildcard();
                return Ok(Some(copy));
            }
        }
    }
    Ok(None)
}

enum Copied {
    Host(TranslatedHost),
    /// The text finishes the sentence "host NAME ...".
    Refused(String),
    NotAMember,
}

fn copy_source(
    reader: &mut Reader,
    view: View,
    ingress: &Ingress,
    extra: &ExtraName,
) -> Result<Copied, Waiting> {
    let mut source = SharedHost::gather(reader, view, &extra.source)?;
    let Some(member) = source.members.iter().find(|member| member.ingress.key == ingress.key)
    else {
        return Ok(Copied::NotAMember);
    };
    if member.is_guest {
        return Ok(Copied::Refused("belongs to another namespace".to_owned()));
    }
    // A guest's paths must not cost the owner its aliases.
    if copies(&source) > MAX_COPIES {
        source.members.retain(|member| !member.is_guest);
    }
    if copies(&source) > MAX_COPIES {
        let cause = format!("is over the limit of {MAX_COPIES} for further names times paths");
        return Ok(Copied::Refused(cause));
    }
    build(reader, &source, &extra.name).map(Copied::Host)
}

fn copies(source: &SharedHost) -> usize {
    let owners = source.members.iter().filter(|member| !member.is_guest);
    let names = owners.flat_map(|member| &member.ingress.extra_names);
    let paths: usize =
        source.members.iter().map(|member| member.ingress.paths(source.name).len()).sum();
    paths * names.filter(|extra| extra.source == *source.name).count()
}

/// A host that keeps only the copy's certificate, and sends every request on to `source`.
fn redirecting(
    view: View,
    ingress: &Ingress,
    source: &HostName,
    copy: TranslatedHost,
) -> TranslatedHost {
    let location = Text::from(Variable::Forwarded("x-forwarded-proto"))
        .then(&format!("://{source}"))
        .and(Variable::Target);
    let answer = Step::always(Flow::Answer(view.config.settings.https_redirect, Some(location)));
    let script = Script::join([Shared::new(vec![answer])]);
    let route = Route {
        origin: Some(ingress.origin()),
        label: UrlPath::root(),
        target: Target::NotFound,
        https_only: false,
        policy: Policy { script, ..Policy::default() }.share(),
    };
    let host = Host {
        routes: vec![(PathMatch::everything(), route)],
        certificate: copy.host.certificate,
        ..Host::default()
    };
    TranslatedHost { host, certificate: copy.certificate }
}
