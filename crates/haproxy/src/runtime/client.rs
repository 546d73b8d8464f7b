use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;
use std::time::Duration;

use hawser_model::{BackendId, Staple};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::time::{Instant, sleep, timeout};

use super::Command;
use crate::encoding::certificates::{ListedLine, StoredPem};
use crate::kernel::Usage;

/// A worker that says nothing for this long, and does no work either, counts as frozen.
const TIMEOUT: Duration = Duration::from_secs(10);

/// A worker that is busy gets longer. HAProxy's own watchdog ends one that only spins.
const BUSY_TIMEOUTS: u32 = 30;

/// How long to wait for HAProxy's lock on certificates, which an operator's `show ssl cert` holds for
/// milliseconds. If `new ssl cert` or `set ssl cert` has found the lock taken, HAProxy 3.4.7 never
/// frees it, and only a load helps.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);
const LOCK_PAUSE: Duration = Duration::from_millis(1);

/// One lasting connection, so every command reaches the worker that the first one did.
pub struct Client {
    reader: BufReader<OwnedReadHalf>,
    writer: OwnedWriteHalf,
    worker_pid: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum RuntimeError {
    #[error("the connection to the worker was lost: {0}")]
    Lost(#[from] io::Error),
    #[error("the worker was silent for {} s", TIMEOUT.as_secs())]
    Silent,
    #[error("its certificates stayed locked for {} s", LOCK_PATIENCE.as_secs())]
    Locked,
    /// The connection is still usable.
    #[error("`{command}` answered {reply:?}")]
    Refused { command: String, reply: String },
}

/// The answer to `show info`.
#[derive(Clone, Debug, Default)]
pub struct Info(String);

impl Info {
    pub fn parse(text: String) -> Self {
        Self(text)
    }

    pub fn number(&self, name: &str) -> u64 {
        let value = self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.and_then(|value| value.parse().ok()).unwrap_or_default()
    }

    /// Whether the worker is stopping, and its last client has gone.
    pub fn is_deserted(&self) -> bool {
        self.number("Stopping") != 0 && self.number("CurrConns") == 0
    }
}

impl Client {
    pub async fn connect(socket: &Path) -> Result<Self, RuntimeError> {
        let stream = timeout(TIMEOUT, UnixStream::connect(socket))
            .await
            .map_err(|_| RuntimeError::Silent)??;
        let (reader, writer) = stream.into_split();
        let mut client = Self { reader: BufReader::new(reader), writer, worker_pid: None };
        client.run(&[Command::open_session(), Command::allow_experimental()]).await?;
        Ok(client)
    }

    /// Names the worker's process, so that a busy worker can be told from a frozen one.
    pub fn watching(self, pid: u64) -> Self {
        Self { worker_pid: Some(pid), ..self }
    }

    /// The most requests that one namespace has open, or `at_least` if that is more.
    pub async fn most_open_requests(&mut self, at_least: u64) -> Result<u64, RuntimeError> {
        let table = match self.run(&[Command::show_namespaces(at_least)]).await {
            // An operator's template need not have the table.
            Err(RuntimeError::Refused { .. }) => String::new(),
            reply => reply?,
        };
        let counts =
            table.lines().filter_map(|row| row.rsplit_once("conn_cur=")?.1.trim().parse().ok());
        Ok(counts.max().unwrap_or(at_least))
    }

    /// Sends the commands in order and returns the last reply. A refusal does not stop those behind it.
    pub async fn run(&mut self, commands: &[Command]) -> Result<String, RuntimeError> {
        let mut outcome = Ok(String::new());
        // A command that may have to be repeated goes alone, so that none overtakes it.
        let go_together =
            |a: &Command, b: &Command| !a.needs_certificate_lock() && !b.needs_certificate_lock();
        for batch in commands.chunk_by(go_together) {
            match self.exchange_when_unlocked(batch).await {
                answer @ (Ok(_) | Err(RuntimeError::Refused { .. })) => {
                    outcome = outcome.and(answer)
                }
                Err(error) => return Err(error),
            }
        }
        outcome
    }

    async fn exchange_when_unlocked(&mut self, batch: &[Command]) -> Result<String, RuntimeError> {
        let deadline = Instant::now() + LOCK_PATIENCE;
        while Instant::now() < deadline {
            match self.exchange(batch).await {
                Err(RuntimeError::Refused { reply, .. })
                    if reply.contains("certificates are currently locked") => {}
                answer => return answer,
            }
            sleep(LOCK_PAUSE).await;
        }
        Err(RuntimeError::Locked)
    }

    /// Sends all at once.
    async fn exchange(&mut self, commands: &[Command]) -> Result<String, RuntimeError> {
        let mut wire = String::new();
        commands.iter().for_each(|command| command.write_to(&mut wire));
        let Self { reader, writer, worker_pid } = self;
        let cpu_time = || worker_pid.and_then(Usage::of).map(Usage::cpu_ticks);
        // HAProxy stops reading while its replies are unread, so both must go on at once.
        let write = async { Ok(writer.write_all(wire.as_bytes()).await?) };
        let read = async {
            let mut outcome = Ok(String::new());
            for command in commands {
                let reply = read_reply(reader, cpu_time).await?;
                if outcome.is_ok() {
                    let refused =
                        |reply| RuntimeError::Refused { command: format!("{command:?}"), reply };
                    outcome = if command.accepts(&reply) { Ok(reply) } else { Err(refused(reply)) };
                }
            }
            Ok::<_, RuntimeError>(outcome)
        };
        tokio::try_join!(write, read)?.1
    }

    /// For commands that HAProxy may rightly refuse. Returns whether it accepted all of them.
    pub async fn attempt(&mut self, commands: &[Command]) -> Result<bool, RuntimeError> {
        match self.run(commands).await {
            Ok(_) => Ok(true),
            Err(RuntimeError::Refused { .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    pub async fn info(&mut self) -> Result<Info, RuntimeError> {
        self.run(&[Command::show_info()]).await.map(Info::parse)
    }

    pub async fn backend_is_idle(&mut self, id: &BackendId) -> Result<bool, RuntimeError> {
        let table = self.run(&[Command::show_backend(id)]).await?;
        // The first line names the columns, and the fifth is `scur`.
        let current_streams = table.lines().nth(1).and_then(|row| row.split(',').nth(4));
        Ok(current_streams == Some("0"))
    }

    /// The names of the backend's servers that take no requests, whether ejected or disabled.
    pub async fn stopped_servers(
        &mut self,
        id: &BackendId,
    ) -> Result<HashSet<String>, RuntimeError> {
        let table = self.run(&[Command::show_servers(id)]).await?;
        // The fourth column is `srv_name`, and the sixth `srv_op_state`.
        let stopped = table.lines().filter_map(|row| {
            let mut columns = row.split(' ');
            columns.nth(3).filter(|_| columns.nth(1) == Some("0"))
        });
        Ok(stopped.map(str::to_owned).collect())
    }

    /// After a refusal, the store is as it was.
    pub async fn store(&mut self, stored: &StoredPem, is_new: bool) -> Result<(), RuntimeError> {
        let outcome = self.run(&Command::store(stored, is_new)).await;
        if let Err(RuntimeError::Refused { .. }) = outcome {
            let mut undo = vec![Command::abort_storing(stored.kind, &stored.file)];
            undo.extend(is_new.then(|| Command::delete_stored(stored.kind, &stored.file)));
            self.attempt(&undo).await?;
        }
        outcome.map(drop)
    }

    /// Has HAProxy send a response with a stored certificate. After a refusal, it sends what it did before.
    pub async fn staple(&mut self, file: &str, staple: &Staple) -> Result<(), RuntimeError> {
        match self.run(&Command::staple(file, staple)).await {
            Ok(reply) if reply.contains("Content will be ignored") => {
                Err(RuntimeError::Refused { command: format!("commit ssl cert {file}"), reply })
            }
            Err(refused @ RuntimeError::Refused { .. }) => {
                self.attempt(&[Command::abort_storing("cert", file)]).await?;
                Err(refused)
            }
            outcome => outcome.map(drop),
        }
    }

    /// Leaves the store as it is if it has an entry of this name.
    pub async fn store_if_absent(&mut self, stored: &StoredPem) -> Result<(), RuntimeError> {
        let commands = Command::store(stored, true);
        let Some((create, fill)) = commands.split_at_checked(1) else { return Ok(()) };
        if self.attempt(create).await? {
            self.run(fill).await?;
        }
        Ok(())
    }

    /// Deletes lines of a certificate list. Of two lines with the same filters, the older goes.
    pub async fn delete_crt_list_lines(
        &mut self,
        list: &str,
        crt_list: &[ListedLine],
    ) -> Result<(), RuntimeError> {
        // HAProxy deletes a certificate's only line by the file's name, and needs the line's number
        // otherwise.
        let mut shared = Vec::new();
        for line in crt_list {
            let is_alone =
                self.attempt(&[Command::delete_crt_list_line(list, &line.file, None)]).await?;
            shared.extend((!is_alone).then_some(line));
        }
        if shared.is_empty() {
            return Ok(());
        }
        let lines = self.run(&[Command::show_crt_list(list)]).await?;
        // Each is `FILE:NUMBER [OPTIONS] FILTERS`. In reverse, the oldest of equal lines is kept.
        let numbers = HashMap::<_, u32>::from_iter(lines.lines().rev().filter_map(|line| {
            let (place, filters) = line.split_once(' ')?;
            let (file, number) = place.split_once(':')?;
            Some(((file, filters.rsplit("] ").next()?.trim()), number.parse().ok()?))
        }));
        let deletion = |line: &ListedLine| {
            let number = numbers.get(&(line.file.as_str(), line.filters.as_str())).copied();
            Command::delete_crt_list_line(list, &line.file, number)
        };
        self.run(&Vec::from_iter(shared.into_iter().map(deletion))).await.map(drop)
    }
}

/// An empty line ends each reply. `cpu_time` gives the processor time that the worker has used.
async fn read_reply(
    reader: &mut (impl AsyncBufRead + Unpin),
    cpu_time: impl Fn() -> Option<u64>,
) -> Result<String, RuntimeError> {
    let mut reply = Vec::new();
    let (mut timeouts, mut used_before) = (0, None);
    while reply != b"\n" && !reply.ends_with(b"\n\n") {
        match timeout(TIMEOUT / 2, reader.read_until(b'\n', &mut reply)).await {
            Ok(Ok(0)) => return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()),
            Ok(read) => {
                read?;
            }
            // The first half of the timeout takes a reading, which keeps that work off the usual path.
            Err(_) => {
                let used = cpu_time();
                timeouts += 1;
                if timeouts > 1 && (used <= used_before || timeouts >= 2 * BUSY_TIMEOUTS) {
                    return Err(RuntimeError::Silent);
                }
                used_before = used;
            }
        }
    }
    Ok(String::from_utf8_lossy(&reply).trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_silent_worker_counts_as_frozen_only_while_it_does_no_work() {
        for (work, is_answered) in [(1, true), (0, false)] {
            let (mut worker, ours) = tokio::io::duplex(64);
            tokio::spawn(async move {
                tokio::time::sleep(6 * TIMEOUT).await;
                worker.write_all(b"Done\n\n").await
            });
            let used = Cell::new(0);
            let cpu_time = || Some(used.replace(used.get() + work));
            assert_eq!(read_reply(&mut BufReader::new(ours), cpu_time).await.is_ok(), is_answered);
        }
    }
}
