//! What has been released still exists and still works. `e2e/frozen/README.md` describes the data.
//! The tests that need neither HAProxy, the API server nor Helm are in `crates/hawser/tests`.

mod chart;
mod environment;
mod metrics;
mod names;
mod template;
mod traps;
