//! Which Ingresses are served: those of our classes that no flag keeps out.

use std::collections::BTreeSet;

use hawser_model::Name;

use super::class::{Classes, Ownership};
use super::object::Ingress;
use crate::options::Options;
use crate::report::{Field, Problem, Reason};

#[derive(Clone, Debug)]
pub struct Selection {
    pub classes: Classes,
    /// The namespaces that match `--watch-namespace-selector`. `None` if there is no selector.
    namespaces: Option<BTreeSet<Name>>,
    disable_catch_all: bool,
}

impl Selection {
    pub fn new(options: &Options) -> Self {
        Self {
            classes: Classes::new(options.classes.clone()),
            namespaces: (!options.namespace_selector.is_empty()).then(BTreeSet::new),
            disable_catch_all: options.disable_catch_all,
        }
    }

    /// Returns whether anything changed.
    pub fn set_namespace(&mut self, name: &Name, is_selected: bool) -> bool {
        self.namespaces.as_mut().is_some_and(|selected| match is_selected {
            true => selected.insert(name.clone()),
            false => selected.remove(name),
        })
    }

    pub fn of(&self, ingress: &Ingress) -> Ownership {
        self.ownership(&ingress.key.namespace, ingress.class(), ingress.default_backend.is_some())
    }

    pub fn ownership(
        &self,
        namespace: &Name,
        class: Option<&str>,
        has_default_backend: bool,
    ) -> Ownership {
        if self.namespaces.as_ref().is_some_and(|selected| !selected.contains(namespace)) {
            return Ownership::Unwatched;
        }
        match self.classes.ownership(class) {
            // This is ingress-nginx's rule, under which a rule without a host is still served.
            Ownership::Ours if self.disable_catch_all && has_default_backend => Ownership::CatchAll,
            by_class => by_class,
        }
    }

    /// What to tell the owner of an Ingress that has our class and is kept out all the same.
    pub fn refusal(&self, ingress: &Ingress) -> Option<Problem> {
        let message = "the controller runs with --disable-catch-all, so nothing of an Ingress with a \
                       default backend is served; replace it with a rule for the path / of each host";
        (self.of(ingress) == Ownership::CatchAll).then(|| {
            ingress.subject.problem(Reason::InvalidRule, Field::spec("defaultBackend"), message)
        })
    }
}
