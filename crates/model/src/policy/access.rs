use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;

/// Which client addresses may pass. The smallest network that holds an address decides.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access(BTreeMap<IpNet, Verdict>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    Allow,
    Deny,
}

impl Access {
    /// From rules of which the first that matches decides.
    pub fn first_match(rules: impl IntoIterator<Item = (IpNet, Verdict)>) -> Self {
        let mut access = Self::default();
        for (network, verdict) in rules {
            if access.decide(network.trunc()).is_none() {
                access.0.insert(network.trunc(), verdict);
            }
        }
        access
    }

    pub fn everyone() -> [IpNet; 2] {
        [IpNet::V4(Default::default()), IpNet::V6(Default::default())]
    }

    /// `None` when no rule names it, which lets it pass.
    pub fn verdict(&self, client: IpAddr) -> Option<Verdict> {
        self.decide(client.to_canonical().into())
    }

    pub fn rules(&self) -> impl Iterator<Item = (IpNet, Verdict)> {
        self.0.iter().map(|(network, verdict)| (*network, *verdict))
    }

    fn decide(&self, network: IpNet) -> Option<Verdict> {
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
                    (network, if random.bool() { Verdict::Allow } else { Verdict::Deny })
                })
                .collect();
            let access = Access::first_match(rules.clone());
            for _ in 0..50 {
                let client = address(&mut random);
                let first = rules.iter().find(|(network, _)| network.contains(&client));
                assert_eq!(access.verdict(client), first.map(|rule| rule.1), "seed {seed}");
            }
        }
    }
}
