//! One host, as its listeners and a route for each of its Ingresses on each of them.

use std::collections::{BTreeMap, BTreeSet};

use hawser_model::{
    Case, CertificateId, Host, HostName, HostTable, PathMatch, Pattern, QualifiedName,
};
use hawser_translate::Kind;
use serde_json::{Value, json};

use super::backends::Backends;
use super::gateway::{Gateway, Protocol};
use super::manifests::{Manifests, present};
use super::paths::{self, Entry, Path, Rewrite};
use super::redirect::Redirect;
use super::remarks::Remarks;
use super::rules::{Plan, Setting};
use super::source::Source;
use super::trial::Trials;

/// The CRDs' limit for one route.
const MAX_RULES: usize = 16;
/// Hawser's limit for one namespace on one host. A route beyond it would lose its paths to others.
const MAX_MATCHES_WITH_PATTERNS: usize = 200;

pub struct Converter<'a> {
    source: &'a Source<'a>,
    trials: &'a Trials,
    backends: Backends<'a>,
    gateway: Gateway,
    manifests: Manifests,
    remarks: &'a mut Remarks,
}

/// One path of a host, and what becomes of it.
struct Planned<'a> {
    ingress: &'a QualifiedName,
    entry: Entry<'a>,
    plan: Result<Option<Plan>, String>,
}

/// One listener's rules, by route. The rules of a path stay together, since their order counts.
type Routes<'a> = BTreeMap<(&'a QualifiedName, Kind), Vec<Vec<Value>>>;

impl<'a> Converter<'a> {
    pub fn new(
        source: &'a Source<'a>,
        trials: &'a Trials,
        gateway: Gateway,
        remarks: &'a mut Remarks,
    ) -> Self {
        Self {
            source,
            trials,
            backends: Backends::new(source),
            gateway,
            manifests: Manifests::default(),
            remarks,
        }
    }

    pub fn convert(mut self) -> Vec<Value> {
        for (id, host) in &self.source.translator.model().hosts {
            if let Some(owner) = owner_of(host) {
                self.host(&id.name, host, owner);
            }
        }
        self.gateway.finish(&mut self.manifests);
        self.manifests.into_objects()
    }

    fn host(&mut self, name: &HostName, host: &'a Host, owner: &'a QualifiedName) {
        if self.gateway.is_shared && name.is_catch_all() {
            let why = "the shared class serves only routes that name a host; name one, or use another class";
            return self.remarks.leave_out(owner, name, "/", why);
        }
        let secure = match &host.passthrough {
            Some(_) => (!self.gateway.is_shared).then_some(Protocol::Passthrough),
            None => self.certificate(name).map(Protocol::Https),
        };
        if secure.is_none() && host.passthrough.is_none() {
            let how = format!(
                "host {name} has no certificate, and so gets no HTTPS; name one in spec.tls or with --default-ssl-certificate"
            );
            self.remarks.differ(owner, &how);
        }
        if host.ciphers.is_some() || host.tls_versions.is_some() {
            self.remarks.differ(owner, "a host's own ciphers and TLS versions have no equivalent; set them in the ConfigMap");
        }
        let planned = match host.passthrough.is_some() && self.gateway.is_shared {
            true => {
                Err("ssl-passthrough: the shared class has no TLS listeners; use another class")
            }
            false => self.plan(host, owner),
        };
        let is_one_label = name.is_wildcard() && !host.covers_any_depth;
        let planned =
            planned.and_then(|all| within_limits(all, is_one_label)).unwrap_or_else(|why| {
                self.remarks.leave_out(owner, name, "/", why);
                Vec::new()
            });

        if is_one_label {
            let how = format!(
                "a match on Host keeps {name} to one label; remove it to serve any depth, at less cost"
            );
            self.remarks.differ(owner, &how);
        }
        let host_match = is_one_label.then(|| one_label(name));
        let clear = Setting { hsts: None, host_match: host_match.clone() };
        let routes = self.routes(name, &planned, &clear, Some(secure.is_some()));
        self.add_listener(
            name,
            &Protocol::Http,
            owner,
            routes,
            if secure.is_some() { "-http" } else { "" },
        );
        match secure {
            Some(Protocol::Passthrough) => self.pass_through(name, host, owner),
            Some(https) => {
                let routes =
                    self.routes(name, &planned, &Setting { hsts: self.hsts(), host_match }, None);
                self.add_listener(name, &https, owner, routes, "");
            }
            None => {}
        }
    }

    fn plan(
        &self,
        host: &'a Host,
        owner: &'a QualifiedName,
    ) -> Result<Vec<Planned<'a>>, &'static str> {
        let with_plans = |entries: Vec<Entry<'a>>| {
            Vec::from_iter(entries.into_iter().map(|entry| {
                let ingress = entry.route.origin.as_ref().map_or(owner, |origin| &origin.name);
                let plan = Plan::new((self.source, self.trials, &self.backends), ingress, &entry);
                Planned { ingress, entry, plan }
            }))
        };
        let planned = with_plans(paths::entries(host, false)?);
        // Where nothing is protected, it does no harm that `/API` falls to another rule than `/api`.
        let is_protected = |it: &Planned| {
            let policy = it.entry.route.policy.as_ref();
            it.plan.is_err()
                || policy.is_some_and(|it| {
                    it.access.is_some() || it.auth.is_some() || it.limits.is_some()
                })
        };
        Ok(if planned.iter().any(is_protected) {
            with_plans(paths::entries(host, true)?)
        } else {
            planned
        })
    }

    /// `has_https` is `None` for the rules of HTTPS itself.
    fn routes(
        &mut self,
        host: &HostName,
        planned: &[Planned<'a>],
        setting: &Setting,
        has_https: Option<bool>,
    ) -> Routes<'a> {
        let mut routes = Routes::new();
        let to_https = Redirect::to_https(self.source.settings().https_redirect).filter();
        for Planned { ingress, entry, plan } in planned {
            let bare = |filter: Option<&Value>| {
                let headers = setting.host_match.as_ref().map(|it| json!([it]));
                let matched =
                    present([("path", Some(entry.path.as_match())), ("headers", headers)]);
                vec![present([
                    ("matches", Some(json!([matched]))),
                    ("filters", filter.map(|it| json!([it]))),
                ])]
            };
            let mut add = |kind, rules| routes.entry((*ingress, kind)).or_default().push(rules);
            let redirects = matches!(plan, Ok(Some(plan)) if plan.redirects());
            let why = match (plan, has_https.filter(|_| entry.route.https_only && !redirects)) {
                (_, Some(true)) => {
                    add(Kind::HttpRoute, bare(Some(&to_https)));
                    continue;
                }
                (Ok(None), _) => continue,
                (Err(why), _) => why.as_str(),
                (Ok(_), Some(false)) => {
                    "it is served only over HTTPS, for which the host has no certificate; name one in spec.tls or with --default-ssl-certificate"
                }
                (Ok(Some(plan)), None) => {
                    let (kind, rules) =
                        plan.rules(&mut self.manifests, ingress, &entry.path, setting);
                    add(kind, rules);
                    if plan.leaves_longer_paths(&entry.path) {
                        add(Kind::HttpRoute, bare(None));
                    }
                    plan.differences.iter().for_each(|how| self.remarks.differ(ingress, how));
                    continue;
                }
            };
            // A rule without a backend answers 500, and so keeps the path from falling to a shorter one.
            add(Kind::HttpRoute, bare(None));
            let label = entry.route.label.as_str();
            match entry.rewrite {
                Rewrite::Remainder => self.remarks.differ(ingress, &format!("paths that match {label:?} but not its prefix, as in another case, answer 500")),
                _ => self.remarks.leave_out(ingress, host, label, why),
            }
        }
        routes
    }

    fn add_listener(
        &mut self,
        host: &HostName,
        protocol: &Protocol,
        owner: &'a QualifiedName,
        mut routes: Routes<'a>,
        ending: &str,
    ) {
        // On Ingress's ports, a host without a route would fall to a wildcard above it.
        if routes.is_empty() {
            let matched = json!({"path": Path::Plain(PathMatch::everything()).as_match()});
            routes.insert((owner, Kind::HttpRoute), vec![vec![json!({"matches": [matched]})]]);
        }
        let namespaces = BTreeSet::from_iter(routes.keys().map(|(ingress, _)| &ingress.namespace));
        let parent = self.gateway.listen(&mut self.manifests, host, protocol, &namespaces);
        for ((ingress, kind), paths) in routes {
            let mut parts: Vec<Vec<Value>> = Vec::new();
            for rules in paths {
                match parts.last_mut().filter(|last| last.len() + rules.len() <= MAX_RULES) {
                    Some(last) => last.extend(rules),
                    None => parts.push(rules),
                }
            }
            for rules in parts {
                self.manifests.add(kind, ingress, ending, route_spec(&parent, host, rules));
            }
        }
    }

    fn pass_through(&mut self, name: &HostName, host: &Host, owner: &QualifiedName) {
        let parent = self.gateway.listen(
            &mut self.manifests,
            name,
            &Protocol::Passthrough,
            &[&owner.namespace].into(),
        );
        let Some(id) = &host.passthrough else { return };
        // A TLSRoute must name a host, and has no match that keeps a wildcard to one label.
        let backend = match name.is_catch_all() || name.is_wildcard() {
            true => {
                Err("ssl-passthrough: a TLSRoute would take names at any depth; list the hosts"
                    .to_owned())
            }
            false => self.backends.convert(owner, id),
        };
        match backend {
            Ok(backend) => {
                let backend =
                    self.manifests.backend_ref((Kind::TlsRoute, &owner.namespace), &backend, None);
                let spec = route_spec(&parent, name, vec![json!({"backendRefs": [backend]})]);
                self.manifests.add(Kind::TlsRoute, owner, "", spec);
            }
            Err(why) => self.remarks.leave_out(owner, name, "/", &why),
        }
    }

    /// The host's own Secret, or else a wildcard's, or else the default one. Beneath a wildcard that
    /// has HTTPS a host needs a listener too, or its requests would fall to the wildcard's routes.
    fn certificate(&self, name: &HostName) -> Option<QualifiedName> {
        let translator = self.source.translator;
        let own = |name: HostName| {
            let host = translator.model().hosts.get(&HostTable::Ingress.host(name.clone()))?;
            match &host.certificate {
                Some(CertificateId::Named(secret)) => Some(secret.clone()),
                _ => self.source.listed_secret(owner_of(host)?, &name),
            }
        };
        let found = [name.clone()].into_iter().chain(name.wider_names()).find_map(own);
        found.or_else(|| translator.options().default_certificate.clone())
    }

    /// Ingresses get this header from the settings, which a Gateway's routes do not.
    fn hsts(&self) -> Option<String> {
        let hsts = self.source.settings().hsts?;
        let subdomains = if hsts.subdomains { "; includeSubDomains" } else { "" };
        Some(format!(
            "max-age={}{subdomains}{}",
            hsts.max_age,
            if hsts.preload { "; preload" } else { "" }
        ))
    }
}

fn within_limits(
    all: Vec<Planned<'_>>,
    is_one_label: bool,
) -> Result<Vec<Planned<'_>>, &'static str> {
    let with_patterns = all.iter().map(|Planned { entry, plan, .. }| {
        let of_canary = plan.iter().flatten().map(Plan::canary_matches).sum::<usize>();
        of_canary + usize::from(is_one_label || matches!(entry.path, Path::Expression(_)))
    });
    match with_patterns.sum::<usize>() <= MAX_MATCHES_WITH_PATTERNS {
        true => Ok(all),
        false => Err(
            "the host would have over 200 matches with regular expressions; spread its paths over more hosts",
        ),
    }
}

/// The Ingress that has the host's unmatched paths, or else any of its Ingresses.
fn owner_of(host: &Host) -> Option<&QualifiedName> {
    let root = host.routes.iter().find(|(path, _)| *path == PathMatch::everything());
    let mut routes = root.map(|(_, route)| route).into_iter().chain(host.all_routes());
    routes.find_map(|route| Some(&route.origin.as_ref()?.name))
}

/// Gateway API's wildcard takes any number of labels, and Ingress's only one.
fn one_label(wildcard: &HostName) -> Value {
    let parent = Pattern::starting_with(wildcard.as_str().trim_start_matches('*'), Case::Ignored);
    let value = format!(r"(?i)[^.]+{}\.?(?::[0-9]*)?", parent.source());
    json!({"name": "host", "type": "RegularExpression", "value": value})
}

fn route_spec(parent: &Value, host: &HostName, rules: Vec<Value>) -> Value {
    present([
        ("parentRefs", Some(json!([parent]))),
        ("hostnames", (!host.is_catch_all()).then(|| json!([host.as_str()]))),
        ("rules", Some(rules.into())),
    ])
}
