//! The value of the ConfigMap's `header-case`.

use hawser_model::settings::PlainName;

use crate::values::{lists, scalars};

/// `None` is `off`. Otherwise the names add to the well-known ones.
pub(super) fn parse(raw: &str) -> Result<Option<Vec<PlainName>>, String> {
    if let Ok(is_on) = scalars::boolean(raw) {
        return Ok(is_on.then(Vec::new));
    }
    let names: Option<_> = lists::items(raw).map(PlainName::new).collect();
    let remedy = "write off, or names as they must be spelled, such as X-API-Key, X-MyHeader";
    names.map(Some).ok_or(remedy.to_owned())
}
