//! Everything that Hawser needs to talk to the API server, whichever kinds it serves.
//!
//! | To | Use |
//! |---|---|
//! | Make one call | [`within_deadline`], and a [`FailureLog`] if it is repeated |
//! | Follow a kind that has many objects | [`reflect`], which reports each change and stores nothing |
//! | Follow a kind that may be absent or forbidden | [`reflect_optional`], or [`reflect_custom`] for a CRD |
//! | Follow a few objects | [`snapshots`], which keeps them in kube-runtime's store |
//! | Read objects only while they are in use | [`on_demand`] |
//! | Choose one replica to write | [`Election`] |
//! | Show a warning on an object | [`events`] |

mod backoff;
mod client;
mod credentials;
mod decode;
mod election;
pub mod events;
mod failure;
mod failure_log;
pub mod on_demand;
mod optional;
mod raw_object;
mod reflector;
mod scope;
mod store;
mod throttling;
mod watch_age;
mod watcher;

pub use backoff::Backoff;
pub use client::{ConnectError, connect, instance_name, within, within_deadline};
pub use decode::Decoded;
pub use election::Election;
pub use failure::{Failure, causes};
pub use failure_log::{Call, FailureLog};
pub use optional::{Followed, reflect_custom, reflect_optional};
pub use raw_object::RawObject;
pub use reflector::{Reflected, reflect};
pub use scope::Scope;
pub use store::snapshots;
pub use watch_age::WatchAges;
pub use watcher::Watchable;
