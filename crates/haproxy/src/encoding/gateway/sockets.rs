//! Which sockets HAProxy binds, whose each is, and the certificates that each serves.

use std::collections::BTreeSet;

use hawser_model::{
    Certificate, GatewayPort, HostName, HostTable, Model, Shared, Socket, SocketPools,
    SocketProtocol,
};

use super::{SOCKETS_MAP, names};
use crate::encoding::certificates::{FOLDER, ListedLine, MAX_FILTER_BYTES, StoredPem};
use crate::encoding::contract::SocketField;
use crate::encoding::entry::Entry;

/// The sockets in use, and enough of each pool that most new listeners need no load.
pub fn bound(pools: SocketPools, model: &Model) -> BTreeSet<Socket> {
    use SocketProtocol::*;
    let used = || model.listeners.gateways.keys().copied().filter(|it| it.protocol != Udp);
    let mut sockets = BTreeSet::from_iter(used());
    // A socket with certificates takes about 100 kB, and a plain one almost nothing.
    for (protocol, least) in [(Http, 128), (Https, 64), (Tls, 32), (Tcp, 64)] {
        let highest = used().filter(|it| it.protocol == protocol && it.address.is_none()).max();
        let needed = pools.sockets(protocol).take_while(|it| Some(*it) <= highest).count();
        sockets.extend(pools.sockets(protocol).take(least.max(2 * needed)));
    }
    sockets
}

pub fn entry(socket: &Socket, port: &GatewayPort) -> Option<Entry> {
    let HostTable::Gateway(table) = port.hosts else { return None };
    let field = |field: &SocketField| match field {
        SocketField::Table => table.to_string(),
        SocketField::Port => port.number.to_string(),
        SocketField::Ca => names::ca_field(port.required_ca().map(Shared::digest)),
        SocketField::Http3 => u8::from(socket.can_serve_http3() && !port.is_udp_taken).to_string(),
    };
    let value = Vec::from_iter(SocketField::ALL.iter().map(field)).join("|");
    Some(Entry::new(SOCKETS_MAP, socket, value))
}

pub fn certificate_list(socket: &Socket) -> String {
    format!("{FOLDER}/{socket}.list")
}

/// HAProxy never lets go of a list's first certificate, and keeps it as the default for its kind of
/// key. So each list starts with an Ed25519 one, over which any other default is preferred.
pub fn placeholder() -> Result<StoredPem, rcgen::Error> {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519)?;
    let names = ["unassigned.invalid".to_owned()];
    let certificate = rcgen::CertificateParams::new(names)?.self_signed(&key)?;
    let pem = certificate.pem() + &key.serialize_pem();
    Ok(StoredPem { kind: "cert", file: format!("{FOLDER}/placeholder.pem"), pem })
}

/// The lines of a socket's list, after the placeholder's.
pub fn lines(port: &GatewayPort) -> Vec<ListedLine> {
    // The catch-all sorts first, and otherwise any listener's certificate is better than none.
    let default = port.certificates.keys().next();
    let mut lines = Vec::new();
    for (listener, tls) in &port.certificates {
        let ca = tls.clients.as_ref().map(|it| StoredPem::ca_options(&it.ca) + " verify optional");
        for certificate in &tls.certificates {
            let mut filters = filters(port, listener, certificate);
            filters.extend((default == Some(listener)).then(|| "*".to_owned()));
            lines.extend((!filters.is_empty()).then(|| ListedLine {
                file: StoredPem::digest_file(certificate),
                options: ca.clone().unwrap_or_default(),
                filters: filters.join(" "),
            }));
        }
    }
    lines
}

/// A wildcard in a list covers only one label, so the certificate's own names are listed too.
fn filters(port: &GatewayPort, listener: &HostName, certificate: &Certificate) -> Vec<String> {
    let listeners = &port.certificates;
    let is_ours = |name: &&HostName| {
        let mut names = [(*name).clone()].into_iter().chain(name.wider_names());
        names.find(|it| listeners.contains_key(it)).as_ref() == Some(listener)
    };
    let own_name = Some(listener).filter(|name| !name.is_catch_all());
    let served = BTreeSet::from_iter(certificate.names().iter().filter(is_ours).chain(own_name));
    // HAProxy would prefer a wildcard's ECDSA certificate to the RSA one of an exact name.
    let excluded = served.iter().filter(|name| name.is_wildcard()).flat_map(|&wildcard| {
        let beneath = listeners.range(wildcard..).take_while(|(name, _)| wildcard.covers(name));
        beneath.filter(move |(name, _)| *name != wildcard).map(|(name, _)| format!("!{name}"))
    });
    let mut bytes = 0;
    let fits = |filter: &String| {
        bytes += filter.len() + 1;
        bytes <= MAX_FILTER_BYTES
    };
    let others = served.iter().filter(|name| **name != listener).copied();
    own_name
        .into_iter()
        .chain(others)
        .map(ToString::to_string)
        .chain(excluded)
        .take_while(fits)
        .collect()
}
