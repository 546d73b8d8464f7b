//! End-to-end tests of the built binary, on real HAProxy and a real API server.

/// Runs each test with runtime updates, and again with every change applied by a reload.
macro_rules! both_ways {
    ($($test:ident),* $(,)?) => {
        mod updated {
            $(#[tokio::test] async fn $test() { super::$test("--dynamic-updates=true").await })*
        }
        mod reloaded {
            $(#[tokio::test] async fn $test() { super::$test("--dynamic-updates=false").await })*
        }
    };
}

mod bad_objects;
mod changes;
mod endpoints;
mod forwarding;
mod resources;
mod routing;
mod shutdown;
mod startup;
mod status;
mod supervision;
mod tls;
mod watching;
