//! What the operator's ConfigMap says.

use std::sync::Arc;

use hawser_model::policy::Access;
use hawser_model::script::{Definition, Edit, Step, StepGroup, Text};
use hawser_model::{HeaderName, QualifiedName, Settings, Shared};
use hawser_nginx::catalogue::settings::*;
use hawser_nginx::catalogue::types::Reference;
use hawser_nginx::catalogue::{Key, Support, Trait, Values, difference};
use hawser_nginx::snippet::Snippet;
use hawser_nginx::values::{scalars, variables};
use hawser_nginx::{log_format, quoted};

use super::settings::settings;
use super::snippets::{self, SNIPPETS, effect_of};
use super::{ignored, tracing};
use crate::engine::Waiting;
use crate::report::{Field, Flag, Reason, Subject};
use crate::resources::{ConfigMap, Reader};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobalConfig {
    /// The last good value of each key.
    pub values: Values,
    pub settings: Arc<Settings>,
    /// Header edits for every route.
    pub steps: StepGroup,
    pub server: Snippet,
    pub location: Snippet,
    pub auth: Snippet,
    /// The `add_header` lines of `http-snippet`, for routes that have no others.
    pub default_headers: StepGroup,
    pub definitions: Shared<Vec<Definition>>,
    /// The variables that the snippets assign.
    pub variables: Vec<String>,
    /// The source ranges of `http-snippet`, for routes that have no others.
    pub default_access: Option<Shared<Access>>,
    pub max_servers: usize,
    /// Whether other namespaces have the same say on a host as its owner.
    pub cross_namespace_hosts: bool,
    /// The paths under which rules skip auth.
    pub no_auth: Vec<String>,
    /// The paths under which rules are not redirected to HTTPS.
    pub no_redirect: Vec<String>,
    /// False while something that protects has never had a good value.
    pub is_safe: bool,
}

impl Default for GlobalConfig {
    fn default() -> Self {
        Self::new(Values::default(), Vec::new(), true)
    }
}

impl GlobalConfig {
    fn new(values: Values, steps: Vec<Step>, is_safe: bool) -> Self {
        let ([http, server, location, auth], variables) = snippets::translate_all(&values);
        let adds =
            |step: &Step| step.edits().any(|edit| matches!(edit, Edit::AddResponseHeader { .. }));
        let (default_headers, of_http): (Vec<_>, Vec<_>) = http.steps.into_iter().partition(adds);
        Self {
            settings: Arc::new(settings(&values)),
            steps: Shared::new([steps, of_http].concat()),
            default_headers: Shared::new(default_headers),
            definitions: Shared::new(http.definitions),
            server,
            location,
            auth,
            variables,
            default_access: Some(http.access)
                .filter(|rules| !rules.is_empty())
                .map(|rules| Shared::new(Access::first_match(rules))),
            max_servers: match values.get(MAX_SERVERS_PER_NAMESPACE) {
                None | Some(0) => usize::MAX,
                Some(limit) => limit as usize,
            },
            cross_namespace_hosts: values.is(ALLOW_CROSS_NAMESPACE_HOSTS),
            no_auth: values.get(NO_AUTH_LOCATIONS).unwrap_or_default(),
            no_redirect: values.get(NO_TLS_REDIRECT_LOCATIONS).unwrap_or_default(),
            values,
            is_safe,
        }
    }

    /// The keys whose values do not do quite what they did under ingress-nginx.
    pub fn differing(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        with_annotation_defaults()
            .filter_map(|entry| Some((entry.name, difference(entry, &self.values)?)))
    }
}

/// `before` is `None` until the ConfigMap has been read once.
pub fn translate(
    reader: &mut Reader,
    before: Option<&GlobalConfig>,
) -> Result<GlobalConfig, Waiting> {
    let Some(key) = &reader.options.config_map else { return Ok(GlobalConfig::default()) };
    let config_map = match reader.config_map(key)? {
        Ok(config_map) => config_map,
        Err(cause) => {
            let message = format!(
                "ConfigMap {key} {cause}, so the last settings stay, and a new pod stays unready; create it, even empty"
            );
            reader.problems.push(Subject::CommandLine.problem(
                Reason::InvalidSetting,
                Field::Flag(Flag::ConfigMap),
                message,
            ));
            return Ok(before
                .cloned()
                .unwrap_or(GlobalConfig { is_safe: false, ..GlobalConfig::default() }));
        }
    };
    let (mut values, mut is_safe) = (Values::default(), true);
    let mut data = Vec::from_iter(config_map.data.iter().filter(|(_, raw)| !raw.trim().is_empty()));
    data.sort_by_key(|(name, _)| snippets::rank(name));
    for &(name, raw) in &data {
        let mut report =
            |reason, message| reader.problems.push(config_map.problem(reason, name, message));
        let Some(entry) = with_annotation_defaults().find(|entry| entry.name == name) else {
            reader.problems.push(ignored::unknown_key(config_map, name, raw));
            continue;
        };
        match snippets::check(entry, raw, &values)
            .and_then(|()| snippets::check_readers(entry, raw, &data))
        {
            Ok(()) if entry.support != Support::Unsupported => {
                values.insert(entry, raw);
            }
            Ok(()) if scalars::boolean(raw) == Ok(false) => {}
            Ok(()) => report(
                Reason::IgnoredSetting,
                format!("it is not supported and has no effect; remove it. {}", entry.note),
            ),
            Err(remedy) => {
                let last = before.and_then(|before| before.values.text(entry));
                if let Some(last) = last {
                    values.insert(entry, last);
                }
                is_safe &= last.is_some() || !entry.has(Trait::Protects);
                let (reason, more) = match entry.has(Trait::Protects) {
                    true => (Reason::RouteClosed, " and a new pod stays unready"),
                    false => (Reason::InvalidSetting, ""),
                };
                report(
                    reason,
                    format!(
                        "{} cannot be used, so the last good value stays{more}: {remedy}",
                        quoted(raw)
                    ),
                );
            }
        }
    }
    reader.problems.extend(ignored::unbelieved_headers(config_map, &values));
    reader.problems.extend(tracing::missing_collector(config_map, &values));
    let unknown = values
        .text(LOG_FORMAT_UPSTREAM.entry)
        .map(log_format::unknown_variables)
        .unwrap_or_default();
    if !unknown.is_empty() {
        let message = format!(
            "these variables are not known and print as unset; remove them: {}",
            quoted(&unknown.join(", "))
        );
        reader.problems.push(config_map.problem(
            Reason::IgnoredSetting,
            LOG_FORMAT_UPSTREAM.entry.name,
            message,
        ));
    }
    for ((entry, _), snippet) in SNIPPETS.iter().zip(snippets::translate_all(&values).0) {
        for (loss, message) in snippet.losses() {
            let problem = config_map.problem(Reason::IgnoredSetting, entry.name, message);
            reader.problems.push(problem.with_effect(effect_of(loss)));
        }
    }
    let mut steps =
        headers(reader, config_map, key, &values, ADD_HEADERS, Edit::SetResponseHeader)?;
    steps.extend(headers(
        reader,
        config_map,
        key,
        &values,
        PROXY_SET_HEADERS,
        Edit::SetRequestHeader,
    )?);
    let config = GlobalConfig::new(values, steps, is_safe);
    let (asked, allowed) = (config.server.tls_versions, config.settings.tls.versions);
    reader.problems.extend(ignored::unoffered_versions(config_map, asked, allowed));
    Ok(config)
}

/// The steps that set the headers of the ConfigMap that `setting` names.
fn headers(
    reader: &mut Reader,
    main: &ConfigMap,
    main_key: &QualifiedName,
    values: &Values,
    setting: Key<Reference>,
    edit: fn(HeaderName, Text) -> Edit,
) -> Result<Vec<Step>, Waiting> {
    let setting_name = setting.entry.name;
    let Some((namespace, name)) = values.get(setting) else { return Ok(Vec::new()) };
    let key = QualifiedName { namespace: namespace.unwrap_or(main_key.namespace.clone()), name };
    let (mut steps, (_, known)) = (Vec::new(), snippets::translate_all(values));
    match reader.config_map(&key)? {
        Ok(headers) => {
            for (name, value) in &headers.data {
                match scalars::header_name(name).and_then(|name| {
                    let warnings = variables::check_shown(value, &known)?;
                    Ok((edit(name, variables::line(value.trim())?), warnings))
                }) {
                    Ok((edit, warnings)) => {
                        steps.push(Step::always(edit));
                        let problem = |it| headers.problem(Reason::IgnoredSetting, name, it);
                        reader.problems.extend(warnings.into_iter().map(problem));
                    }
                    Err(remedy) => reader.problems.push(headers.problem(
                        Reason::InvalidSetting,
                        name,
                        format!("this header is left out: {remedy}"),
                    )),
                }
            }
        }
        Err(cause) => {
            let message =
                format!("ConfigMap {key} {cause}, so these headers are left out; create it");
            reader.problems.push(main.problem(Reason::InvalidSetting, setting_name, message));
        }
    }
    Ok(steps)
}
