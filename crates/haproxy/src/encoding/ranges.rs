//! Source ranges, as entries of one map whose longest matching key decides.

use std::collections::BTreeMap;
use std::net::IpAddr;

use hawser_model::Shared;
use hawser_model::policy::{Access, AccessRule};

use super::entry::Entry;

pub const MAP: &str = "maps/ranges.map";

/// Each key is the digest, the number of digits in an address of that family, `:`, and the
/// hexadecimal digits that the network's addresses start with. A network whose length is no
/// multiple of four bits needs two, four or eight keys.
pub fn entries(access: &Shared<Access>) -> Vec<Entry> {
    let mut rules = Vec::from_iter(access.rules());
    // Two networks can expand to the same hexadecimal prefix. The more specific one is inserted
    // last, so that it wins.
    rules.sort_by_key(|(network, _)| network.prefix_len());
    let mut verdicts = BTreeMap::new();
    for (network, verdict) in rules {
        let (first, all_digits) = match network.network() {
            IpAddr::V4(ip) => (u128::from(ip.to_bits()), 8),
            IpAddr::V6(ip) => (ip.to_bits(), 32),
        };
        let digits = u32::from(network.prefix_len()).div_ceil(4);
        let first = first.checked_shr(4 * (all_digits - digits)).unwrap_or_default();
        for offset in 0..1 << (4 * digits - u32::from(network.prefix_len())) {
            let run = if digits == 0 {
                String::new()
            } else {
                format!("{:01$X}", first + offset, digits as usize)
            };
            verdicts.insert(format!("{}{all_digits}:{run}", access.digest()), verdict);
        }
    }
    let entry = |(key, verdict)| {
        Entry::new(MAP, key, if verdict == AccessRule::Allow { "allow" } else { "deny" })
    };
    verdicts.into_iter().map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_becomes_the_runs_of_digits_that_start_its_addresses() {
        let rules = [
            ("10.64.0.0/12", AccessRule::Deny),
            ("10.0.0.0/9", AccessRule::Allow),
            ("::/0", AccessRule::Deny),
        ];
        let access = Shared::new(Access::first_match(
            rules.map(|(it, verdict)| (it.parse().unwrap(), verdict)),
        ));
        let digest = access.digest().to_string();
        let lines = entries(&access)
            .into_iter()
            .map(|it| format!("{} {}", it.key.replace(&digest, ""), it.value));
        assert_eq!(
            Vec::from_iter(lines).join(","),
            "32: deny,8:0A0 allow,8:0A1 allow,8:0A2 allow,8:0A3 allow,8:0A4 deny,8:0A5 allow,8:0A6 allow,8:0A7 allow"
        );
    }
}
