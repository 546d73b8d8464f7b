//! Runs Helm on the chart.

use std::fs;

use hawser_e2e::command::{Ran, run};
use tokio::process::Command;

pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../charts/hawser");
pub const VALUES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/chart/values");

pub fn values_file(name: &str) -> String {
    fs::read_to_string(format!("{VALUES}/{name}.yaml")).unwrap()
}

/// Runs `command` for a release `hawser`, with these values and an image.
pub async fn helm(command: &[&str], values: &str) -> Ran {
    let image = "--set=controller.image.repository=registry.example/hawser";
    run(Command::new("helm").args(command).args(["hawser", CHART, image, "-f", "-"]), values).await
}
