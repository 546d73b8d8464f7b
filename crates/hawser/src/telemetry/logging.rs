use std::io::{self, IsTerminal};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::sink::Sink;
use crate::flags::{LogFlags, LogFormat};

const MAX_QUEUED_LINES: usize = 8192;

/// Flush the result before exiting.
pub fn start(flags: &LogFlags) -> Sink {
    // Libraries stay silent at every level: kube logs whole responses, and those may be Secrets.
    let ours = Targets::new()
        .with_default(LevelFilter::OFF)
        .with_targets([("hawser", flags.log_level), ("haproxy", flags.log_level)]);
    let sink = Sink::new(io::stderr(), MAX_QUEUED_LINES);
    let writer = sink.clone();
    let layer = tracing_subscriber::fmt::layer().with_writer(move || writer.clone());
    let layer = match flags.log_format {
        LogFormat::Text => layer.with_target(false).with_ansi(io::stderr().is_terminal()).boxed(),
        LogFormat::Json => layer.json().flatten_event(true).with_target(false).boxed(),
    };
    tracing_subscriber::registry().with(layer).with(ours).init();
    sink
}
