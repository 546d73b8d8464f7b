//! Translation's verdict on each object, for whoever writes status.

use std::sync::Arc;

use hawser_model::QualifiedName;

/// One object whose verdict or published status may have changed. `S` is its kind's status.
pub struct StatusChange<S> {
    pub object: QualifiedName,
    pub state: ObjectState<S>,
}

pub enum ObjectState<S> {
    Served(Arc<Observed<S>>),
    /// It exists and is not ours. Its status is left alone unless it was abandoned.
    NotOurs(Option<Abandoned<S>>),
    Gone,
}

/// One version of an object, as the API server showed it.
#[derive(Clone, Debug)]
pub struct Observed<S> {
    pub uid: Box<str>,
    pub resource_version: Box<str>,
    pub published: S,
}

/// An object that was ours until it was edited to name a class which no controller claims. Nobody
/// will overwrite our address on it.
pub struct Abandoned<S> {
    pub observed: Arc<Observed<S>>,
    pub class: Option<Box<str>>,
}
