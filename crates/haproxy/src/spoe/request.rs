//! What the rules say about a request besides its headers, to the agent and to the relay alike.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hawser_model::{Fact, Request};

use crate::encoding::contract::HandshakeField;

/// The format of `txn.facts`. Whatever a client chooses is in Base64.
pub fn facts_format() -> String {
    // `txn.checked` has the handshake only where its certificate was checked for this host.
    let checked =
        |field: HandshakeField| format!("%[var(txn.checked),field({},|)]", field as usize + 1);
    let format = |fact| match fact {
        Fact::Protocol => "HTTP/%[req.ver]".to_owned(),
        Fact::ClientPort => "%[src_port]".to_owned(),
        Fact::Peer => "%[fc_src]".to_owned(),
        Fact::ServerAddress => "%[dst]".to_owned(),
        Fact::TlsProtocol => "%[ssl_fc_protocol]".to_owned(),
        Fact::TlsCipher => "%[ssl_fc_cipher]".to_owned(),
        Fact::Sni => "%[ssl_fc_sni,base64]".to_owned(),
        Fact::Alpn => "%[ssl_fc_alpn]".to_owned(),
        Fact::Hostname => "%[hostname]".to_owned(),
        Fact::Verification => "%[var(txn.client_verdict)]".to_owned(),
        Fact::Subject => checked(HandshakeField::Subject),
        Fact::Issuer => checked(HandshakeField::Issuer),
        Fact::Serial => checked(HandshakeField::Serial),
        Fact::Fingerprint => checked(HandshakeField::Fingerprint),
        Fact::Certificate => checked(HandshakeField::Certificate),
    };
    Fact::ALL.map(format).join("|")
}

/// Adds the values of `txn.sent_host`, `txn.sent` and `txn.facts`, each of which may be empty.
pub fn complete(mut request: Request, sent_host: &[u8], sent: &[u8], facts: &[u8]) -> Request {
    if !sent_host.is_empty() {
        request.headers.retain(|(name, _)| name != "host");
        request.headers.push(("host".to_owned(), sent_host.to_vec()));
    }
    let sent = Request::SET_BY_PROXY.into_iter().zip(sent.split(|byte| *byte == b'\r'));
    request.sent = sent
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    let decode = |(fact, value): (Fact, &[u8])| match fact {
        Fact::Sni | Fact::Subject | Fact::Issuer => {
            (fact, STANDARD.decode(value).unwrap_or_default())
        }
        _ => (fact, value.to_vec()),
    };
    request.facts = BTreeMap::from_iter(
        Fact::ALL.into_iter().zip(facts.split(|byte| *byte == b'|')).map(decode),
    );
    request
}
