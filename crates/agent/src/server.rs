//! HAProxy's connections. Each carries many questions at once, answered in any order.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use hawser_haproxy::Capacity;
use hawser_haproxy::spoe::{Frame, MAX_FRAME_BYTES, Sockets, hello};
use hawser_model::{Model, Socket as GatewaySocket, Touched};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::OwnedReadHalf;
use tokio::sync::mpsc;

use crate::agent::Agent;
use crate::budget::Budget;
use crate::pod_tls::TlsRelay;
use crate::registry::PolicyRegistry;
use crate::relay::Relay;
use crate::socket::Socket;
use crate::udp::{UdpMetrics, UdpRelay};
use crate::waits::Waits;

const MAX_QUEUED_ANSWERS: usize = 64;

pub struct Options {
    pub capacity: Capacity,
    pub has_ipv6: bool,
    /// Whether descriptors are set aside for UDP and for TLS to pods.
    pub relays_flows: bool,
}

/// The sync loop's side of the agent.
pub struct Handle {
    policies: PolicyRegistry,
    tls: TlsRelay,
    udp: UdpRelay,
    waits: Waits,
}

impl Handle {
    /// Call it before HAProxy gets the model. UDP follows the model at once.
    pub fn expect(&mut self, model: &Model, touched: &Touched) {
        self.policies.expect(model, touched);
        self.tls.expect(model, touched);
        self.udp.follow(model, touched);
    }

    /// Begins to forget what was replaced. Call it once HAProxy runs the model.
    pub fn confirm(&mut self) {
        self.policies.confirm();
        self.tls.confirm();
    }

    /// Waits for a UDP socket that cannot be bound, and gives the cause. Safe to cancel.
    pub async fn next_busy_socket(&mut self) -> Option<(GatewaySocket, String)> {
        self.udp.next_failure().await
    }

    /// When the oldest request that is waiting in the agent came to it.
    pub fn waiting_since(&self) -> Option<Instant> {
        self.waits.oldest()
    }
}

/// Listens at once, and serves until the process ends.
pub fn start(sockets: Sockets, options: &Options, metrics: UdpMetrics) -> io::Result<Handle> {
    let Options { capacity, has_ipv6, relays_flows } = options;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        // Only some requests come here, and HAProxy does most of the work even for those.
        .worker_threads(capacity.threads.div_ceil(2).clamp(1, 8))
        .thread_name("agent")
        .enable_all()
        .build()?;
    let entered = runtime.enter();
    let (policies, waits, budget) =
        (PolicyRegistry::default(), Waits::default(), Budget::take(capacity, *relays_flows));
    let mut socket = Socket::bind(sockets.agent)?;
    let agent =
        Arc::new(Agent::new(policies.clone(), waits.clone(), budget, sockets.exit.clone())?);
    let tls = TlsRelay::new(runtime.handle().clone(), sockets.folder, budget);
    let udp = UdpRelay::new(runtime.handle().clone(), budget.udp_flows, *has_ipv6, metrics);
    runtime
        .spawn(Relay::new(sockets.exit, budget, agent.clone()).serve(Socket::bind(sockets.relay)?));
    drop(entered);
    // HAProxy's own limit on connections bounds the questions.
    let serve = async move {
        loop {
            tokio::spawn(serve_connection(socket.accept().await, agent.clone()));
        }
    };
    std::thread::Builder::new().spawn(move || runtime.block_on(serve))?;
    Ok(Handle { policies, tls, udp, waits })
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
