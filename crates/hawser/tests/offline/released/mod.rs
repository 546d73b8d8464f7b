//! What has been released still exists and still works. `e2e/frozen/README.md` describes the data.

mod annotations;
mod chart_values;
mod flags;
mod json;
mod template;
