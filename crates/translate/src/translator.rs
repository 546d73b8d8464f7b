//! Keeps the model equal to the cluster while doing only the work that a change calls for.

use std::collections::BTreeSet;
use std::sync::Arc;

use hawser_model::{
    BackendId, CertificateId, Digest, HostName, HostTable, Listeners, Model, Name, QualifiedName,
    Rejected, Touched,
};

use crate::change::Change;
use crate::config_map::{self, GlobalConfig};
use crate::engine::{Input, Lookup, Output, Scheduler, Settlement, Waiting, store};
use crate::gateway::{self, Gateways, ObjectId, Verdict};
use crate::ingress::{
    self, Ingress, Ingresses, LoadBalancerEntries, Ownership, Selection, Stale, StatusTracker, View,
};
use crate::options::Options;
use crate::policy;
use crate::report::{Problem, StatusChange};
use crate::resources::{self, Fault, Reader, Resources, ServerLimit};

pub struct Translator {
    pub(crate) options: Options,
    pub(crate) scheduler: Scheduler<Unit>,
    pub(crate) resources: Resources,
    pub(crate) config: GlobalConfig,
    pub(crate) ingresses: Ingresses,
    gateways: Gateways,
    server_limit: ServerLimit,
    status: StatusTracker,
    output: Output,
    /// The wildcards whose covered hosts are all marked already. Without this, many Ingresses for
    /// one wildcard would take quadratic time.
    marked_wildcards: BTreeSet<HostName>,
}

/// The units of work, in the order of translation: the settings give policies their defaults, hosts
/// are made of policies and decide which backends exist, and reports read the backends' faults.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    Settings,
    IngressPolicy(QualifiedName),
    Gateway(gateway::Unit),
    /// A host on Ingress's ports, which a Gateway of the shared class gets if no Ingress has it.
    IngressHost(HostName),
    TcpServices,
    UdpServices,
    Backend(BackendId),
    ServerLimit(Name),
    IngressReport(QualifiedName),
    Defaults,
}

/// How things differ from the last translation.
#[derive(Debug, Default)]
pub struct Translation {
    pub touched: Touched,
    pub raised: Vec<Problem>,
    pub resolved: Vec<Problem>,
    /// Answer each with a [`Change`], and again whenever the answer changes.
    pub wanted: Vec<Lookup>,
    pub released: Vec<Lookup>,
}

impl Translator {
    pub fn new(options: Options) -> Self {
        let mut translator = Self::without_settings(options);
        translator.scheduler.mark([Unit::Settings]);
        translator
    }

    /// A translator that never reads the ConfigMap, for a caller that sets `config` itself.
    pub(crate) fn without_settings(options: Options) -> Self {
        let mut scheduler = Scheduler::new();
        scheduler.mark([
            Unit::IngressHost(HostName::catch_all()),
            Unit::TcpServices,
            Unit::UdpServices,
            Unit::Defaults,
        ]);
        Self {
            scheduler,
            resources: Resources::default(),
            config: GlobalConfig::default(),
            ingresses: Ingresses::new(Selection::new(&options)),
            gateways: Gateways::default(),
            server_limit: ServerLimit::default(),
            status: StatusTracker::default(),
            output: Output::new(Listeners::for_ingress(options.http_port, options.https_port)),
            marked_wildcards: BTreeSet::new(),
            options,
        }
    }

    pub fn model(&self) -> &Model {
        self.output.model()
    }

    pub fn problems(&self) -> BTreeSet<&Problem> {
        self.scheduler.problems().collect()
    }

    pub fn ingress(&self, key: &QualifiedName) -> Option<&Arc<Ingress>> {
        self.ingresses.get(key)
    }

    /// The Ingresses that are ours.
    pub fn ingresses(&self) -> impl Iterator<Item = &Arc<Ingress>> {
        self.ingresses.all_ours()
    }

    /// The Ingresses that are not served, each with the reason.
    pub fn other_ingresses(&self) -> impl Iterator<Item = (&Arc<Ingress>, Ownership)> {
        let all = self.ingresses.all().map(|it| (it, self.ingresses.selection.of(it)));
        all.filter(|(_, ownership)| *ownership != Ownership::Ours)
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn differing_settings(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.config.differing()
    }

    /// The differences from ingress-nginx that come of paths, or of several objects together.
    pub fn differing_hosts(&self) -> BTreeSet<ingress::hosts::Difference<'_>> {
        ingress::hosts::differences(View { ingresses: &self.ingresses, config: &self.config })
    }

    /// False while a part of the model waits for a lookup's first answer, or the settings lack
    /// some protection that they ask for.
    pub fn is_complete(&self) -> bool {
        !self.scheduler.is_waiting() && self.config.is_safe
    }

    pub fn has_work(&self) -> bool {
        self.scheduler.has_work()
    }

    /// Stores a change and marks the units that it can affect. The model follows at the next
    /// [`Translator::translate`].
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Ingress(key, version) => {
                if self.options.track_status {
                    self.status.set(&key, version.as_ref(), &self.ingresses.selection);
                }
                self.set_ingress(&key, version.map(|version| version.ingress));
            }
            Change::IngressClass(name, class) => {
                let stale = self.ingresses.set_class(name, class);
                self.status.follow(&self.ingresses.selection, None);
                self.mark(stale);
            }
            Change::Namespace(name, is_selected) => {
                if let Some(stale) = self.ingresses.set_namespace(&name, is_selected) {
                    self.status.follow(&self.ingresses.selection, Some(&name));
                    self.mark(stale);
                }
            }
            Change::Service(key, service) => {
                if store(&mut self.resources.services, &key, service) {
                    self.scheduler.invalidate(&Input::ServiceSpec(key.clone()));
                    self.scheduler.invalidate(&Input::Service(key));
                }
            }
            Change::Slice(key, slice) => {
                for service in self.resources.set_slice(&key, slice) {
                    self.scheduler.invalidate(&Input::Service(service));
                }
            }
            Change::Secret(key, secret) => self.answer(Lookup::Secret(key.clone()), |resources| {
                store(&mut resources.secrets, &key, Some(secret))
            }),
            Change::ConfigMap(key, config_map) => {
                let lists_ports = self.options.tcp_config_map.as_ref() == Some(&key);
                self.answer(Lookup::ConfigMap(key.clone()), |resources| {
                    let has_changed = store(&mut resources.config_maps, &key, Some(config_map));
                    if has_changed && lists_ports {
                        resources.rejected_ports.clear();
                    }
                    has_changed
                });
            }
            Change::Address(name, found) => self
                .answer(Lookup::Address(name.clone()), |resources| {
                    store(&mut resources.addresses, &name, Some(found))
                }),
            Change::Gateway(change) => {
                if let gateway::GatewayChange::Gateway(key, version) = &change {
                    for socket in self.gateways.sockets_to_retry(key, version.as_ref()) {
                        self.resources.rejected_sockets.remove(&socket);
                    }
                }
                let stale = self.gateways.apply(change);
                self.mark_for_gateways(stale);
            }
            Change::Location(location) => {
                self.resources.location = location;
                let backends = self.output.model().backends.keys().cloned();
                self.scheduler.mark(backends.map(Unit::Backend));
            }
            Change::Rejected(rejected, cause) => {
                for secret in self.resources.set_aside(&rejected, &cause) {
                    self.scheduler.invalidate(&Input::Lookup(Lookup::Secret(secret)));
                }
                match rejected {
                    Rejected::Port(_) => self.scheduler.mark([Unit::TcpServices]),
                    Rejected::Socket(socket) => {
                        self.scheduler.mark(self.gateways.user_of(&socket).map(Unit::Gateway));
                    }
                    Rejected::CaBundle(ca) => {
                        self.scheduler.invalidate(&Input::Authorities(ca.digest()));
                        let is_read =
                            |digest: &Digest| self.scheduler.is_read(&Input::Authorities(*digest));
                        self.resources.rejected_authorities.retain(|digest, _| is_read(digest));
                    }
                    Rejected::Certificate(_) => {}
                }
            }
        }
    }

    pub(crate) fn set_ingress(&mut self, key: &QualifiedName, ingress: Option<Arc<Ingress>>) {
        let stale = self.ingresses.set(key, ingress);
        self.mark(stale);
    }

    /// The objects whose verdict or published status may have changed since the last call.
    ///
    /// This need not wait for [`Translator::translate`], so status goes on while the model waits for
    /// a first list or for the settings.
    pub fn take_status(&mut self) -> Vec<StatusChange<LoadBalancerEntries>> {
        self.status.take_changes()
    }

    /// The verdicts on objects of Gateway API that have changed since the last call. `None` means
    /// that the object is gone or not ours. They say that listeners are programmed, so take them only
    /// once the proxy runs the model.
    pub fn take_verdicts(&mut self) -> Vec<(ObjectId, Option<Arc<Verdict>>)> {
        self.gateways.take_verdicts()
    }

    pub fn gateways(&self) -> &Gateways {
        &self.gateways
    }

    pub fn translate(&mut self) -> Translation {
        self.marked_wildcards.clear();
        // Until the settings are known, all other work would only have to be done again.
        while let Some(unit) = (self.scheduler)
            .next(|unit| *unit == Unit::Settings || self.ingresses.plain_policy.is_some())
        {
            match &unit {
                Unit::Settings => self.translate_settings(),
                Unit::IngressPolicy(key) => self.translate_policy(key),
                Unit::Gateway(unit) => self.translate_for_gateways(unit),
                Unit::IngressHost(name) => self.translate_host(name),
                Unit::TcpServices => self.translate_tcp_services(),
                Unit::UdpServices => self.translate_udp_services(),
                Unit::Backend(id) => self.translate_backend(id),
                Unit::ServerLimit(namespace) => {
                    let changed = self.server_limit.rebalance(namespace, self.config.max_servers);
                    self.scheduler.mark(changed.into_iter().map(Unit::Backend));
                }
                Unit::IngressReport(key) => self.report_ingress(key),
                Unit::Defaults => self.translate_defaults(),
            }
        }
        self.marked_wildcards.clear();
        let Settlement { raised, resolved, wanted, released } = self.scheduler.settle();
        released.iter().for_each(|lookup| self.resources.forget(lookup));
        Translation { touched: self.output.take_touched(), raised, resolved, wanted, released }
    }

    /// Translates until nothing waits, with `answer` for each lookup.
    pub fn settle(&mut self, mut answer: impl FnMut(Lookup) -> Change) {
        loop {
            let wanted = self.translate().wanted;
            if wanted.is_empty() {
                return;
            }
            wanted.into_iter().for_each(|lookup| self.apply(answer(lookup)));
        }
    }

    /// An answer that arrives after its last use is dropped. `keep` returns whether it was news.
    fn answer(&mut self, lookup: Lookup, keep: impl FnOnce(&mut Resources) -> bool) {
        let input = Input::Lookup(lookup);
        if self.scheduler.is_read(&input) && keep(&mut self.resources) {
            self.scheduler.invalidate(&input);
        }
    }

    fn mark(&mut self, stale: Stale) {
        let Stale { policies, reports, members, extra_names } = stale;
        self.scheduler.mark(policies.into_iter().map(Unit::IngressPolicy));
        self.scheduler.mark(reports.into_iter().map(Unit::IngressReport));
        self.scheduler.mark(extra_names.into_iter().map(Unit::IngressHost));
        for host in members {
            self.scheduler.invalidate(&Input::HostMembers(HostTable::Ingress.host(host.clone())));
            // A wildcard's `spec.tls` also counts for the hosts that it covers.
            if host.is_wildcard() && self.marked_wildcards.insert(host.clone()) {
                self.scheduler
                    .mark(self.ingresses.hosts_under(&host).cloned().map(Unit::IngressHost));
            }
            self.scheduler.mark([Unit::IngressHost(host)]);
        }
    }

    fn mark_for_gateways(&mut self, stale: gateway::Stale) {
        let gateway::Stale { units, inputs, backends, shared_hosts } = stale;
        self.scheduler.mark(units.into_iter().map(Unit::Gateway));
        inputs.iter().for_each(|input| self.scheduler.invalidate(input));
        self.scheduler.mark(backends.into_iter().map(Unit::Backend));
        self.scheduler.mark(shared_hosts.into_iter().map(Unit::IngressHost));
    }

    fn translate_for_gateways(&mut self, unit: &gateway::Unit) {
        let mut reader = Reader::new(&self.resources, &self.options);
        let result = self.gateways.translate(unit, &mut reader, &self.config, &mut self.output);
        let (unit, reads, problems) = (Unit::Gateway(unit.clone()), reader.reads, reader.problems);
        match result {
            Ok(stale) => {
                self.scheduler.finished(&unit, reads, problems);
                self.mark_for_gateways(stale);
            }
            Err(Waiting) => self.scheduler.waits(unit, reads),
        }
    }

    /// Does one unit's work, and notes what it read and reported.
    fn run<T>(
        &mut self,
        unit: Unit,
        work: impl for<'a> FnOnce(&mut Reader<'a>, View<'a>) -> Result<T, Waiting>,
    ) -> Result<T, Waiting> {
        let mut reader = Reader::new(&self.resources, &self.options);
        let result = work(&mut reader, View { ingresses: &self.ingresses, config: &self.config });
        match result {
            Ok(_) => self.scheduler.finished(
                &unit,
                reader.reads,
                as_written(reader.problems, &self.options),
            ),
            Err(Waiting) => self.scheduler.waits(unit, reader.reads),
        }
        result
    }

    fn translate_settings(&mut self) {
        let is_first = self.ingresses.plain_policy.is_none();
        let translated = self.run(Unit::Settings, |reader, view| {
            config_map::translate(reader, (!is_first).then_some(view.config))
        });
        let Ok(config) = translated else { return };
        if !is_first && config == self.config {
            return;
        }
        self.output.set_settings(config.settings.clone());
        self.config = config;
        let mut reader = Reader::new(&self.resources, &self.options);
        self.ingresses.plain_policy = policy::translate(&mut reader, &self.config, None).ok();
        self.mark(self.ingresses.everything());
        self.scheduler.mark(self.gateways.all_routes().map(Unit::Gateway));
        self.scheduler.mark(self.server_limit.namespaces().cloned().map(Unit::ServerLimit));
    }

    fn translate_policy(&mut self, key: &QualifiedName) {
        let translated = self.run(Unit::IngressPolicy(key.clone()), |reader, view| {
            let annotated = view.ingresses.ours(key).and_then(|ingress| ingress.annotated());
            annotated.map(|object| policy::translate(reader, view.config, Some(object))).transpose()
        });
        // An Ingress that waits for a lookup has no policy, and its hosts keep their last state.
        let stale = self.ingresses.set_policy(key, translated.unwrap_or_default());
        self.mark(stale);
    }

    fn translate_host(&mut self, name: &HostName) {
        // A Gateway must not take a name from another namespace's wildcard.
        let wildcard = name.wildcard().filter(|_| self.gateways.wants_shared_host(name));
        let translated = self.run(Unit::IngressHost(name.clone()), |reader, view| {
            let input = |name| Input::HostMembers(HostTable::Ingress.host(name));
            reader.reads.extend(wildcard.clone().map(input));
            ingress::hosts::translate(reader, view, name)
        });
        let Ok(of_ingress) = translated else { return };
        let above = wildcard.map(|it| self.ingresses.members(&it)).unwrap_or_default();
        let claim = match (&of_ingress, above.first()) {
            (Some(_), _) => gateway::Claim::Host,
            (None, Some(oldest)) => gateway::Claim::Wildcard(&oldest.key.namespace),
            (None, None) => gateway::Claim::Nothing,
        };
        let (of_gateway, mut stale) = self.gateways.shared_host(name, claim);
        let id = HostTable::Ingress.host(name.clone());
        stale.backends = self.output.set_host(&id, of_ingress.or(of_gateway));
        self.mark_for_gateways(stale);
    }

    fn translate_tcp_services(&mut self) {
        if let Ok(services) =
            self.run(Unit::TcpServices, |reader, _| config_map::tcp::translate(reader))
        {
            let backends = self.output.set_tcp_services(services);
            self.scheduler.mark(backends.into_iter().map(Unit::Backend));
        }
    }

    fn translate_udp_services(&mut self) {
        if let Ok(services) =
            self.run(Unit::UdpServices, |reader, _| config_map::udp::translate(reader))
        {
            let backends = self.output.set_udp_services(services);
            self.scheduler.mark(backends.into_iter().map(Unit::Backend));
        }
    }

    fn translate_backend(&mut self, id: &BackendId) {
        let is_used = self.output.uses_backend(id);
        let result = self.run(Unit::Backend(id.clone()), |reader, _| {
            is_used.then(|| resources::endpoints::translate(reader, id)).transpose()
        });
        let wanted = match &result {
            Ok(Some(Ok(backend))) => Some(backend.servers().len()),
            _ => None,
        };
        self.server_limit.set_wanted(id, wanted);
        self.scheduler.mark([Unit::ServerLimit(id.service.namespace.clone())]);
        let (backend, fault) = match result {
            Ok(Some(Ok(backend))) => match self.server_limit.cut(id, &backend) {
                Some(cut) => (Some(Arc::new(cut)), Some(over_limit(id))),
                None => (Some(Arc::new(backend)), None),
            },
            Ok(Some(Err(fault))) => (Some(Arc::default()), Some(Fault::Unusable(fault))),
            Ok(None) => (None, None),
            // A route must never name a backend that is missing.
            Err(Waiting) => {
                (Some(self.model().backends.get(id).cloned().unwrap_or_default()), None)
            }
        };
        self.output.set_backend(id, backend);
        if store(&mut self.resources.faults, id, fault) {
            self.scheduler.invalidate(&Input::BackendFault(id.plain()));
        }
    }

    fn report_ingress(&mut self, key: &QualifiedName) {
        let mut reader = Reader::new(&self.resources, &self.options);
        if let Some(ingress) = self.ingresses.ours(key) {
            ingress::backends::check(&mut reader, ingress);
        }
        let refusal =
            self.ingress(key).and_then(|ingress| self.ingresses.selection.refusal(ingress));
        reader.problems.extend(refusal);
        let problems = as_written(reader.problems, &self.options);
        self.scheduler.finished(&Unit::IngressReport(key.clone()), reader.reads, problems);
    }

    fn translate_defaults(&mut self) {
        let certificate = self.run(Unit::Defaults, |reader, _| {
            resources::check_default_backend(reader);
            resources::default_certificate(reader)
        });
        if let Ok(certificate) = certificate {
            self.output.set_certificate(&CertificateId::Default, Some(certificate));
        }
    }
}

/// Names each annotation with the prefix that its Ingress uses.
fn as_written(problems: Vec<Problem>, options: &Options) -> Vec<Problem> {
    let rename = |problem: Problem| Problem {
        field: options.annotation_prefix.as_written(problem.field),
        ..problem
    };
    problems.into_iter().map(rename).collect()
}

fn over_limit(id: &BackendId) -> Fault {
    Fault::OverLimit(format!(
        "only some endpoints of Service {} get requests, as its namespace has more servers than the \
         ConfigMap's max-servers-per-namespace allows; route to fewer ports, or have that limit raised",
        id.service
    ))
}
