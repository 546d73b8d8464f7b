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
mod installs;
mod metrics;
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
mod udp_services;
mod watching;
mod webhook;
mod wire;
