//! When a canary takes a request from its main route.

use hawser_model::Shared;
use hawser_model::script::{Edit, Step, StepGroup, Test, Text, Variable};
use hawser_nginx::catalogue::annotations::*;

use super::builder::Builder;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CanaryRule {
    pub steps: StepGroup,
    pub per_million: u32,
    /// Whether the main route's affinity cookie also keeps a client with the canary.
    pub is_sticky: bool,
}

impl Builder<'_, '_> {
    pub(super) fn canary(&self) -> CanaryRule {
        let equals = |subject: &Variable, value: &str, chosen| {
            Step::when(subject.clone(), Test::Equals(Text::literal(value)), Edit::Canary(chosen))
        };
        let by_word = |subject: Variable| {
            vec![equals(&subject, "always", true), equals(&subject, "never", false)]
        };
        let header = self.get(CANARY_BY_HEADER).map(|name| {
            Variable::Header(name.as_str().to_ascii_lowercase().replace('_', "-").into())
        });
        let mut steps =
            match (header, self.get(CANARY_BY_HEADER_VALUE), self.get(CANARY_BY_HEADER_PATTERN)) {
                (None, _, _) => Vec::new(),
                (Some(header), Some(value), _) => vec![equals(&header, value.as_str(), true)],
                (Some(header), _, Some(pattern)) => {
                    vec![Step::when(header, Test::Matches(pattern), Edit::Canary(true))]
                }
                (Some(header), None, None) => by_word(header),
            };
        steps.extend(
            self.get(CANARY_BY_COOKIE)
                .into_iter()
                .flat_map(|name| by_word(Variable::Cookie(name.as_str().into()))),
        );
        steps.extend(self.hash_step(self.hashing()));
        // ingress-nginx takes any total below 100 for 100.
        let total = u64::from(self.get(CANARY_WEIGHT_TOTAL).unwrap_or_default().max(100));
        let weight = u64::from(self.get(CANARY_WEIGHT).unwrap_or_default()).min(total);
        CanaryRule {
            steps: Shared::new(steps),
            per_million: (weight * 1_000_000).div_ceil(total) as u32,
            is_sticky: self.is(AFFINITY_CANARY_BEHAVIOR),
        }
    }
}
