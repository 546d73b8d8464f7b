//! What an edit to one Ingress would do, worked out on a copy of the little that it can touch.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hawser_model::QualifiedName;

use super::Translator;
use crate::cluster::Input;
use crate::objects::{ConfigMap, Ingress, Secret};
use crate::units::Unit;
use crate::{Change, Lookup, Options, Problem};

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
}

impl Rehearsal {
    pub fn review(mut self) -> Review {
        let key = self.edited.key.clone();
        let before = self.problems();
        self.translator.apply(Change::Ingress(key.clone(), Some(self.edited.clone())));
        let mut review = Review::default();
        for mut problem in self.problems() {
            let subject = problem.subject.object().map(|(_, key, _)| key.clone());
            // A rule that only moves within its Ingress keeps its message, and changes its field.
            let same = |old: &Problem| {
                old.subject.object().map(|it| it.1) == subject.as_ref()
                    && old.message == problem.message
            };
            let is_new_refusal = problem.is_refusal() && !before.iter().any(same);
            match (subject.as_ref() == Some(&key), is_new_refusal) {
                (true, true) => review.refusals.push(problem),
                (true, false) => review.warnings.push(problem),
                (false, true) => {
                    // The message is another's, and may describe its Secrets.
                    problem.message = "another Ingress has one of these hosts and paths, or would stop being served by this edit; choose another host or path".to_owned();
                    review.refusals.push(Problem {
                        subject: self.edited.subject.clone(),
                        field: "spec.rules".to_owned(),
                        ..problem
                    });
                }
                (false, false) => {}
            }
        }
        review.refusals.dedup_by(|a, b| a.message == b.message);
        review
    }

    fn problems(&mut self) -> Vec<Problem> {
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
            known.unwrap_or_else(|| Translator::assumption(&options, lookup))
        });
        self.translator.problems().into_iter().cloned().collect()
    }
}
