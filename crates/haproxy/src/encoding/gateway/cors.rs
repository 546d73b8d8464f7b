//! The origins and headers of a CORS filter.

use hawser_model::Shared;
use hawser_model::policy::{CorsFilter, OriginRule};

use super::{PREFIXES_MAP, names};
use crate::encoding::entry::Entry;
use crate::encoding::policies;

pub fn entries(cors: &Shared<CorsFilter>) -> Vec<Entry> {
    let mut entries = vec![policies::headers_entry(cors.digest(), &cors.headers)];
    for OriginRule { https, host, port } in cors.origins.iter().flatten() {
        let (scheme, usual_port) = if *https { ("https", 443) } else { ("http", 80) };
        let spellings = [Some(port.to_string()), (*port == usual_port).then(String::new)];
        entries.extend(spellings.into_iter().flatten().map(|port| {
            let key = format!("{}{scheme}:{port}:{}", cors.digest(), names::reversed(host));
            Entry::new(PREFIXES_MAP, key, 1)
        }));
    }
    entries
}
