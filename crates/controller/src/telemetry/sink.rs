//! Output that never blocks whoever logs.

use std::io::{self, Write};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

const FLUSH_DEADLINE: Duration = Duration::from_secs(1);

enum Item {
    Text(Vec<u8>),
    Flush(SyncSender<()>),
}

/// Writes on a thread of its own, and drops text when the reader is blocked. Nothing waits for a log.
#[derive(Clone)]
pub struct Sink(SyncSender<Item>);

impl Sink {
    pub fn new(mut output: impl Write + Send + 'static, max_queued: usize) -> Self {
        let (sender, items) = mpsc::sync_channel(max_queued);
        thread::spawn(move || {
            for item in items {
                match item {
                    Item::Text(text) => drop(output.write_all(&text)),
                    Item::Flush(done) => drop(done.send(())),
                }
            }
        });
        Self(sender)
    }

    /// Returns false if the queue was full, and the text was dropped.
    pub fn try_write(&self, text: Vec<u8>) -> bool {
        self.0.try_send(Item::Text(text)).is_ok()
    }

    pub fn flush(&self) {
        let (done, wait) = mpsc::sync_channel(1);
        if self.0.try_send(Item::Flush(done)).is_ok() {
            let _ = wait.recv_timeout(FLUSH_DEADLINE);
        }
    }
}

impl Write for Sink {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.try_write(text.to_vec());
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
