//! A TCP load balancer that sends straight to pods, and acts on each change late, as an NLB does.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::net::{TcpListener, TcpStream};

use super::Site;
use super::endpoints::Endpoints;

/// The ready endpoints, and when they were seen.
type History = Arc<Mutex<Vec<(Instant, Vec<IpAddr>)>>>;

/// Returns where it listens, until the test ends. It starts out knowing the present pods.
pub async fn start(site: &Site, service: &str, delay: Duration) -> SocketAddr {
    let endpoints = Endpoints::of(&site.world, service);
    let history = History::new(Mutex::new(vec![(Instant::now(), endpoints.ready().await)]));
    let recorder = history.clone();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_millis(250)).await;
            let pods = endpoints.ready().await;
            recorder.lock().unwrap().push((Instant::now(), pods));
        }
    });

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let history = history.lock().unwrap();
            let known = history.iter().rfind(|(seen, _)| seen.elapsed() >= delay);
            if let Some(pod) = fastrand::choice(&known.unwrap_or(&history[0]).1) {
                tokio::spawn(relay(client, *pod));
            }
        }
    });
    address
}

/// There is no second try: a pod that is gone costs the client its request.
async fn relay(mut client: TcpStream, pod: IpAddr) {
    let connect = tokio::time::timeout(Duration::from_secs(10), TcpStream::connect((pod, 80)));
    if let Ok(Ok(mut server)) = connect.await {
        let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
    }
}
