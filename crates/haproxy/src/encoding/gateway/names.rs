//! Leads from a `Host` or an SNI to the host of a Gateway's table that serves it.

use hawser_model::{Digest, Host, HostId, HostName, HostTable, ListenerMode};

use super::PREFIXES_MAP;
use crate::encoding::contract::{NameField, ParamValue};
use crate::encoding::entry::Entry;

pub fn entry(id: &HostId, host: &Host) -> Option<Entry> {
    let (HostTable::Gateway(table), Some(listener)) = (id.table, &host.listener) else {
        return None;
    };
    let field = |field: &NameField| match field {
        NameField::Host => id.name.to_string(),
        NameField::Listener => listener.host_name.to_string(),
        NameField::Ca => ca_field(listener.required_ca),
        NameField::Mode => match listener.mode {
            ListenerMode::Requests => ParamValue::Requests.to_string(),
            ListenerMode::Decrypted => ParamValue::Decrypted.to_string(),
            ListenerMode::Connections => "-".to_owned(),
        },
    };
    let value = Vec::from_iter(NameField::ALL.iter().map(field)).join("|");
    Some(Entry::new(PREFIXES_MAP, format!("{table}:{}", reversed(&id.name)), value))
}

pub fn ca_field(ca: Option<Digest>) -> String {
    ca.map_or("-".to_owned(), |digest| digest.to_string())
}

/// The rules look up a name with its labels reversed and a `/` after it. So `a.test` becomes
/// `test.a/`, `*.test` becomes `test.`, and the catch-all is empty.
pub fn reversed(name: &HostName) -> String {
    let text = Vec::from_iter(name.as_str().rsplit('.')).join(".");
    text.strip_suffix('*').map_or_else(|| format!("{text}/"), str::to_owned)
}
