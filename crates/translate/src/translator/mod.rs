//! Keeps the model equal to the cluster while doing only the work that a change calls for.

mod intake;
mod ledger;
mod rehearsal;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use hawser_model::{Backend, BackendId, CertificateId, HostName, Model, QualifiedName, Touched};

use crate::cluster::{Cluster, Input, Reader, Waiting};
use crate::index::Index;
use crate::objects::{ConfigMap, Ingress, Secret};
use crate::table::Entry;
use crate::units::{self, Unit};
use crate::{Change, Classes, Lookup, Options, Problem, globals, intent};
use ledger::Ledger;
pub use rehearsal::{Rehearsal, Review};

pub struct Translator {
    options: Options,
    classes: Classes,
    cluster: Cluster,
    model: Model,
    ledger: Ledger,
    backend_users: Index<BackendId, HostName>,
    certificate_users: Index<CertificateId, HostName>,
    dirty: BTreeSet<Unit>,
    /// Those whose hosts are all in `dirty` already.
    marked_wildcards: BTreeSet<HostName>,
    waiting: BTreeSet<Unit>,
    touched: Touched,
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
        Self {
            classes: Classes::new(options.classes.clone()),
            options,
            cluster: Cluster::default(),
            model: Model::default(),
            ledger: Ledger::default(),
            backend_users: Index::default(),
            certificate_users: Index::default(),
            dirty: [
                Unit::Settings,
                Unit::Host(HostName::catch_all()),
                Unit::Tcp,
                Unit::CommandLine,
            ]
            .into(),
            marked_wildcards: BTreeSet::new(),
            waiting: BTreeSet::new(),
            touched: Touched::default(),
        }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn problems(&self) -> BTreeSet<&Problem> {
        self.ledger.problems().collect()
    }

    pub fn ingress(&self, key: &QualifiedName) -> Option<&Arc<Ingress>> {
        self.cluster.ingresses.get(key)
    }

    pub fn differing_settings(&self) -> impl Iterator<Item = &'static Entry> {
        let values = &self.cluster.globals.values.0;
        globals::keys()
            .filter(|entry| values.get(entry.name).is_some_and(|raw| entry.differs_with(raw)))
    }

    pub fn ingresses(&self) -> impl Iterator<Item = &Arc<Ingress>> {
        self.cluster.ingresses.values().filter(|ingress| self.is_ours(ingress))
    }

    /// False while a part of the model waits for a lookup's first answer, or the settings lack
    /// some protection that they ask for.
    pub fn is_complete(&self) -> bool {
        self.waiting.is_empty() && self.cluster.globals.is_safe
    }

    pub fn has_work(&self) -> bool {
        !self.dirty.is_empty()
    }

    pub fn translate(&mut self) -> Translation {
        self.marked_wildcards.clear();
        while let Some(unit) = self.dirty.pop_first() {
            match &unit {
                Unit::Settings => self.settings(),
                // All the rest would only be done again.
                _ if self.cluster.plain_intent.is_none() => {
                    self.dirty.insert(unit);
                    break;
                }
                Unit::Intent(key) => self.intent(key),
                Unit::Tcp => self.tcp(),
                Unit::Host(name) => self.host(name),
                Unit::Backend(id) => self.backend(id),
                Unit::Report(key) => {
                    let ingress = self.cluster.ingresses.get(key);
                    let ours = ingress.filter(|ingress| self.is_ours(ingress));
                    let mut reader = Reader::new(&self.cluster, &self.options);
                    if let Some(ingress) = ours {
                        units::report::ingress(&mut reader, ingress);
                    }
                    self.ledger.replace(&unit, reader.reads, reader.problems);
                }
                Unit::CommandLine => {
                    let certificate = self.run(unit, |reader| {
                        units::report::command_line(reader);
                        units::certificate::default(reader)
                    });
                    if let Ok(certificate) = certificate {
                        let id = CertificateId::Default;
                        put(
                            &mut self.model.certificates,
                            &mut self.touched.certificates,
                            &id,
                            Some(certificate),
                        );
                    }
                }
            }
        }
        self.marked_wildcards.clear();
        let translation =
            Translation { touched: mem::take(&mut self.touched), ..self.ledger.settle() };
        for lookup in &translation.released {
            match lookup {
                Lookup::Secret(key) => drop(self.cluster.secrets.remove(key)),
                Lookup::ConfigMap(key) => drop(self.cluster.config_maps.remove(key)),
                Lookup::Address(name) => drop(self.cluster.addresses.remove(name)),
            }
        }
        translation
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

    /// For a lookup that nothing can answer, the answer that causes no problem.
    pub fn assumption(options: &Options, lookup: Lookup) -> Change {
        match lookup {
            Lookup::Secret(key) => {
                Change::Secret(key, Box::new(Secret::assumed(&options.self_signed)))
            }
            Lookup::ConfigMap(key) => {
                Change::ConfigMap(key.clone(), Ok(ConfigMap::new(key, &Default::default())))
            }
            Lookup::Address(name) => Change::Address(name, Ok(Vec::new())),
        }
    }

    fn run<T>(
        &mut self,
        unit: Unit,
        work: impl for<'a> FnOnce(&mut Reader<'a>) -> Result<T, Waiting>,
    ) -> Result<T, Waiting> {
        let mut reader = Reader::new(&self.cluster, &self.options);
        let result = work(&mut reader);
        if result.is_ok() {
            self.ledger.replace(&unit, reader.reads, reader.problems);
            self.waiting.remove(&unit);
        } else {
            self.ledger.add_reads(&unit, reader.reads);
            self.waiting.insert(unit);
        }
        result
    }

    fn settings(&mut self) {
        let is_first = self.cluster.plain_intent.is_none();
        let translated = self.run(Unit::Settings, |reader| {
            globals::translate(reader, Some(reader.globals()).filter(|_| !is_first))
        });
        let Some(globals) =
            translated.ok().filter(|globals| is_first || *globals != self.cluster.globals)
        else {
            return;
        };
        self.touched.globals |= self.model.settings != globals.settings;
        self.model.settings = globals.settings.clone();
        self.cluster.globals = globals;
        self.cluster.plain_intent =
            intent::translate(&mut Reader::new(&self.cluster, &self.options), None).ok();
        self.dirty.extend(self.cluster.intents.keys().cloned().map(Unit::Intent));
        let named = self.cluster.members.keys().chain(self.cluster.claimants.keys());
        self.dirty.extend(named.cloned().chain([HostName::catch_all()]).map(Unit::Host));
    }

    fn intent(&mut self, key: &QualifiedName) {
        let ingress = self
            .cluster
            .ingresses
            .get(key)
            .filter(|it| self.is_ours(it) && !it.annotations.is_empty())
            .cloned();
        let translated = self.run(Unit::Intent(key.clone()), |reader| {
            let stored = ingress.as_ref().and_then(|_| reader.ingress(key));
            stored.map(|ingress| intent::translate(reader, Some(ingress))).transpose()
        });
        // While it waits it has none, and its hosts keep their last state.
        if store(&mut self.cluster.intents, key, translated.ok().flatten()) {
            ingress.iter().for_each(|ingress| self.mark_hosts_of(ingress));
        }
    }

    fn tcp(&mut self) {
        let Some(services) =
            self.run(Unit::Tcp, globals::tcp::translate).ok().filter(|it| *it != self.model.tcp)
        else {
            return;
        };
        let before = mem::replace(&mut self.model.tcp, services);
        self.dirty.extend(
            before
                .values()
                .chain(self.model.tcp.values())
                .map(|it| Unit::Backend(it.backend.clone())),
        );
        self.touched.globals = true;
    }

    fn host(&mut self, name: &HostName) {
        let Ok(translated) =
            self.run(Unit::Host(name.clone()), |reader| units::host::translate(reader, name))
        else {
            return;
        };
        let (host, content) =
            translated.map_or((None, None), |new| (Some(Arc::new(new.host)), new.certificate));
        let before = self.model.hosts.get(name).cloned();

        let had: BTreeSet<_> = before.iter().flat_map(|host| host.backends()).collect();
        let has: BTreeSet<_> = host.iter().flat_map(|host| host.backends()).collect();
        for &id in had.symmetric_difference(&has) {
            if has.contains(id) {
                self.backend_users.insert(id, name);
            } else {
                self.backend_users.remove(id, name);
            }
            self.dirty.insert(Unit::Backend(id.clone()));
        }

        let (certificates, touched) =
            (&mut self.model.certificates, &mut self.touched.certificates);
        let old_id = before.as_ref().and_then(|host| host.certificate.as_ref());
        if let Some(id) = old_id {
            self.certificate_users.remove(id, name);
        }
        if let Some(id) = host.as_ref().and_then(|host| host.certificate.as_ref())
            && content.is_some()
        {
            self.certificate_users.insert(id, name);
            put(certificates, touched, id, content);
        }
        if let Some(id @ CertificateId::Named(_)) = old_id
            && !self.certificate_users.contains(id)
        {
            put(certificates, touched, id, None);
        }
        put(&mut self.model.hosts, &mut self.touched.hosts, name, host);
    }

    fn backend(&mut self, id: &BackendId) {
        let used = self.backend_users.contains(id)
            || self.model.tcp.values().any(|service| service.backend == *id);
        let result = self.run(Unit::Backend(id.clone()), |reader| {
            used.then(|| units::backend::translate(reader, id)).transpose()
        });
        let (backend, fault) = match result {
            Ok(Some(Ok(backend))) => (Some(Arc::new(backend)), None),
            Ok(Some(Err(fault))) => (Some(Arc::default()), Some(fault)),
            Ok(None) => (None, None),
            // A route must never name a backend that is missing.
            Err(Waiting) => (
                Some(self.model.backends.get(id).cloned().unwrap_or_else(Arc::<Backend>::default)),
                None,
            ),
        };
        put(&mut self.model.backends, &mut self.touched.backends, id, backend);
        if store(&mut self.cluster.faults, id, fault) {
            self.invalidate(&Input::Fault(id.plain()));
        }
    }

    fn invalidate(&mut self, input: &Input) {
        self.dirty.extend(self.ledger.readers(input).cloned());
    }
}

/// Returns whether that changed anything.
fn store<K: Ord + Clone, V: PartialEq>(
    map: &mut BTreeMap<K, V>,
    key: &K,
    value: Option<V>,
) -> bool {
    if map.get(key) == value.as_ref() {
        return false;
    }
    match value {
        Some(value) => map.insert(key.clone(), value),
        None => map.remove(key),
    };
    true
}

fn put<K: Ord + Clone, V: PartialEq>(
    map: &mut BTreeMap<K, V>,
    touched: &mut BTreeSet<K>,
    key: &K,
    value: Option<V>,
) {
    if store(map, key, value) {
        touched.insert(key.clone());
    }
}
