//! Feeds the sync loop: reflectors for the kinds that are watched whole, and lookups for what is
//! fetched only while it is in use.

mod dns;
mod feed;
pub(crate) mod location;
mod lookups;
mod reflectors;
mod requirement;

pub use dns::Resolver;
pub(crate) use feed::{Availability, Feed, Source, SourceId};
pub(crate) use lookups::Lookups;
pub use reflectors::Config;
pub(crate) use reflectors::start;
