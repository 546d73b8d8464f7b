//! Turns HAProxy's record of each request into the access log and metrics.

use std::fmt::{self, Write};
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use hawser_haproxy::Record;

use super::metrics::Metrics;
use super::sink::Sink;
use crate::flags::LogFlags;

const PIPE_BYTES: usize = 1 << 20;
const BATCH_BYTES: usize = 64 << 10;
const MAX_QUEUED_BATCHES: usize = 64;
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
    let (log, count) = (flags.access_log.then(|| sink.clone()), flags.request_metrics);
    let (done, ended) = mpsc::sync_channel(1);
    thread::spawn(move || {
        consume(reader, log, count, &metrics);
        let _ = done.send(());
    });
    Ok((writer, AccessLog { sink, ended }))
}

fn consume(pipe: PipeReader, log: Option<Sink>, count: bool, metrics: &Metrics) {
    let mut pipe = BufReader::with_capacity(4 * BATCH_BYTES, pipe);
    let (mut line, mut batch, mut batched) = (Vec::new(), String::new(), 0);
    while pipe.read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
        if let Some(record) = Record::parse(String::from_utf8_lossy(&line).trim_end_matches('\n')) {
            if let Some(error) = record.error.filter(|_| count) {
                metrics.note_proxy_error(error);
            }
            if log.is_some() {
                let _ = write_line(&mut batch, &record);
                batched += 1;
            }
        }
        line.clear();
        let caught_up = pipe.buffer().is_empty();
        if let Some(log) =
            log.as_ref().filter(|_| batched > 0 && (caught_up || batch.len() > BATCH_BYTES))
        {
            let lines = std::mem::take(&mut batched);
            if !log.offer(std::mem::take(&mut batch).into_bytes()) {
                metrics.dropped_records.inc_by(lines);
            }
        }
        if caught_up {
            thread::sleep(GATHER);
        }
    }
}

/// ingress-nginx's default line, so that its parsers go on working, and then what it lacks.
fn write_line(out: &mut String, record: &Record) -> fmt::Result {
    let time = jiff::Timestamp::from_millisecond(record.unix_ms).unwrap_or_default();
    let status = record.status.unwrap_or(499);
    let seconds = record.total_ms as f64 / 1000.0;
    write!(out, "{} - - [{}] ", Word(record.client), time.strftime("%d/%b/%Y:%H:%M:%S +0000"))?;
    write!(out, "\"{} {} {}\" ", Word(record.method), Word(record.target), Word(record.protocol))?;
    write!(
        out,
        "{status} {} \"{}\" \"{}\" ",
        record.bytes_sent,
        Quoted(record.referer),
        Quoted(record.user_agent)
    )?;
    write!(out, "{} {seconds:.3} [", record.bytes_received)?;
    if !record.service.is_empty() {
        write!(out, "{}-{}-{}", record.namespace, record.service, record.port)?;
    }
    match record.server {
        Some((ip, port)) if ip.contains(':') => write!(out, "] [] [{ip}]:{port} ")?,
        Some((ip, port)) => write!(out, "] [] {ip}:{port} ")?,
        None => write!(out, "] [] - ")?,
    }
    match record.header_ms {
        Some(_) => write!(out, "{} {seconds:.3} {status} ", record.bytes_sent)?,
        None => write!(out, "- - - ")?,
    }
    write!(out, "{} host={} ", Word(record.request_id), Word(record.host))?;
    write!(out, "namespace={} ingress={} ", Word(record.namespace), Word(record.ingress))?;
    write!(out, "service={} retries={} ", Word(record.service), record.retries)?;
    writeln!(out, "reason={}", record.error.map_or("-", |error| error.label()))
}

/// A client's text within quotes, escaped as nginx does it.
struct Quoted<'a>(&'a str);

/// The same outside quotes, where a space would start another field.
struct Word<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        escape(f, self.0, b' ')
    }
}

impl fmt::Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        escape(f, self.0, b'!')
    }
}

fn escape(f: &mut fmt::Formatter<'_>, text: &str, lowest: u8) -> fmt::Result {
    let is_plain = |byte: u8| (lowest..0x7f).contains(&byte) && byte != b'"' && byte != b'\\';
    if text.bytes().all(is_plain) {
        return f.write_str(if text.is_empty() { "-" } else { text });
    }
    text.bytes().try_for_each(|byte| {
        if is_plain(byte) { f.write_char(byte.into()) } else { write!(f, "\\x{byte:02X}") }
    })
}
