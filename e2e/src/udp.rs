//! A pod that speaks DNS over UDP, and a client for it.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use hickory_resolver::proto::op::{Message, Query};
use hickory_resolver::proto::rr::{RData, Record, RecordType};
use tokio::net::UdpSocket;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::pod::{PORT, unused_address};
use crate::wait::{patience, until_equal};

/// How long a query that may well be dropped waits for its answer.
const SHORT_WAIT: Duration = Duration::from_millis(200);

/// Answers each query with its own address, and echoes what is no query. It stops when dropped.
pub struct NameServer {
    pub ip: IpAddr,
    _task: JoinSet<()>,
}

impl NameServer {
    pub async fn start() -> Self {
        let (ip, mut task) = (unused_address(), JoinSet::new());
        let socket = UdpSocket::bind((ip, PORT)).await.unwrap();
        task.spawn(async move {
            let mut buffer = vec![0; 1 << 16];
            while let Ok((length, client)) = socket.recv_from(&mut buffer).await {
                if buffer[..length] == *UNANSWERED {
                    continue;
                }
                let reply = answer(&buffer[..length], ip).unwrap_or(buffer[..length].to_vec());
                socket.send_to(&reply, client).await.unwrap();
            }
        });
        Self { ip, _task: task }
    }
}

fn answer(query: &[u8], ip: IpAddr) -> Option<Vec<u8>> {
    let mut message = Message::from_vec(query).ok()?.into_response();
    let name = message.queries.first()?.name().clone();
    message.add_answer(Record::from_rdata(name, 1, RData::from(ip)));
    message.to_vec().ok()
}

/// Keeps one source port, and takes datagrams only from the address that it sends to.
pub struct UdpClient(UdpSocket);

impl UdpClient {
    pub async fn to(server: SocketAddr) -> Self {
        // With another source than the server's address, the kernel would choose that for a reply.
        let own = if server.is_ipv6() { "[::1]:0" } else { "127.0.0.1:0" };
        let socket = UdpSocket::bind(own).await.unwrap();
        socket.connect(server).await.unwrap();
        Self(socket)
    }

    /// The pod that answers one query, which is not repeated.
    pub async fn ask(&self) -> IpAddr {
        self.ask_within(patience()).await.expect("a query was lost")
    }

    pub async fn try_ask(&self) -> Option<IpAddr> {
        self.ask_within(SHORT_WAIT).await
    }

    pub async fn until_answered_by(&self, pod: IpAddr) {
        until_equal("the pod that answers", Some(pod), async || self.try_ask().await).await;
    }

    /// Sends a datagram that is no DNS message, and returns the reply.
    pub async fn exchange(&self, datagram: &[u8]) -> Vec<u8> {
        self.0.send(datagram).await.unwrap();
        self.receive().await
    }

    /// The next datagram that is not a late answer to a query.
    pub async fn receive(&self) -> Vec<u8> {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let length = timeout(patience(), self.0.recv(&mut buffer)).await.unwrap().unwrap();
            if Message::from_vec(&buffer[..length]).is_err() {
                return buffer[..length].to_vec();
            }
        }
    }

    async fn ask_within(&self, limit: Duration) -> Option<IpAddr> {
        let mut query = Message::query();
        query.add_query(Query::query("pod.test.".parse().unwrap(), RecordType::A));
        self.0.send(&query.to_vec().unwrap()).await.ok()?;
        let receive = async {
            let mut buffer = [0; 512];
            loop {
                let length = self.0.recv(&mut buffer).await.ok()?;
                let reply = Message::from_vec(&buffer[..length]).unwrap();
                if reply.metadata.id == query.metadata.id {
                    return reply.answers[0].data.ip_addr();
                }
            }
        };
        timeout(limit, receive).await.ok()?
    }
}

/// The one datagram that a [`NameServer`] does not answer.
pub const UNANSWERED: &[u8] = b"ignore me";
