//! The filters of a rule, and then those of one of its backends.

use std::sync::Arc;

use hawser_model::policy::{BackendMirror, CorsFilter, PathEdit, Redirect};
use hawser_model::script::{Edit, Status, Step, Text};
use hawser_model::{HeaderName, HeaderValue, HostName, Shared, Split};
use hawser_nginx::quoted;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::backends::{self, PolicyUses, Setting};
use super::matches::Match;
use super::{cors, extension};
use crate::gateway::api;
use crate::gateway::fault::Fault;
use crate::gateway::parents::Protocol;
use crate::gateway::references::Referrer;
use crate::policy::BasePolicy;
use crate::report::Kind;

/// The headers of one filter. A rule's and a backend's together fit the room that HAProxy keeps for them.
const MAX_HEADER_BYTES: usize = 6 << 10;
/// A `%` is left alone, as the path is written encoded.
const UNSAFE_IN_PATHS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'?').add(b'\\');

/// What the filters so far add up to.
#[derive(Clone, Default)]
pub struct Filtered {
    pub steps: Vec<Step>,
    pub cors: Option<Shared<CorsFilter>>,
    pub path: Option<NewPath>,
    pub redirect: Option<Redirect>,
    pub mirrors: Vec<BackendMirror>,
    pub extension: Option<Arc<BasePolicy>>,
    /// An extension cannot be applied.
    pub is_closed: bool,
}

#[derive(Clone)]
pub enum NewPath {
    Whole(HeaderValue),
    ForPrefix(HeaderValue),
}

pub struct FilterReader<'x, 'a, 'r> {
    pub referrer: &'x mut Referrer<'a, 'r>,
    pub setting: &'x Setting<'x>,
    pub uses: &'x mut PolicyUses,
    /// The references that cannot be followed, with their whole fields. They do not make the rule invalid.
    pub unresolved: &'x mut Vec<Fault>,
}

impl NewPath {
    /// Returns `None` if the match has no prefix to replace.
    pub fn for_match(&self, matched: &Match) -> Option<PathEdit> {
        Some(match self {
            Self::Whole(start) => PathEdit { start: start.clone(), replaced_prefix: None },
            Self::ForPrefix(start) => {
                PathEdit { start: start.clone(), replaced_prefix: Some(matched.prefix()?.into()) }
            }
        })
    }
}

impl FilterReader<'_, '_, '_> {
    /// `owner` is the field that holds these filters.
    pub fn read(
        &mut self,
        mut so_far: Filtered,
        filters: &[api::Filter],
        owner: &str,
    ) -> Result<Filtered, Fault> {
        for (at, filter) in filters.iter().enumerate() {
            let field = format!("{owner}.filters[{at}]");
            self.add(&mut so_far, filter, &field).map_err(|fault| fault.below(&field))?;
        }
        Ok(so_far)
    }

    fn add(&mut self, all: &mut Filtered, filter: &api::Filter, field: &str) -> Result<(), Fault> {
        match filter.r#type.as_str() {
            "RequestHeaderModifier" => {
                with(&filter.request_header_modifier, "requestHeaderModifier", |it| {
                    edit_headers(it, Edit::SetRequestHeader, Edit::AddRequestHeader)
                        .map(|it| all.steps.extend(it))
                })
            }
            "ResponseHeaderModifier" => {
                with(&filter.response_header_modifier, "responseHeaderModifier", |it| {
                    let add = |name, value| Edit::AddResponseHeader { name, value, always: true };
                    edit_headers(it, Edit::SetResponseHeader, add).map(|it| all.steps.extend(it))
                })
            }
            "URLRewrite" => with(&filter.url_rewrite, "urlRewrite", |it| {
                let set_host = |host: HostName| {
                    Edit::SetRequestHeader(HeaderName::known("host"), Text::literal(host.as_str()))
                };
                all.steps.extend(host_name(it)?.map(set_host).map(Step::always));
                new_path(it).map(|path| all.path = path.or(all.path.take()))
            }),
            "RequestRedirect" => with(&filter.request_redirect, "requestRedirect", |it| {
                all.redirect = Some(redirect(it, self.setting)?);
                new_path(it).map(|path| all.path = path)
            }),
            "CORS" => with(&filter.cors, "cors", |it| {
                cors::translate(it).map(|it| all.cors = Some(Shared::new(it)))
            }),
            "RequestMirror" if self.referrer.from.kind == Kind::GrpcRoute => Err(
                Fault::unsupported("type", "a gRPC stream cannot be mirrored; remove the filter"),
            ),
            "RequestMirror" => with(&filter.request_mirror, "requestMirror", |it| {
                all.mirrors.extend(self.mirror(it, field));
                Ok(())
            }),
            "ExtensionRef" if all.extension.is_some() => Err(Fault::unsupported(
                "type",
                "a request can meet only one ExtensionRef; put all keys in one ConfigMap",
            )),
            "ExtensionRef" => with(&filter.extension_ref, "extensionRef", |it| {
                match extension::translate(self.referrer, it, self.setting.config) {
                    Ok(policy) => all.extension = Some(policy),
                    Err(fault) => {
                        all.is_closed = true;
                        self.unresolved.push(fault.below(format_args!("{field}.extensionRef")));
                    }
                }
                Ok(())
            }),
            other => Err(Fault::unsupported(
                "type",
                format!("the filter {} is not supported; remove it", quoted(other)),
            )),
        }
    }

    /// A mirror that cannot be reached is left out, and the rule is served.
    fn mirror(&mut self, written: &api::Mirror, field: &str) -> Option<BackendMirror> {
        let backend =
            backends::resolve(self.referrer, &written.backend_ref, self.setting, self.uses)
                .map_err(|fault| {
                    self.unresolved
                        .push(fault.below(format_args!("{field}.requestMirror.backendRef")))
                })
                .ok()??;
        let (part, whole) = match &written.fraction {
            Some(fraction) => (fraction.numerator, fraction.denominator.unwrap_or(100)),
            None => (written.percent.unwrap_or(100), 100),
        };
        let share =
            (u64::from(part.min(whole)) * u64::from(Split::WHOLE)).checked_div(whole.into())?;
        (share > 0).then_some(BackendMirror { backend, per_million: share as u32 })
    }
}

/// Reads the field that a filter's type calls for.
fn with<T>(
    settings: &Option<Box<T>>,
    field: &str,
    read: impl FnOnce(&T) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let settings = settings
        .as_deref()
        .ok_or_else(|| Fault::unsupported(field, "the filter's type needs this field; add it"))?;
    read(settings).map_err(|fault| fault.below(field))
}

fn edit_headers(
    written: &api::HeaderModifier,
    set: fn(HeaderName, Text) -> Edit,
    add: fn(HeaderName, Text) -> Edit,
) -> Result<Vec<Step>, Fault> {
    let sizes = written.set.iter().chain(&written.add).map(|it| it.name.len() + it.value.len());
    if sizes.chain(written.remove.iter().map(String::len)).sum::<usize>() > MAX_HEADER_BYTES {
        return Err(Fault::unsupported(
            "",
            "its headers are over the limit of 6 KiB; shorten them",
        ));
    }
    // To set an empty value is to remove the header.
    let removed = written.remove.iter().enumerate().map(|(at, name)| ("remove", at, name, "", set));
    let replaced = written
        .set
        .iter()
        .enumerate()
        .map(|(at, it)| ("set", at, &it.name, it.value.as_str(), set));
    let added = written
        .add
        .iter()
        .enumerate()
        .map(|(at, it)| ("add", at, &it.name, it.value.as_str(), add));
    let steps = removed.chain(replaced).chain(added).map(|(list, at, name, value, edit)| {
        let refuse = |cause: String| {
            Fault::unsupported(
                format_args!("{list}[{at}]"),
                format!("{} cannot be edited so: {cause}", quoted(name)),
            )
        };
        let checked =
            name.parse::<HeaderName>().and_then(|name| Ok((name, value.parse::<HeaderValue>()?)));
        let (name, value) = checked.map_err(|error| refuse(error.to_string()))?;
        if name.as_str() == "host" && (list != "set" || value.as_str().is_empty()) {
            return Err(refuse("a request has exactly one; use set".to_owned()));
        }
        Ok(Step::always(edit(name, Text::literal(value.as_str()))))
    });
    steps.collect()
}

fn host_name(written: &api::UrlChange) -> Result<Option<HostName>, Fault> {
    let parse = |text: &str| {
        let name = text.parse().ok().filter(|name: &HostName| !name.is_wildcard());
        name.ok_or_else(|| {
            Fault::unsupported(
                "hostname",
                format!("{} is no host; write a lower-case DNS name", quoted(text)),
            )
        })
    };
    written.hostname.as_deref().map(parse).transpose()
}

fn new_path(written: &api::UrlChange) -> Result<Option<NewPath>, Fault> {
    let Some(change) = &written.path else { return Ok(None) };
    let encoded = |text: &str| {
        let path = utf8_percent_encode(text, UNSAFE_IN_PATHS).to_string();
        let is_usable = (path.is_empty() || path.starts_with('/')) && path.len() <= 4096;
        path.parse().ok().filter(|_| is_usable).ok_or_else(|| {
            Fault::unsupported(
                "path",
                format!(
                    "{} cannot be used; write a path that starts with '/', of at most 4 KiB",
                    quoted(text)
                ),
            )
        })
    };
    Ok(Some(match change.r#type.as_str() {
        "ReplaceFullPath" if change.replace_full_path.is_empty() => NewPath::Whole(encoded("/")?),
        "ReplaceFullPath" => NewPath::Whole(encoded(&change.replace_full_path)?),
        "ReplacePrefixMatch" => {
            NewPath::ForPrefix(encoded(change.replace_prefix_match.trim_end_matches('/'))?)
        }
        _ => {
            return Err(Fault::unsupported(
                "path.type",
                "write ReplaceFullPath or ReplacePrefixMatch",
            ));
        }
    }))
}

fn redirect(written: &api::UrlChange, setting: &Setting) -> Result<Redirect, Fault> {
    let code = Some(written.status_code.unwrap_or(302))
        .filter(|code| [301, 302, 303, 307, 308].contains(code));
    let status = code
        .and_then(Status::new)
        .ok_or_else(|| Fault::unsupported("statusCode", "write 301, 302, 303, 307 or 308"))?;
    // A new scheme brings its usual port, and otherwise the listener's stays.
    let (https, port) = match written.scheme.as_deref() {
        None => (setting.protocol == Protocol::Https, written.port.or(Some(setting.port))),
        Some("http") => (false, written.port),
        Some("https") => (true, written.port),
        Some(_) => return Err(Fault::unsupported("scheme", "write http or https")),
    };
    let port = port.filter(|port| *port != if https { 443 } else { 80 });
    Ok(Redirect { status, https, host: host_name(written)?, port })
}
