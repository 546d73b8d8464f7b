//! Hawser's own log, on standard error.

use std::io::{self, IsTerminal};

use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;

use super::log_filter::{LogFilter, is_safe};
use super::sink::Sink;

const MAX_QUEUED_LINES: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

/// Lines are written by another thread, so flush the result before exiting.
pub fn start(format: Format, filter: &LogFilter) -> Sink {
    let sink = Sink::new(io::stderr(), MAX_QUEUED_LINES);
    let writer = sink.clone();
    // Once several sources are mixed, each line says whose it is.
    let layer = tracing_subscriber::fmt::layer()
        .with_target(filter.names_targets())
        .with_writer(move || writer.clone());
    let layer = match format {
        Format::Text => layer.with_ansi(io::stderr().is_terminal()).boxed(),
        Format::Json => layer.json().flatten_event(true).boxed(),
    };
    let safe = filter_fn(|line| is_safe(line.target()));
    tracing_subscriber::registry().with(layer).with(safe).with(filter.levels()).init();
    sink
}
