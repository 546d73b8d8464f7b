/// The API server lets 70000 and -1 through in some places.
pub fn port_number(raw: i32) -> Option<u16> {
    u16::try_from(raw).ok().filter(|port| *port != 0)
}

pub fn is_forwarded(protocol: Option<&str>) -> bool {
    protocol.is_none_or(|protocol| protocol != "SCTP")
}
