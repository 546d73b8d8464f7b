//! Which classes are ours.

use std::collections::BTreeMap;

use k8s_openapi::api::networking::v1 as api;

use crate::options::ClassRules;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IngressClass {
    pub controller: String,
    pub is_default: bool,
}

impl From<&api::IngressClass> for IngressClass {
    fn from(class: &api::IngressClass) -> Self {
        let marker = (class.metadata.annotations.as_ref())
            .and_then(|all| all.get("ingressclass.kubernetes.io/is-default-class"));
        let controller = class.spec.as_ref().and_then(|spec| spec.controller.clone());
        Self {
            controller: controller.unwrap_or_default(),
            is_default: marker.is_some_and(|value| value == "true"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    Ours,
    /// An IngressClass gives it to another controller.
    Theirs,
    /// No IngressClass claims it.
    Unclaimed,
    /// Its namespace does not match `--watch-namespace-selector`.
    Unwatched,
    /// It has our class, and `--disable-catch-all` keeps it out.
    CatchAll,
}

#[derive(Clone, Debug)]
pub struct Classes {
    rules: ClassRules,
    objects: BTreeMap<String, IngressClass>,
}

impl Classes {
    pub fn new(rules: ClassRules) -> Self {
        Self { rules, objects: BTreeMap::new() }
    }

    /// Returns whether anything changed.
    pub fn set(&mut self, name: String, class: Option<IngressClass>) -> bool {
        let before = match class.clone() {
            Some(class) => self.objects.insert(name, class),
            None => self.objects.remove(&name),
        };
        before != class
    }

    pub fn ownership(&self, class: Option<&str>) -> Ownership {
        let defaults = || self.objects.iter().filter(|(_, class)| class.is_default);
        let (ours, claimed) = match class {
            Some(name) => (self.is_ours(name), self.objects.contains_key(name)),
            None => (
                self.rules.take_classless || defaults().any(|(name, _)| self.is_ours(name)),
                defaults().next().is_some(),
            ),
        };
        match (ours, claimed) {
            (true, _) => Ownership::Ours,
            (false, true) => Ownership::Theirs,
            (false, false) => Ownership::Unclaimed,
        }
    }

    fn is_ours(&self, name: &str) -> bool {
        self.rules.names.iter().any(|ours| ours == name)
            || self.objects.get(name).is_some_and(|class| class.controller == self.rules.controller)
    }
}

#[cfg(test)]
mod tests {
    use super::Ownership::*;
    use super::*;

    #[test]
    fn an_ingress_is_ours_by_name_by_controller_or_by_default() {
        let cases = [
            (Some("hawser"), false, None, Ours),
            (Some("hawser"), false, Some(("hawser", "other", false)), Ours),
            (Some("edge"), false, Some(("edge", "us", false)), Ours),
            (Some("edge"), true, Some(("edge", "other", false)), Theirs),
            (Some("edge"), true, None, Unclaimed),
            (None, false, Some(("edge", "us", false)), Unclaimed),
            (None, false, Some(("edge", "us", true)), Ours),
            (None, false, Some(("edge", "other", true)), Theirs),
            (None, true, None, Ours),
        ];
        for case @ (class, take_classless, object, expected) in cases {
            let rules = ClassRules {
                names: vec!["hawser".into()],
                controller: "us".into(),
                take_classless,
            };
            let mut classes = Classes::new(rules);
            if let Some((name, controller, is_default)) = object {
                classes.set(
                    name.into(),
                    Some(IngressClass { controller: controller.into(), is_default }),
                );
            }
            assert_eq!(classes.ownership(class), expected, "{case:?}");
        }
    }
}
