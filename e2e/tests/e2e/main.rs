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

/// Runs each test again with its requests over HTTP/3. One that takes a mode is followed by `(mode)`.
macro_rules! also_over_http3 {
    (@test $test:ident) => {
        #[test] fn $test() { hawser_e2e::hawser::switch_to_http3(); super::$test() }
    };
    (@test $test:ident mode) => {
        #[tokio::test] async fn $test() {
            hawser_e2e::hawser::switch_to_http3();
            super::$test("--dynamic-updates=true").await
        }
    };
    ($($test:ident $(($mode:ident))?),* $(,)?) => {
        mod over_http3 { $(also_over_http3!(@test $test $($mode)?);)* }
    };
}

mod access_log;
mod affinity;
mod annotations;
mod api_server;
mod applications;
mod auth;
mod backend_tls;
mod bad_objects;
mod behind_proxies;
mod changes;
mod chart;
mod client_certificates;
mod commands;
mod dashboard;
mod early_exits;
mod endpoints;
mod faults;
mod forwarding;
mod gateway;
mod guarantees;
mod hostile;
mod http3;
mod installs;
mod manual;
mod metrics;
mod ocsp;
mod released;
mod relists;
mod resources;
mod routing;
mod selection;
mod series;
mod settings;
mod shutdown;
mod snippets;
mod startup;
mod status;
mod supervision;
mod tcp;
mod tenants;
mod tls;
mod tracing;
mod udp_services;
mod watching;
mod webhook;
mod wire;
mod zones;
