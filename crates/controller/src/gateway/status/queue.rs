//! The order in which objects get their status: kinds take turns, and within each, namespaces do.
//!
//! So a Gateway does not wait behind a thousand routes, nor one tenant's route behind another's.

use std::collections::{HashMap, VecDeque};

use hawser_model::Name;
use hawser_translate::Kind;
use hawser_translate::gateway::ObjectId;

#[derive(Default)]
pub struct Queue {
    /// Only kinds with a waiting object are here.
    kinds: VecDeque<(Kind, Namespaces)>,
}

#[derive(Default)]
struct Namespaces {
    turns: VecDeque<Option<Name>>,
    waiting: HashMap<Option<Name>, VecDeque<Name>>,
}

impl Queue {
    pub fn push(&mut self, ObjectId { kind, namespace, name }: ObjectId) {
        match self.kinds.iter_mut().find(|(found, _)| *found == kind) {
            Some((_, namespaces)) => namespaces.push(namespace, name),
            None => {
                let mut namespaces = Namespaces::default();
                namespaces.push(namespace, name);
                self.kinds.push_back((kind, namespaces));
            }
        }
    }

    pub fn pop(&mut self) -> Option<ObjectId> {
        let (kind, mut namespaces) = self.kinds.pop_front()?;
        let (namespace, name) = namespaces.pop()?;
        if !namespaces.turns.is_empty() {
            self.kinds.push_back((kind, namespaces));
        }
        Some(ObjectId { kind, namespace, name })
    }
}

impl Namespaces {
    fn push(&mut self, namespace: Option<Name>, name: Name) {
        let names = self.waiting.entry(namespace.clone()).or_default();
        if names.is_empty() {
            self.turns.push_back(namespace);
        }
        names.push_back(name);
    }

    fn pop(&mut self) -> Option<(Option<Name>, Name)> {
        let namespace = self.turns.pop_front()?;
        let names = self.waiting.get_mut(&namespace)?;
        let name = names.pop_front()?;
        if names.is_empty() {
            self.waiting.remove(&namespace);
        } else {
            self.turns.push_back(namespace.clone());
        }
        Some((namespace, name))
    }
}

#[test]
fn a_gateway_and_another_namespace_do_not_wait_behind_many_routes() {
    let mut queue = Queue::default();
    let id = |kind, key: &str| ObjectId::new(kind, &key.parse().unwrap());
    for number in 0..4 {
        queue.push(id(Kind::HttpRoute, &format!("big/{number}")));
    }
    queue.push(id(Kind::HttpRoute, "small/route"));
    queue.push(id(Kind::Gateway, "big/gateway"));
    let order = Vec::from_iter(std::iter::from_fn(|| queue.pop()).map(|id| id.name.to_string()));
    assert_eq!(order, ["0", "gateway", "route", "1", "2", "3"]);
}
