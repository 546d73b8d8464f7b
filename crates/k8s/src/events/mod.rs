//! Keeps a Warning Event on an object for as long as its problem stands.
//!
//! The API server deletes an Event after an hour, so a new one is created each half hour. Its name
//! follows from the warning and the time. All replicas therefore choose the same name and only the
//! first creates it, which needs no leader and no right but `create`.
//!
//! kube's `Recorder` would merge two messages that share a reason, and lose the second.

mod publisher;
mod standing;
mod warning;

pub use publisher::Publisher;
pub use warning::Warning;
