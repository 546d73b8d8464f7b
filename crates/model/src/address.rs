use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Cloud metadata services that lie outside the link-local ranges.
const METADATA: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)),
];

/// Whether a tenant may send traffic to this address. It may not where that would reach the proxy's
/// own listeners, or the metadata service that holds the node's credentials.
pub fn may_reach(ip: IpAddr) -> bool {
    let ip = ip.to_canonical();
    let local = match ip {
        IpAddr::V4(ip) => ip.is_link_local() || ip.is_broadcast() || matches!(ip.octets(), [0, ..]),
        IpAddr::V6(ip) => ip.is_unicast_link_local() || ip.is_unspecified(),
    };
    !(local || ip.is_loopback() || ip.is_multicast() || METADATA.contains(&ip))
}
