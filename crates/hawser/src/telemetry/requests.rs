//! Turns HAProxy's record of each request into the access log and metrics.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use hawser_haproxy::Record;

use super::access_log::Formatter;
use super::metrics::Metrics;
use super::sink::Sink;
use crate::flags::{LogFlags, LogFormat};

const PIPE_BYTES: usize = 1 << 20;
const BATCH_BYTES: usize = 128 << 10;
const MAX_QUEUED_BATCHES: usize = 32;
/// Waking for every record would cost more than handling it.
const GATHER: Duration = Duration::from_millis(10);

pub struct AccessLog {
    sink: Sink,
    ended: mpsc::Receiver<()>,
}

impl AccessLog {
    /// Writes out the last records, once HAProxy has ended.
    pub fn finish(self) {
        let _ = self.ended.recv_timeout(Duration::from_secs(1));
        self.sink.flush();
    }
}

/// Returns the pipe that HAProxy writes to. When it is full, HAProxy drops records and counts them.
pub fn start(flags: &LogFlags, metrics: Arc<Metrics>) -> io::Result<(PipeWriter, AccessLog)> {
    let (reader, writer) = io::pipe()?;
    // A smaller pipe only drops records sooner.
    let _ = rustix::pipe::fcntl_setpipe_size(&writer, PIPE_BYTES);
    let sink = Sink::new(io::stdout(), MAX_QUEUED_BATCHES);
    let (log, count) = (
        flags
            .access_log
            .then(|| (sink.clone(), Formatter::new(matches!(flags.log_format, LogFormat::Json)))),
        flags.request_metrics,
    );
    let (done, ended) = mpsc::sync_channel(1);
    thread::spawn(move || {
        consume(reader, log, count, &metrics);
        let _ = done.send(());
    });
    Ok((writer, AccessLog { sink, ended }))
}

fn consume(
    mut pipe: PipeReader,
    mut log: Option<(Sink, Formatter)>,
    count: bool,
    metrics: &Metrics,
) {
    let (mut buffer, mut filled) = (vec![0; BATCH_BYTES], 0);
    while let Some(Ok(read @ 1..)) = buffer.get_mut(filled..).map(|room| pipe.read(room)) {
        filled += read;
        let arrived = buffer.get(..filled).unwrap_or_default();
        let whole = arrived.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let text = String::from_utf8_lossy(arrived.get(..whole).unwrap_or_default());
        let (mut table, mut batch, mut lines) = (metrics.served.table(), String::new(), 0);
        let settings = table.settings.clone();
        for record in text.split('\n').filter_map(Record::parse) {
            if count {
                record.error.into_iter().for_each(|error| metrics.note_proxy_error(error));
                table.note(&record);
            }
            if let Some((_, formatter)) =
                log.as_mut().filter(|_| !record.route.unlogged && !settings.access_log.disabled)
            {
                formatter.write(&mut batch, &settings.access_log, &record);
                lines += 1;
            }
        }
        drop(table);
        if log.as_ref().is_some_and(|(sink, _)| lines > 0 && !sink.offer(batch.into_bytes())) {
            metrics.dropped_records.inc_by(lines);
        }
        let caught_up = filled < BATCH_BYTES;
        buffer.copy_within(whole..filled, 0);
        // No record fills the buffer, so anything that does is dropped.
        filled = (filled - whole) % BATCH_BYTES;
        if caught_up {
            thread::sleep(GATHER);
        }
    }
}
