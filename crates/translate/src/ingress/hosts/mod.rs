//! One host, from all the Ingresses that name it.

mod alias;
mod build;
mod certificate;
mod conflicts;
mod differences;
mod member;
mod ranking;
mod reroute;
mod route;
mod shared_host;
mod unmet;

use hawser_model::HostName;

use super::store::View;
use crate::engine::{TranslatedHost, Waiting};
use crate::resources::Reader;
pub use differences::{Difference, differences};
use shared_host::SharedHost;

/// Returns `None` if nothing asks for this host. The catch-all host always exists.
pub fn translate(
    reader: &mut Reader,
    view: View,
    name: &HostName,
) -> Result<Option<TranslatedHost>, Waiting> {
    let shared = SharedHost::gather(reader, view, name)?;
    if shared.members.is_empty() && !name.is_catch_all() {
        shared.report_lone_canaries(reader, &[]);
        return alias::translate(reader, view, name);
    }
    build::build(reader, &shared, name).map(Some)
}
