//! Parsers for the values of flags. Each error says what to write instead.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use hawser_model::{InvalidName, Name};

/// ingress-nginx's users write an empty `--watch-namespace=` to mean all namespaces.
pub fn optional_name(raw: &str) -> Result<Option<Name>, InvalidName> {
    match raw.trim() {
        "" => Ok(None),
        name => name.parse().map(Some),
    }
}

pub fn port(raw: &str) -> Result<u16, &'static str> {
    raw.parse().ok().filter(|port| *port != 0).ok_or("a port is a number from 1 to 65535")
}

pub fn listening_address(raw: &str) -> Result<SocketAddr, &'static str> {
    const FORM: &str = "write :PORT or ADDRESS:PORT";
    let (host, number) = raw.rsplit_once(':').ok_or(FORM)?;
    let ip: IpAddr = match host.trim_matches(['[', ']']) {
        "" => Ipv6Addr::UNSPECIFIED.into(),
        "localhost" => Ipv4Addr::LOCALHOST.into(),
        literal => literal.parse().map_err(|_| FORM)?,
    };
    Ok(SocketAddr::new(ip, port(number)?))
}

pub fn duration(raw: &str) -> Result<Duration, &'static str> {
    // The limit keeps sums of times and durations far from overflow.
    const WEEK: Duration = Duration::from_secs(7 * 86_400);
    let parsed = raw.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(raw));
    parsed
        .ok()
        .filter(|duration| *duration <= WEEK)
        .ok_or("write a duration of up to a week, such as 30, 30s or 5m")
}

pub fn lease_duration(raw: &str) -> Result<Duration, &'static str> {
    let ttl = duration(raw)?;
    if ttl.as_secs() == 0 {
        return Err("a Lease lasts at least 1s");
    }
    Ok(ttl)
}
