//! Turns HAProxy's record of each request into the access log, metrics and a span.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use hawser_haproxy::{Record, is_failed_handshake};

use super::access_log::Formatter;
use super::logging::Format;
use super::metrics::Metrics;
use super::sink::Sink;
use super::spans::Exporter;

/// Linux's default limit for a pipe of an unprivileged process.
#[cfg(target_os = "linux")]
const PIPE_BYTES: usize = 1 << 20;
const BATCH_BYTES: usize = 128 << 10;
const MAX_QUEUED_BATCHES: usize = 32;
/// Records gather in the pipe for this long, since waking for each would cost more than handling
/// it.
const PAUSE_WHEN_IDLE: Duration = Duration::from_millis(10);
const FINISH_DEADLINE: Duration = Duration::from_secs(1);
const LAST_SPANS_DEADLINE: Duration = Duration::from_secs(2);

pub struct Config {
    pub access_log: bool,
    pub format: Format,
    pub request_metrics: bool,
    pub max_series_per_namespace: usize,
}

pub(crate) struct AccessLog {
    sink: Sink,
    ended: mpsc::Receiver<Option<Exporter>>,
}

impl AccessLog {
    /// Writes out the last records and sends the last spans, once HAProxy has ended.
    pub fn finish(self) {
        let exporter = self.ended.recv_timeout(FINISH_DEADLINE);
        self.sink.flush();
        if let Ok(Some(exporter)) = exporter {
            exporter.finish(LAST_SPANS_DEADLINE);
        }
    }
}

/// Returns the pipe that HAProxy writes to. What HAProxy cannot write at once, it drops and counts.
pub(crate) fn start(config: Config, metrics: Arc<Metrics>) -> io::Result<(PipeWriter, AccessLog)> {
    metrics.served.limit_series(config.max_series_per_namespace);
    let (reader, writer) = io::pipe()?;
    // A smaller pipe only drops records sooner.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(&writer, PIPE_BYTES);
    let sink = Sink::new(io::stdout(), MAX_QUEUED_BATCHES);
    let formatter = config.access_log.then(|| Formatter::new(config.format == Format::Json));
    let mut consumer = Consumer {
        formatter,
        sink: sink.clone(),
        counts_requests: config.request_metrics,
        metrics,
        exporter: None,
    };
    let (done, ended) = mpsc::sync_channel(1);
    thread::spawn(move || {
        consumer.run(reader);
        let _ = done.send(consumer.exporter);
    });
    Ok((writer, AccessLog { sink, ended }))
}

struct Consumer {
    /// `None` when the access log is off.
    formatter: Option<Formatter>,
    sink: Sink,
    counts_requests: bool,
    metrics: Arc<Metrics>,
    /// `None` until the first sampled request.
    exporter: Option<Exporter>,
}

impl Consumer {
    /// Returns once every writer has closed the pipe.
    fn run(&mut self, mut pipe: PipeReader) {
        let mut buffer = vec![0; BATCH_BYTES];
        let mut filled = 0;
        loop {
            match pipe.read(buffer.get_mut(filled..).unwrap_or_default()) {
                Ok(0) | Err(_) => return,
                Ok(read) => filled += read,
            }
            let caught_up = filled < BATCH_BYTES;
            let arrived = buffer.get(..filled).unwrap_or_default();
            let whole_lines =
                arrived.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
            self.handle(&String::from_utf8_lossy(arrived.get(..whole_lines).unwrap_or_default()));

            // The start of an unfinished line waits for its end.
            buffer.copy_within(whole_lines..filled, 0);
            filled -= whole_lines;
            // No record is as long as the buffer, so such a line is dropped to make room.
            if filled == BATCH_BYTES {
                filled = 0;
            }
            if caught_up {
                thread::sleep(PAUSE_WHEN_IDLE);
            }
        }
    }

    fn handle(&mut self, text: &str) {
        let mut table = self.metrics.served.table();
        let settings = table.settings.clone();
        let mut batch = String::new();
        let mut lines = 0;
        for line in text.split('\n') {
            let Some(record) = Record::parse(line) else {
                if is_failed_handshake(line) {
                    self.metrics.failed_handshakes.inc();
                }
                continue;
            };
            if self.counts_requests {
                if let Some(error) = record.error {
                    self.metrics.note_proxy_error(error);
                }
                table.note(&record);
            }
            if record.trace.is_some_and(|trace| trace.is_sampled())
                && let Some(tracing) = &settings.tracing
            {
                let start = || Exporter::start(self.metrics.spans.clone());
                let exporter = self.exporter.get_or_insert_with(start);
                exporter.add(&tracing.export, record.route.namespace, line);
            }
            if let Some(formatter) = &mut self.formatter
                && !record.route.unlogged
                && !settings.access_log.disabled
            {
                formatter.write(&mut batch, &settings.access_log, &record);
                lines += 1;
            }
        }
        drop(table);
        if lines > 0 && !self.sink.try_write(batch.into_bytes()) {
            self.metrics.dropped_records.inc_by(lines);
        }
    }
}
