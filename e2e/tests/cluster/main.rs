//! The image, the chart and the static manifests, on a cluster with real pods: `make test-cluster`.

mod chart;
mod cut_over;
mod distribution;
mod gateways;
mod harness;
mod installs;
mod manifests;
mod rollouts;
mod webhook;
