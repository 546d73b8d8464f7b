//! The `ExtensionRef` filter: a ConfigMap whose keys are the names of annotations.

use std::collections::BTreeMap;
use std::sync::Arc;

use hawser_nginx::quoted;

use crate::config_map::GlobalConfig;
use crate::gateway::api::Reference;
use crate::gateway::fault::Fault;
use crate::gateway::references::Referrer;
use crate::policy::{self, Annotated, Annotations, BasePolicy};
use crate::report::{Effect, Field, Problem, Reason, Subject};

const PREFIX: &str = "hawser.dev/";
const UNUSABLE: &str = "InvalidExtensionRef";

/// Whether the annotation of this name is about what Gateway API lacks, and holds for one rule alone.
pub fn takes_key(name: &str) -> bool {
    const STARTS: [&str; 6] =
        ["auth-", "limit-", "affinity", "session-cookie-", "upstream-hash-by", "opentelemetry-"];
    const NAMES: [&str; 8] = [
        "allowlist-source-range",
        "whitelist-source-range",
        "denylist-source-range",
        "satisfy",
        "enable-global-auth",
        "proxy-body-size",
        "load-balance",
        "enable-opentelemetry",
    ];
    let is_listed = NAMES.contains(&name) || STARTS.iter().any(|start| name.starts_with(start));
    is_listed && !name.starts_with("auth-tls-") && name != "auth-snippet"
}

/// The ConfigMap exists to protect, so whatever is wrong with it closes the rule.
pub fn translate(
    referrer: &mut Referrer,
    reference: &Reference,
    config: &GlobalConfig,
) -> Result<Arc<BasePolicy>, Fault> {
    if !reference.is_core("ConfigMap") {
        let message = "the rule answers 503, as only a ConfigMap is an extension; write the group \"\" and the kind ConfigMap";
        return Err(Fault::new("InvalidKind", "kind", message));
    }
    let key = referrer.follow(
        &Reference { namespace: None, ..reference.clone() },
        "ConfigMap",
        UNUSABLE,
    )?;
    let unusable = |cause: String| {
        Fault::new(UNUSABLE, "name", format!("the rule answers 503, as ConfigMap {key} {cause}"))
    };
    let found = referrer.reader.config_map(&key);
    let found = referrer.awaited(found).and_then(|found| found.as_ref().map_err(Clone::clone));
    let found =
        found.map_err(|cause| unusable(format!("{cause}; create it or correct the name")))?;
    let data = &found.data;
    if found.has_binary_data {
        return Err(unusable("has binaryData; put its keys under data".to_owned()));
    }
    if let Some((name, _)) = data.iter().find(|(_, value)| value.trim().is_empty()) {
        return Err(unusable(format!(
            "has no value for {}; give it one, or remove the key",
            quoted(name)
        )));
    }
    if let Some(name) = data.keys().find(|name| !takes_key(name)) {
        let remedy = "use the names of the annotations for source ranges, auth, limits, body size, affinity, balancing and tracing";
        return Err(unusable(format!("has the key {}; {remedy}", quoted(name))));
    }

    let written = BTreeMap::from_iter(
        data.iter().map(|(name, value)| (format!("{PREFIX}{name}"), value.clone())),
    );
    // Only the problems' fields and messages are used.
    let (subject, mut problems) = (Subject::CommandLine, Vec::new());
    let annotations = Annotations::parse(&written, &subject, &mut problems);
    let object = Annotated {
        annotations: &annotations,
        subject: &subject,
        namespace: &key.namespace,
        group_names: Vec::new(),
    };
    let mut reader = referrer.reader.nested();
    let translated = policy::translate(&mut reader, config, Some(object));
    referrer.reader.reads.append(&mut reader.reads);
    let base = referrer.awaited(translated).map_err(unusable)?;

    // A key that only tunes, and that Hawser has no use for, changes nothing. One that nobody knows is a typo.
    let is_broken = |problem: &&Problem| {
        problem.reason != Reason::UnsupportedAnnotation || problem.effect == Effect::Unnoticed
    };
    match problems.iter().chain(&reader.problems).find(is_broken) {
        Some(problem) => {
            let name = if let Field::Annotation(name) = &problem.field {
                name.rsplit('/').next()
            } else {
                None
            };
            Err(unusable(format!(
                "has a problem at the key {}: {}",
                quoted(name.unwrap_or_default()),
                problem.message
            )))
        }
        None => Ok(base),
    }
}
