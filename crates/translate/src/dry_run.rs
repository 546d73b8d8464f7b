//! What an edit to one Ingress would do, worked out on a copy of the little that it can touch.
//! The webhook admits or refuses the edit by this.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hawser_model::{HostName, HostTable, Model, Route, Target};

use crate::change::Change;
use crate::engine::{Input, Lookup};
use crate::ingress::{Ingress, Ownership};
use crate::options::Options;
use crate::report::{Effect, Field, Kind, Problem, Reason};
use crate::resources::Secret;
use crate::translator::{Translator, Unit};

pub struct DryRun {
    translator: Translator,
    edited: Arc<Ingress>,
    /// The answers that the real translator has for the lookups of these Ingresses.
    answers: BTreeMap<Lookup, Change>,
}

#[derive(Debug, Default)]
pub struct Review {
    /// What the edit would newly stop serving.
    pub refusals: Vec<Problem>,
    /// The Ingress's other problems, old and new.
    pub warnings: Vec<Problem>,
}

impl Translator {
    /// Copies what the dry run needs. The caller translates the copy outside the sync loop.
    pub fn dry_run(&self, edited: Arc<Ingress>, before: Option<Arc<Ingress>>) -> Option<DryRun> {
        if !matches!(self.ingresses.selection.of(&edited), Ownership::Ours | Ownership::CatchAll) {
            return None;
        }
        let options = Options {
            config_map: None,
            tcp_config_map: None,
            udp_config_map: None,
            assume_references: true,
            hide_other_namespaces: true,
            ..self.options.clone()
        };
        let mut translator = Self::without_settings(options);
        translator.config = self.config.clone();
        translator.ingresses.selection = self.ingresses.selection.clone();
        translator.ingresses.plain_policy = self.ingresses.plain_policy.clone();

        let hosts = edited.hosts().chain(before.iter().flat_map(|before| before.hosts()));
        let members = hosts.flat_map(|host| self.ingresses.members(host));
        let keys = BTreeSet::from_iter(members.map(|member| &member.key).chain([&edited.key]));
        let answers = (keys.iter())
            .flat_map(|&key| self.scheduler.reads_of(&Unit::IngressPolicy(key.clone())))
            .filter_map(|input| self.existing_answer(input))
            .collect();
        let others = keys.into_iter().filter(|key| **key != edited.key);
        for ingress in others.filter_map(|key| self.ingress(key).cloned()).chain(before) {
            translator.set_ingress(&ingress.key, Some(ingress.clone()));
        }
        Some(DryRun { translator, edited, answers })
    }

    /// A Secret or ConfigMap that does not exist has no answer here, since it may be created next.
    fn existing_answer(&self, input: &Input) -> Option<(Lookup, Change)> {
        let Input::Lookup(lookup) = input else { return None };
        let change = match lookup {
            Lookup::Secret(key) => {
                let secret = self
                    .resources
                    .secrets
                    .get(key)
                    .filter(|secret| ***secret != Secret::missing())?;
                Change::Secret(key.clone(), secret.clone())
            }
            Lookup::ConfigMap(key) => {
                let found = self.resources.config_maps.get(key).filter(|found| found.is_ok())?;
                Change::ConfigMap(key.clone(), found.clone())
            }
            Lookup::Address(_) => return None,
        };
        Some((lookup.clone(), change))
    }
}

impl DryRun {
    /// `read` is asked for each Secret and ConfigMap that the edit newly names in its own
    /// namespace. One for which it returns `None` is assumed to be fine.
    pub fn review(mut self, mut read: impl FnMut(&Lookup) -> Option<Change>) -> Review {
        let key = self.edited.key.clone();
        let before = self.problems(|_| None);
        let (served, owners) = (self.translator.model().clone(), self.owners());
        self.translator.set_ingress(&key, Some(self.edited.clone()));
        let after = self.problems(|lookup| match lookup {
            Lookup::Secret(it) | Lookup::ConfigMap(it) if it.namespace == key.namespace => {
                read(lookup)
            }
            _ => None,
        });
        let mut review = Review { refusals: self.takeovers(&owners), warnings: Vec::new() };
        let is_closed = |problem: &Problem| problem.effect == Effect::Closed;
        let closes_more = after.iter().any(is_closed) && self.closes_what_served(&served);
        for problem in after {
            let subject = problem.subject.key_if(Kind::Ingress);
            // A rule that only moves within its Ingress keeps its message, and changes its field.
            let is_old = before.iter().any(|old| {
                old.subject.key_if(Kind::Ingress) == subject
                    && old.effect == problem.effect
                    && old.message == problem.message
            });
            let spreads = closes_more && is_closed(&problem);
            match (subject == Some(&key), problem.is_refusal()) {
                (true, true) if !is_old || spreads => review.refusals.push(problem),
                (true, _) => review.warnings.push(problem),
                (false, true) if !is_old => {
                    // The problem is another Ingress's, and its message may describe that one's
                    // Secrets.
                    let message = "another Ingress has one of these hosts and paths, or would stop being served by this edit; choose another host or path";
                    let refusal =
                        self.edited.subject.problem(problem.reason, Field::spec("rules"), message);
                    review.refusals.push(refusal.with_effect(Effect::NotServed));
                }
                (false, _) => {}
            }
        }
        review.refusals.dedup_by(|a, b| a.message == b.message);
        review
    }

    /// The oldest Ingress of each host that the edited one names.
    fn owners(&self) -> Vec<(HostName, Arc<Ingress>)> {
        let owner = |host: &HostName| {
            let members = self.translator.ingresses.members(host);
            let oldest = members.into_iter().find(|ingress| !ingress.annotations.is_canary());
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
                && !self.translator.config.cross_namespace_hosts
        };
        let refusal = |(host, _): &(HostName, _)| {
            let message = format!(
                "host {host} is taken, and this Ingress is old enough to displace its owner; add the rule in a new Ingress"
            );
            edited
                .subject
                .problem(Reason::Conflict, Field::spec("rules"), message)
                .with_effect(Effect::NotServed)
        };
        owners.iter().filter(is_taken).map(refusal).collect()
    }

    /// An Ingress that is closed already gains no problem by adding a path that was being served.
    fn closes_what_served(&self, served: &Model) -> bool {
        let winner = |model: &Model, host: &HostName, path: &str| -> Option<Route> {
            let candidates = model
                .hosts
                .get(&HostTable::Ingress.host(host.clone()))?
                .candidates(path.as_bytes())
                .ok()?;
            Some(candidates.first()?.route.clone())
        };
        self.edited.hosts().any(|host| {
            self.edited.paths(host).iter().map(|rule| rule.written.as_str()).any(|path| {
                winner(served, host, path).is_some_and(|it| it.backend().is_some())
                    && winner(self.translator.model(), host, path)
                        .is_some_and(|it| it.target == Target::Closed)
            })
        })
    }

    fn problems(&mut self, mut read: impl FnMut(&Lookup) -> Option<Change>) -> Vec<Problem> {
        let options = self.translator.options.clone();
        self.translator.settle(|lookup| {
            let known = self.answers.get(&lookup).cloned();
            known.or_else(|| read(&lookup)).unwrap_or_else(|| Change::assumed(lookup, &options))
        });
        self.translator.problems().into_iter().cloned().collect()
    }
}
