//! What `hawser check` prints. Scripts read the JSON, so its names never change.

use std::fmt;

use hawser_model::QualifiedName;
use hawser_translate::{Effect, Field, Problem};
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Report {
    pub ingresses: Vec<Object>,
    pub config_maps: Vec<Object>,
    pub gateway_api: Vec<OfGatewayApi>,
    pub values: Option<Vec<Finding>>,
    /// What could go wrong as ingress-nginx is retired.
    pub traps: Vec<Trap>,
    pub notes: Vec<String>,
    /// Why some files of a folder were left out.
    pub unreadable: Vec<String>,
    summary: Summary,
    gateway_api_summary: Summary,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Works,
    Differs,
    Refused,
}

#[derive(Serialize)]
pub struct Object {
    namespace: String,
    name: String,
    verdict: Verdict,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct OfGatewayApi {
    pub kind: &'static str,
    #[serde(flatten)]
    pub object: Object,
}

#[derive(Serialize)]
pub struct Finding {
    pub verdict: Verdict,
    pub field: Place,
    reason: String,
    /// What is wrong, and the remedy.
    message: String,
}

#[derive(Serialize)]
pub struct Trap {
    pub kind: &'static str,
    pub object: String,
    pub message: String,
}

/// How many objects got each verdict.
#[derive(Default, Serialize)]
struct Summary {
    works: usize,
    differs: usize,
    refused: usize,
}

/// What a finding is about. In JSON it is text.
#[derive(PartialEq, Eq)]
pub enum Place {
    Field(Field),
    /// A value of the Helm chart, such as `controller.replicaCount`.
    ChartValue(String),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(field) => field.fmt(f),
            Self::ChartValue(path) => f.write_str(path),
        }
    }
}

impl Serialize for Place {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Finding {
    pub fn new(verdict: Verdict, field: Place, reason: &str, message: &str) -> Self {
        Self { verdict, field, reason: reason.to_owned(), message: message.to_owned() }
    }

    pub fn of_value(verdict: Verdict, path: &str, message: &str) -> Self {
        let reason = if verdict == Verdict::Works { "NoEffect" } else { "DoesNotCarryOver" };
        Self::new(verdict, Place::ChartValue(path.to_owned()), reason, message)
    }

    pub fn difference(field: Field, message: &str) -> Self {
        Self::new(Verdict::Differs, Place::Field(field), "Differs", message)
    }

    /// Behaviour that is the same as under ingress-nginx, and yet worth knowing.
    pub fn surprise(message: String) -> Self {
        Self::new(Verdict::Works, Place::Field(Field::spec("rules")), "Surprise", &message)
    }
}

impl From<&Problem> for Finding {
    fn from(problem: &Problem) -> Self {
        let verdict = match problem.effect {
            Effect::NotServed | Effect::LostPath { .. } | Effect::Closed => Verdict::Refused,
            // ingress-nginx does no better with these.
            Effect::BrokenReference | Effect::Unnoticed => Verdict::Works,
            Effect::Ignored => Verdict::Differs,
        };
        Self::new(
            verdict,
            Place::Field(problem.field.clone()),
            &problem.reason.to_string(),
            &problem.message,
        )
    }
}

impl Object {
    pub fn new(key: &QualifiedName, mut findings: Vec<Finding>) -> Self {
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
        let verdict = findings.first().map_or(Verdict::Works, |worst| worst.verdict);
        Self { namespace: key.namespace.to_string(), name: key.name.to_string(), verdict, findings }
    }
}

impl Summary {
    fn of<'a>(objects: impl Iterator<Item = &'a Object> + Clone) -> Self {
        let count = |verdict| objects.clone().filter(|object| object.verdict == verdict).count();
        Self {
            works: count(Verdict::Works),
            differs: count(Verdict::Differs),
            refused: count(Verdict::Refused),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} work, {} differ, {} refused", self.works, self.differs, self.refused)
    }
}

impl Report {
    pub fn sum_up(&mut self) {
        self.summary = Summary::of(self.ingresses.iter());
        self.gateway_api_summary = Summary::of(self.gateway_api.iter().map(|it| &it.object));
    }

    /// Each object with its kind.
    fn objects(&self) -> impl Iterator<Item = (&str, &Object)> {
        (self.ingresses.iter().map(|it| ("Ingress", it)))
            .chain(self.config_maps.iter().map(|it| ("ConfigMap", it)))
            .chain(self.gateway_api.iter().map(|it| (it.kind, &it.object)))
    }

    pub fn refuses(&self) -> bool {
        let of_objects = self.objects().flat_map(|(_, object)| &object.findings);
        of_objects
            .chain(self.values.iter().flatten())
            .any(|finding| finding.verdict == Verdict::Refused)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Works => "works",
            Self::Differs => "differs",
            Self::Refused => "refused",
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (kind, object) in self.objects() {
            writeln!(f, "{:<8} {kind} {}/{}", object.verdict, object.namespace, object.name)?;
            for Finding { field, message, .. } in &object.findings {
                match field {
                    Place::Field(Field::Annotation(name)) => {
                        writeln!(f, "         - {}: {message}", name.escape_debug())?
                    }
                    _ => writeln!(f, "         - {field}: {message}")?,
                }
            }
        }
        for Finding { verdict, field, message, .. } in self.values.iter().flatten() {
            let label =
                if *verdict == Verdict::Works { "note".to_owned() } else { verdict.to_string() };
            writeln!(f, "{label:<8} {field}: {message}")?;
        }
        self.traps.iter().try_for_each(|trap| {
            writeln!(f, "{:<8} {} {}: {}", "trap", trap.kind, trap.object, trap.message)
        })?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{:<8} {note}", "note"))?;
        self.unreadable.iter().try_for_each(|cause| writeln!(f, "{:<8} {cause}", "unread"))?;
        if let Some(values) = &self.values {
            let count = values.iter().filter(|it| it.verdict != Verdict::Works).count();
            writeln!(f, "\nValues that do not carry over as they are: {count}")?;
        }
        if self.values.is_none() || !self.ingresses.is_empty() {
            writeln!(f, "\nIngresses: {}", self.summary)?;
        }
        if !self.gateway_api.is_empty() {
            writeln!(f, "Gateway API: {}", self.gateway_api_summary)?;
        }
        Ok(())
    }
}
