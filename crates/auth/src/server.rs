//! HAProxy's connections. Each carries many questions at once, answered in any order.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hawser_haproxy::agent::{Frame, MAX_FRAME_BYTES, hello};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::OwnedReadHalf;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc;

use crate::Agent;

const MAX_QUEUED_ANSWERS: usize = 64;

pub fn listen(path: &Path) -> io::Result<UnixListener> {
    let _ = fs::remove_file(path);
    let listener = UnixListener::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// Only HAProxy connects, and its own limit on connections bounds the questions.
pub async fn serve(listener: UnixListener, agent: Arc<Agent>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(converse(stream, agent.clone()))),
            // Out of descriptors, most likely.
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}

async fn converse(stream: UnixStream, agent: Arc<Agent>) -> Option<()> {
    let (reader, mut writer) = stream.into_split();
    let mut reader = BufReader::new(reader);
    let Frame::Hello(max_frame) = read(&mut reader).await? else { return None };
    writer.write_all(&hello(max_frame)).await.ok()?;
    let (answers, mut queue) = mpsc::channel::<Vec<u8>>(MAX_QUEUED_ANSWERS);
    let write = async {
        let mut frames = Vec::new();
        while queue.recv_many(&mut frames, MAX_QUEUED_ANSWERS).await > 0 {
            writer.write_all(&std::mem::take(&mut frames).concat()).await.ok()?;
        }
        None
    };
    let listen = async {
        while let Frame::Notify(reply_to, message) = read(&mut reader).await? {
            let (agent, answers) = (agent.clone(), answers.clone());
            tokio::spawn(async move {
                let variables = agent.answer(&message).await.unwrap_or_default();
                let frame = reply_to.acknowledge(&message.name, &variables);
                // A frame that is too large would jam the connection for everyone on it.
                let frame =
                    if frame.len() <= max_frame { frame } else { reply_to.acknowledge("", &[]) };
                let _ = answers.send(frame).await;
            });
        }
        None
    };
    tokio::select! {
        end = write => end,
        end = listen => end,
    }
}

async fn read(reader: &mut BufReader<OwnedReadHalf>) -> Option<Frame> {
    let length =
        usize::try_from(reader.read_u32().await.ok()?).ok().filter(|it| *it <= MAX_FRAME_BYTES)?;
    let mut bytes = vec![0; length];
    reader.read_exact(&mut bytes).await.ok()?;
    Frame::parse(&bytes)
}
