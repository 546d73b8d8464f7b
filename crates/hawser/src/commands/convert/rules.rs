//! One path of one Ingress, as rules of a route.

use std::time::Duration;

use hawser_model::script::Action;
use hawser_model::{BackendMode, PathMatch, Protocol, QualifiedName, Retry, Split, Target};
use hawser_translate::Kind;
use serde_json::{Value, json};

use super::backends::{Backend, Backends};
use super::extension::Extension;
use super::manifests::{Manifests, present};
use super::paths::{Entry, Path, Rewrite};
use super::script::Script;
use super::source::Source;
use super::trial::Trials;
use super::{cors, losses};

/// A path that is known to have an equivalent.
pub struct Plan {
    script: Script,
    /// The filters that only an HTTPRoute has.
    filters: Vec<Value>,
    extension: Option<Extension>,
    main: Option<Backend>,
    canary: Option<(Backend, u32)>,
    timeout: Option<Duration>,
    /// `Some` for a GRPCRoute, with the match on its method if it has one.
    grpc: Option<Option<Value>>,
    pub differences: Vec<&'static str>,
}

/// What the rules of one listener have in common.
pub struct Setting {
    pub hsts: Option<String>,
    /// The match that keeps a wildcard to one label.
    pub host_match: Option<Value>,
}

impl Plan {
    /// An `Err` says why the path must be left out, with the remedy. `None` is for the paths that no
    /// rule takes, which get 404 from a Gateway too.
    pub fn new(
        (source, trials, backends): (&Source, &Trials, &Backends),
        ingress: &QualifiedName,
        entry: &Entry,
    ) -> Result<Option<Self>, String> {
        let (route, policy) =
            (entry.route, entry.route.policy.as_deref().cloned().unwrap_or_default());
        let mut actions = policy.script.iter().flat_map(|it| it.steps()).flat_map(|it| &it.actions);
        let may_answer =
            policy.reroute.is_some() || actions.any(|it| matches!(it, Action::Flow(_)));
        if route.target == Target::NotFound && entry.path.is_everything() && !may_answer {
            return Ok(None);
        } else if route.target == Target::Closed {
            return Err("it answers 503 now; `hawser check` has the remedy".to_owned());
        }
        let mut differences = losses::check(&policy)?;
        let mut script = Script::read(&policy)?;
        differences.append(&mut script.differences);
        let mut plan = Self {
            filters: Vec::from_iter(
                policy.cors.as_ref().map(|it| cors::filter(it, &mut differences)).transpose()?,
            ),
            script,
            extension: None,
            main: None,
            canary: None,
            timeout: policy.idle_timeout,
            grpc: None,
            differences,
        };
        // A redirect comes before source ranges and auth, so it needs neither.
        if let Some(redirect) = &plan.script.redirect {
            plan.filters.push(redirect.filter());
            return Ok(Some(plan));
        }
        let id = route.backend().ok_or("a snippet's location only denies or answers, which no rule can; have the application do it")?;
        plan.main = Some(backends.convert(ingress, id)?);
        if let Some(canary) = &policy.canary {
            plan.canary = Some((backends.convert(ingress, &canary.backend)?, canary.per_million));
            plan.differences.push("its canary keeps its share even while it has no endpoints");
        }
        plan.extension = trials.extension_for(source, ingress, route)?;
        plan.add_rewrite(&entry.rewrite)?;
        plan.note_mode(id.mode());
        if id.mode().protocol == Protocol::Http2 {
            let method = grpc_method(&entry.path).filter(|_| plan.filters.is_empty());
            plan.grpc = Some(method.ok_or("a GRPCRoute has no patterns for paths, rewrites or CORS; use the path /, /SERVICE or /SERVICE/METHOD alone")?);
        }
        Ok(Some(plan))
    }

    pub fn canary_matches(&self) -> usize {
        self.script.canary.len()
    }

    pub fn redirects(&self) -> bool {
        self.script.redirect.is_some()
    }

    fn add_rewrite(&mut self, rewrite: &Rewrite) -> Result<(), String> {
        let path = match rewrite {
            Rewrite::None => return Ok(()),
            Rewrite::Whole(path) => json!({"type": "ReplaceFullPath", "replaceFullPath": path}),
            Rewrite::Prefix(prefix) => {
                self.differences.push("rewrite-target: the pattern becomes a prefix of whole segments, which heeds case and keeps an encoded slash");
                json!({"type": "ReplacePrefixMatch", "replacePrefixMatch": prefix})
            }
            Rewrite::Impossible | Rewrite::Remainder => {
                return Err("rewrite-target: a filter replaces only a prefix or the whole path; write the path as /PREFIX(/|$)(.*) and the target as /$2".to_owned());
            }
        };
        self.filters.push(json!({"type": "URLRewrite", "urlRewrite": {"path": path}}));
        Ok(())
    }

    fn note_mode(&mut self, mode: &BackendMode) {
        let has_tls_options = mode.tls.as_ref().is_some_and(|tls| {
            tls.versions.is_some() || tls.ciphers.is_some() || (tls.ca.is_none() && tls.send_name)
        });
        let lost = [
            (
                mode.via_service_address,
                "service-upstream has no equivalent, so requests go to the pods",
            ),
            (
                mode.retry != Retry::DEFAULT,
                "proxy-next-upstream is not converted, so only failed connections are tried again",
            ),
            (
                has_tls_options,
                "proxy-ssl-protocols, proxy-ssl-ciphers and proxy-ssl-server-name have no equivalent",
            ),
        ];
        self.differences
            .extend(lost.into_iter().filter(|(is_lost, _)| *is_lost).map(|(_, how)| how));
    }

    /// The rules that choose for or against a canary come first, as ties go to the earlier rule.
    pub fn rules(
        &self,
        manifests: &mut Manifests,
        ingress: &QualifiedName,
        path: &Path,
        setting: &Setting,
    ) -> (Kind, Vec<Value>) {
        let kind = if self.grpc.is_some() { Kind::GrpcRoute } else { Kind::HttpRoute };
        let mut response = self.script.response.clone();
        if let Some(hsts) = &setting.hsts {
            response.set.entry("strict-transport-security".to_owned()).or_insert(hsts.clone());
        }
        let extension = self.extension.as_ref().map(|it| manifests.extension_filter(ingress, it));
        let request = self.script.request.filter("Request").filter(|_| !self.redirects());
        let filters = [extension, request, response.filter("Response")].into_iter().flatten();
        let filters = Vec::from_iter(filters.chain(self.filters.clone()));

        let share = self.canary.as_ref().map_or(0, |(_, share)| *share);
        let chosen = self
            .script
            .canary
            .iter()
            .map(|(it, chosen)| (Some(it), if *chosen { Split::WHOLE } else { 0 }));
        let rule = |(header, share): (Option<&Value>, u32)| {
            let headers = Vec::from_iter(setting.host_match.iter().chain(header));
            let matched = present([
                ("path", self.grpc.is_none().then(|| path.as_match())),
                ("method", self.grpc.clone().flatten()),
                ("headers", (!headers.is_empty()).then(|| json!(headers))),
            ]);
            let backends = self.backend_refs(manifests, (kind, ingress), share);
            let timeout = self.timeout.filter(|_| self.grpc.is_none() && !self.redirects());
            present([
                ("matches", (matched != json!({})).then(|| json!([matched]))),
                ("filters", (!filters.is_empty()).then(|| json!(filters))),
                ("backendRefs", (!backends.is_empty()).then(|| json!(backends))),
                ("timeouts", timeout.map(|it| json!({"backendRequest": duration(it)}))),
            ])
        };
        (kind, chosen.chain([(None, share)]).map(rule).collect())
    }

    /// A GRPCRoute matches a method exactly, where the Ingress also took the paths below it.
    pub fn leaves_longer_paths(&self, path: &Path) -> bool {
        matches!(path, Path::Plain(PathMatch::Prefix { .. }))
            && self.grpc.iter().flatten().any(|it| it.get("method").is_some())
    }

    fn backend_refs(
        &self,
        manifests: &mut Manifests,
        (kind, ingress): (Kind, &QualifiedName),
        share: u32,
    ) -> Vec<Value> {
        let canary = self.canary.as_ref().map(|(backend, _)| backend);
        let shares = [(self.main.as_ref(), Split::WHOLE.saturating_sub(share)), (canary, share)];
        // Percentages are easier to edit, where they are exact.
        let unit = if share.is_multiple_of(10_000) { 10_000 } else { 1 };
        let used = shares.into_iter().filter_map(|(backend, share)| Some((backend?, share)));
        let reference = |(backend, share): (&Backend, u32)| {
            manifests.backend_ref(
                (kind, &ingress.namespace),
                backend,
                (share < Split::WHOLE).then_some(share / unit),
            )
        };
        used.filter(|(_, share)| *share > 0).map(reference).collect()
    }
}

/// `Some(None)` matches every method.
fn grpc_method(path: &Path) -> Option<Option<Value>> {
    let Path::Plain(path) = path else { return None };
    let is_name = |part: &str, more: &[u8]| {
        part.starts_with(|c: char| c.is_ascii_alphabetic())
            && part.bytes().all(|b| b.is_ascii_alphanumeric() || more.contains(&b))
    };
    let is_prefix = matches!(path, PathMatch::Prefix { .. });
    match *Vec::from_iter(path.path().split('/').skip(1)) {
        [""] if is_prefix => Some(None),
        [service] if is_prefix && is_name(service, b"_.") => {
            Some(Some(json!({"service": service})))
        }
        [service, method] if is_name(service, b"_.") && is_name(method, b"_") => {
            Some(Some(json!({"service": service, "method": method})))
        }
        _ => None,
    }
}

/// The CRD takes five digits.
fn duration(time: Duration) -> String {
    match time.as_secs().max(1) {
        seconds @ ..100_000 => format!("{seconds}s"),
        seconds => format!("{}h", seconds.div_ceil(3600).min(99_999)),
    }
}
