//! HAProxy's connections. Each carries many questions at once, answered in any order.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hawser_haproxy::spoe::{Frame, MAX_FRAME_BYTES, Sockets, hello};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::OwnedReadHalf;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc;

use crate::agent::Agent;
use crate::cpu_pool;
use crate::registry::PolicyRegistry;

const MAX_QUEUED_ANSWERS: usize = 64;

/// Listens at once, and serves until the process ends. `threads` is the number of HAProxy's.
pub fn start(sockets: Sockets, threads: usize) -> io::Result<PolicyRegistry> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        // Only some requests come here, and HAProxy does most of the work even for those.
        .worker_threads(threads.div_ceil(2).clamp(1, 8))
        .max_blocking_threads(cpu_pool::MAX_THREADS)
        .thread_name("agent")
        .enable_all()
        .build()?;
    let entered = runtime.enter();
    let listener = listen(&sockets.agent)?;
    let policies = PolicyRegistry::default();
    let agent = Arc::new(Agent::new(policies.clone(), sockets.exit)?);
    drop(entered);
    std::thread::Builder::new().spawn(move || runtime.block_on(serve(listener, agent)))?;
    Ok(policies)
}

fn listen(path: &Path) -> io::Result<UnixListener> {
    let _ = fs::remove_file(path);
    let listener = UnixListener::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// Only HAProxy connects, and its own limit on connections bounds the questions.
async fn serve(listener: UnixListener, agent: Arc<Agent>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                tokio::spawn(serve_connection(stream, agent.clone()));
            }
            // Out of descriptors, most likely.
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}

async fn serve_connection(stream: UnixStream, agent: Arc<Agent>) -> Option<()> {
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
                let frame = reply_to.acknowledge(message.question, &variables);
                // A frame that is too large would jam the connection for everyone on it.
                let frame = if frame.len() <= max_frame {
                    frame
                } else {
                    reply_to.acknowledge(message.question, &[])
                };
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
