//! The specs of Gateway API v1.7, trimmed to what translation reads.
//!
//! Choices are strings, so that a value from a newer release costs its rule and not its object.
//! Defaults are applied by whoever reads a field, because a manifest in a file has not met the CRD's.

mod gateways;
mod references;
mod routes;

pub use gateways::*;
pub use references::*;
pub use routes::*;

/// Declares specs in which every field may be left out.
macro_rules! specs {
    ($($item:item)*) => {
        $(
            #[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize)]
            #[serde(default, rename_all = "camelCase")]
            $item
        )*
    };
}
use specs;
