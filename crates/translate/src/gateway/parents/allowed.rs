//! Which namespaces may attach routes to a listener, or ListenerSets to a Gateway.

use hawser_model::Name;

use crate::gateway::api;
use crate::gateway::references::Referrer;
use crate::label_selector::LabelSelector;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AllowedNamespaces {
    None,
    Only(Name),
    Selected(LabelSelector),
    All,
}

impl AllowedNamespaces {
    /// `own` is the namespace of the object that says this. What cannot be read allows nobody.
    pub fn new(written: &api::Namespaces, default: &str, own: &Name) -> Self {
        match written.from.as_deref().unwrap_or(default) {
            "All" => Self::All,
            "Same" => Self::Only(own.clone()),
            "Selector" => {
                written.selector.as_ref().and_then(selector).map_or(Self::None, Self::Selected)
            }
            _ => Self::None,
        }
    }

    pub fn admit(&self, referrer: &mut Referrer, namespace: &Name) -> bool {
        match self {
            Self::None => false,
            Self::Only(allowed) => allowed == namespace,
            Self::Selected(selector) => {
                referrer.objects.is_selected(referrer.reader, selector, namespace)
            }
            Self::All => true,
        }
    }
}

fn selector(written: &api::Selector) -> Option<LabelSelector> {
    let labels =
        written.match_labels.iter().map(|(key, value)| (key.as_str(), "In", vec![value.clone()]));
    let expressions = written.match_expressions.iter();
    let expressions =
        expressions.map(|it| (it.key.as_str(), it.operator.as_str(), it.values.clone()));
    LabelSelector::from_requirements(labels.chain(expressions))
}
