//! Keeps the model equal to the cluster while doing only the work that a change calls for.

mod intake;
mod ledger;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use hawser_model::{Backend, BackendId, CertificateId, HostName, Model, Touched};

use crate::cluster::{Cluster, Input, Reader, Waiting};
use crate::index::Index;
use crate::units::{self, Unit};
use crate::{Classes, Lookup, Options, Ownership, Problem};
use ledger::Ledger;

pub struct Translator {
    options: Options,
    classes: Classes,
    cluster: Cluster,
    model: Model,
    ledger: Ledger,
    backend_users: Index<BackendId, HostName>,
    certificate_users: Index<CertificateId, HostName>,
    dirty: BTreeSet<Unit>,
    waiting: BTreeSet<Unit>,
    touched: Touched,
}

/// How things differ from the last translation.
#[derive(Debug, Default)]
pub struct Translation {
    pub touched: Touched,
    pub raised: Vec<Problem>,
    pub resolved: Vec<Problem>,
    /// Answer each with a [`crate::Change`], and again whenever the answer changes.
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
            dirty: [Unit::Host(HostName::catch_all()), Unit::CommandLine].into(),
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

    /// False while a part of the model waits for a lookup's first answer.
    pub fn is_complete(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn has_work(&self) -> bool {
        !self.dirty.is_empty()
    }

    pub fn translate(&mut self) -> Translation {
        while let Some(unit) = self.dirty.pop_first() {
            match &unit {
                Unit::Host(name) => self.host(name),
                Unit::Backend(id) => self.backend(id),
                Unit::Report(key) => {
                    let ingress = self.cluster.ingresses.get(key);
                    let ours = ingress.filter(|ingress| {
                        self.classes.ownership(ingress.class.as_deref()) == Ownership::Ours
                    });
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
        let translation =
            Translation { touched: mem::take(&mut self.touched), ..self.ledger.settle() };
        for lookup in &translation.released {
            match lookup {
                Lookup::Secret(key) => drop(self.cluster.secrets.remove(key)),
                Lookup::Address(name) => drop(self.cluster.addresses.remove(name)),
            }
        }
        translation
    }

    fn run<T>(
        &mut self,
        unit: Unit,
        work: impl FnOnce(&mut Reader) -> Result<T, Waiting>,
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
        let used = self.backend_users.contains(id);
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
            self.invalidate(&Input::Fault(id.clone()));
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
