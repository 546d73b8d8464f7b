use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;

/// Which client addresses may pass. The smallest network that holds an address decides.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access(BTreeMap<IpNet, AccessRule>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessRule {
    Allow,
    Deny,
}

impl Access {
    /// Builds the same decisions as a list in which the first rule that matches decides, as in
    /// nginx.
    pub fn first_match(rules: impl IntoIterator<Item = (IpNet, AccessRule)>) -> Self {
        let mut access = Self::default();
        for (network, rule) in rules {
            if access.decide(network.trunc()).is_none() {
                access.0.insert(network.trunc(), rule);
            }
        }
        access
    }

    /// Denies whoever any of them denies.
    pub fn all_of(all: &[&Self]) -> Self {
        let strictest = |network: &IpNet| {
            let is_denied = all.iter().any(|it| it.decide(*network) == Some(AccessRule::Deny));
            (*network, if is_denied { AccessRule::Deny } else { AccessRule::Allow })
        };
        Self(all.iter().flat_map(|it| it.0.keys()).map(strictest).collect())
    }

    pub fn everyone() -> [IpNet; 2] {
        [IpNet::V4(Default::default()), IpNet::V6(Default::default())]
    }

    /// Returns `None` when no rule covers the client, which lets it pass.
    pub fn rule_for(&self, client: IpAddr) -> Option<AccessRule> {
        self.decide(client.to_canonical().into())
    }

    /// The rule that holds whatever the client's address is, if there is one.
    pub fn rule_for_anyone(&self) -> Option<AccessRule> {
        let [v4, v6] = Self::everyone().map(|all| self.decide(all));
        v4.filter(|rule| v6.is_some() && self.0.values().all(|other| other == rule))
    }

    pub fn rules(&self) -> impl Iterator<Item = (IpNet, AccessRule)> {
        self.0.iter().map(|(network, rule)| (*network, *rule))
    }

    fn decide(&self, network: IpNet) -> Option<AccessRule> {
        std::iter::successors(Some(network), IpNet::supernet)
            .find_map(|it| self.0.get(&it).copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smallest_network_decides_as_the_first_rule_would_have() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let address = |random: &mut fastrand::Rng| IpAddr::from([10, random.u8(..), 0, 0]);
            let rules: Vec<_> = (0..8)
                .map(|_| {
                    let network = IpNet::new(address(&mut random), random.u8(8..13)).unwrap();
                    (network, if random.bool() { AccessRule::Allow } else { AccessRule::Deny })
                })
                .collect();
            let access = Access::first_match(rules.clone());
            for _ in 0..50 {
                let client = address(&mut random);
                let first = rules.iter().find(|(network, _)| network.contains(&client));
                assert_eq!(access.rule_for(client), first.map(|rule| rule.1), "seed {seed}");
            }
        }
    }
}
