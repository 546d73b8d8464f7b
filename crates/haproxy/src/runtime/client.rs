use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::time::Duration;

use hawser_model::BackendId;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::time::timeout;

use super::Command;
use crate::encoding::certificates::{self, CrtListLine, StoredPem};

/// A worker that says nothing for this long counts as frozen.
const TIMEOUT: Duration = Duration::from_secs(10);

/// One lasting connection, so every command reaches the worker that the first one did.
pub struct Client {
    reader: BufReader<OwnedReadHalf>,
    writer: OwnedWriteHalf,
}

#[derive(Debug, thiserror::Error)]
pub enum RuntimeError {
    #[error("the connection to the worker was lost: {0}")]
    Lost(#[from] io::Error),
    #[error("the worker was silent for {} s", TIMEOUT.as_secs())]
    Silent,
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
}

impl Client {
    pub async fn connect(socket: &Path) -> Result<Self, RuntimeError> {
        let stream = timeout(TIMEOUT, UnixStream::connect(socket))
            .await
            .map_err(|_| RuntimeError::Silent)??;
        let (reader, writer) = stream.into_split();
        let mut client = Self { reader: BufReader::new(reader), writer };
        client.run(&[Command::open_session(), Command::allow_experimental()]).await?;
        Ok(client)
    }

    /// Sends all at once and returns the last reply. A refusal does not stop those behind it.
    pub async fn run(&mut self, commands: &[Command]) -> Result<String, RuntimeError> {
        let mut wire = String::new();
        commands.iter().for_each(|command| command.write_to(&mut wire));
        let Self { reader, writer } = self;
        // HAProxy stops reading while its replies are unread, so both must go on at once.
        let write = async { Ok(writer.write_all(wire.as_bytes()).await?) };
        let read = async {
            let mut outcome = Ok(String::new());
            for command in commands {
                let reply = read_reply(reader).await?;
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

    /// After a refusal, the store is as it was.
    pub async fn store(&mut self, stored: &StoredPem, is_new: bool) -> Result<(), RuntimeError> {
        let outcome = self.run(&Command::store(stored, is_new)).await;
        if let Err(RuntimeError::Refused { .. }) = outcome {
            let mut undo = vec![Command::abort_storing(stored)];
            undo.extend(is_new.then(|| Command::delete_stored(stored.kind, &stored.file)));
            self.attempt(&undo).await?;
        }
        outcome.map(drop)
    }

    /// Deletes lines of the certificate list. Of two lines with the same filters, the older goes.
    pub async fn delete_crt_list_lines(
        &mut self,
        crt_list: &[CrtListLine],
    ) -> Result<(), RuntimeError> {
        // HAProxy deletes a certificate's only line by the file's name, and needs the line's number
        // otherwise.
        let mut shared = Vec::new();
        for line in crt_list {
            let is_alone =
                self.attempt(&[Command::delete_crt_list_line(&line.certificate, None)]).await?;
            shared.extend((!is_alone).then_some(line));
        }
        if shared.is_empty() {
            return Ok(());
        }
        let lines = self.run(&[Command::show_crt_list()]).await?;
        // Each is `FILE:NUMBER [OPTIONS] FILTERS`. In reverse, the oldest of equal lines is kept.
        let numbers = HashMap::<_, u32>::from_iter(lines.lines().rev().filter_map(|line| {
            let (place, filters) = line.split_once(' ')?;
            let (file, number) = place.split_once(':')?;
            Some(((file, filters.rsplit("] ").next()?.trim()), number.parse().ok()?))
        }));
        let deletion = |CrtListLine { certificate, filters, .. }: &CrtListLine| {
            let number =
                numbers.get(&(certificates::file(certificate).as_str(), filters.as_str())).copied();
            Command::delete_crt_list_line(certificate, number)
        };
        self.run(&Vec::from_iter(shared.into_iter().map(deletion))).await.map(drop)
    }
}

/// An empty line ends each reply.
async fn read_reply(reader: &mut BufReader<OwnedReadHalf>) -> Result<String, RuntimeError> {
    let mut reply = Vec::new();
    loop {
        match timeout(TIMEOUT, reader.read_until(b'\n', &mut reply))
            .await
            .map_err(|_| RuntimeError::Silent)??
        {
            0 => return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()),
            1 => return Ok(String::from_utf8_lossy(&reply).trim_end().to_owned()),
            _ => {}
        }
    }
}
