//! What an edit to one Ingress would do, worked out on a copy of the little that it can touch.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hawser_model::{HostName, Model, QualifiedName, Route, Target};

use super::Translator;
use crate::cluster::Input;
use crate::objects::{ConfigMap, Ingress, Secret};
use crate::units::Unit;
use crate::{Change, Lookup, Options, Problem, Reason};

pub struct Rehearsal {
    translator: Translator,
    edited: Arc<Ingress>,
    secrets: BTreeMap<QualifiedName, Box<Secret>>,
    config_maps: BTreeMap<QualifiedName, Result<ConfigMap, String>>,
}

#[derive(Debug, Default)]
pub struct Review {
    /// What the edit would newly stop serving.
    pub refusals: Vec<Problem>,
    /// Its other problems, old and new.
    pub warnings: Vec<Problem>,
}

impl Translator {
    /// Quick, so that the translating can be done elsewhere. `None` if the Ingress is not ours.
    pub fn rehearse(
        &self,
        edited: Arc<Ingress>,
        before: Option<Arc<Ingress>>,
    ) -> Option<Rehearsal> {
        if !self.is_ours(&edited) {
            return None;
        }
        let options = Options {
            config_map: None,
            tcp_config_map: None,
            assume_references: true,
            discreet: true,
            ..self.options.clone()
        };
        let mut translator = Self::new(options);
        translator.dirty.remove(&Unit::Settings);
        translator.classes = self.classes.clone();
        translator.cluster.globals = self.cluster.globals.clone();
        translator.cluster.plain_intent = self.cluster.plain_intent.clone();

        let hosts = edited.hosts().chain(before.iter().flat_map(|before| before.hosts()));
        let keys = BTreeSet::from_iter(
            hosts.flat_map(|host| self.cluster.members.get(host)).chain([&edited.key]),
        );
        let (mut secrets, mut config_maps) = (BTreeMap::new(), BTreeMap::new());
        for input in keys.iter().flat_map(|key| self.ledger.reads_of(&Unit::Intent((*key).clone())))
        {
            match input {
                Input::Lookup(Lookup::Secret(key)) => secrets
                    .extend(self.cluster.secrets.get(key).map(|it| (key.clone(), it.clone()))),
                Input::Lookup(Lookup::ConfigMap(key)) => config_maps
                    .extend(self.cluster.config_maps.get(key).map(|it| (key.clone(), it.clone()))),
                _ => {}
            }
        }
        // What does not exist may be created next.
        secrets.retain(|_, secret| **secret != Secret::missing());
        config_maps.retain(|_, config_map| config_map.is_ok());
        let others = keys
            .into_iter()
            .filter(|key| **key != edited.key)
            .filter_map(|key| self.cluster.ingresses.get(key));
        for ingress in others.cloned().chain(before) {
            translator.apply(Change::Ingress(ingress.key.clone(), Some(ingress)));
        }
        Some(Rehearsal { translator, edited, secrets, config_maps })
    }
}

impl Rehearsal {
    /// `read` is asked for what the edit newly names in its own namespace. `None` is taken on trust.
    pub fn review(mut self, mut read: impl FnMut(&Lookup) -> Option<Change>) -> Review {
        let key = self.edited.key.clone();
        let before = self.problems(|_| None);
        let (served, owners) = (self.translator.model.clone(), self.owners());
        self.translator.apply(Change::Ingress(key.clone(), Some(self.edited.clone())));
        let after = self.problems(|lookup| match lookup {
            Lookup::Secret(it) | Lookup::ConfigMap(it) if it.namespace == key.namespace => {
                read(lookup)
            }
            _ => None,
        });
        let mut review = Review { refusals: self.takeovers(&owners), warnings: Vec::new() };
        let is_closed = |it: &Problem| it.reason == Reason::RouteClosed;
        let closes_more = after.iter().any(is_closed) && self.closes_what_served(&served);
        for problem in after {
            let subject = problem.subject.object().map(|(_, key, _)| key);
            // A rule that only moves within its Ingress keeps its message, and changes its field.
            let is_old = before.iter().any(|old| {
                old.subject.object().map(|it| it.1) == subject && old.message == problem.message
            });
            let spreads = closes_more && is_closed(&problem);
            match (subject == Some(&key), problem.is_refusal()) {
                (true, true) if !is_old || spreads => review.refusals.push(problem),
                (true, _) => review.warnings.push(problem),
                (false, true) if !is_old => {
                    // The message is another's, and may describe its Secrets.
                    let message = "another Ingress has one of these hosts and paths, or would stop being served by this edit; choose another host or path";
                    review.refusals.push(self.edited.subject.problem(
                        problem.reason,
                        "spec.rules",
                        message,
                    ));
                }
                (false, _) => {}
            }
        }
        review.refusals.dedup_by(|a, b| a.message == b.message);
        review
    }

    /// The oldest Ingress of each host that the edited one names.
    fn owners(&self) -> Vec<(HostName, Arc<Ingress>)> {
        let cluster = &self.translator.cluster;
        let owner = |host: &HostName| {
            let members = cluster.members.get(host).filter_map(|key| cluster.ingresses.get(key));
            let oldest =
                members.filter(|it| !it.annotations.is_canary()).min_by_key(|it| it.seniority());
            Some((host.clone(), oldest?.clone()))
        };
        self.edited.hosts().filter(|host| !host.is_catch_all()).filter_map(owner).collect()
    }

    /// Age decides who owns a host, so an old Ingress could take one by adding a rule for it.
    fn takeovers(&self, owners: &[(HostName, Arc<Ingress>)]) -> Vec<Problem> {
        let edited = &self.edited;
        let is_taken = |(_, owner): &&(HostName, Arc<Ingress>)| {
            owner.key.namespace != edited.key.namespace
                && edited.created < owner.created
                && !edited.annotations.is_canary()
                && !self.translator.cluster.globals.guests_count
        };
        let refusal = |(host, _): &(HostName, _)| {
            let message = format!(
                "host {host} is taken, and this Ingress is old enough to displace its owner; add the rule in a new Ingress"
            );
            edited.subject.problem(Reason::Conflict, "spec.rules", message)
        };
        owners.iter().filter(is_taken).map(refusal).collect()
    }

    /// An Ingress that is closed already gains no problem by adding a path that was being served.
    fn closes_what_served(&self, served: &Model) -> bool {
        let winner = |model: &Model, host: &HostName, path: &str| -> Option<Route> {
            let candidates = model.hosts.get(host)?.candidates(path.as_bytes()).ok()?;
            Some(candidates.first()?.route.clone())
        };
        self.edited.hosts().any(|host| {
            self.edited.paths(host).iter().map(|rule| rule.written.as_str()).any(|path| {
                winner(served, host, path).is_some_and(|it| it.backend().is_some())
                    && winner(&self.translator.model, host, path)
                        .is_some_and(|it| it.target == Target::Closed)
            })
        })
    }

    fn problems(&mut self, mut read: impl FnMut(&Lookup) -> Option<Change>) -> Vec<Problem> {
        let options = self.translator.options.clone();
        self.translator.settle(|lookup| {
            let known = match &lookup {
                Lookup::Secret(key) => {
                    self.secrets.get(key).map(|it| Change::Secret(key.clone(), it.clone()))
                }
                Lookup::ConfigMap(key) => {
                    self.config_maps.get(key).map(|it| Change::ConfigMap(key.clone(), it.clone()))
                }
                Lookup::Address(_) => None,
            };
            known
                .or_else(|| read(&lookup))
                .unwrap_or_else(|| Translator::assumption(&options, lookup))
        });
        self.translator.problems().into_iter().cloned().collect()
    }
}
