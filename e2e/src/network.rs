//! A network namespace, for a replica that listens on the same ports as another.

use std::fs;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU8, Ordering};

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};

use crate::{World, eventually};

/// It reaches the pods and the world's API server. See [`crate::hawser::Launch::inside`].
pub struct Network {
    /// A process that only keeps the namespace alive.
    holder: Child,
    pub address: Ipv4Addr,
    pub(crate) kubeconfig: PathBuf,
}

impl Network {
    pub async fn new(world: &World) -> Self {
        static NEXT: AtomicU8 = AtomicU8::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        let [outside, address] = [1, 2].map(|host| Ipv4Addr::new(172, 31, number, host));
        let holder = Command::new("unshare").args(["--net", "cat"]).stdin(Stdio::piped()).spawn();
        let kubeconfig = world.folder.path().join(format!("network-{number}"));
        let network = Self { holder: holder.unwrap(), address, kubeconfig };

        let pid = network.pid();
        let namespace = |process: &str| fs::read_link(format!("/proc/{process}/ns/net")).unwrap();
        eventually("the network namespace exists", async || {
            (namespace(&pid) != namespace("self")).then_some(()).ok_or(String::new())
        })
        .await;
        let script = format!(
            "ip link add replica{number} type veth peer name eth0 netns {pid}
             ip address add {outside}/30 dev replica{number}
             ip link set replica{number} up
             nsenter --net --target {pid} sh -ec 'ip link set lo up
                 ip address add {address}/30 dev eth0
                 ip link set eth0 up
                 ip route add default via {outside}'"
        );
        assert!(Command::new("sh").args(["-ec", &script]).status().unwrap().success());
        fs::write(&network.kubeconfig, relay_api_server(world, outside).await).unwrap();
        network
    }

    pub(crate) fn pid(&self) -> String {
        self.holder.id().to_string()
    }
}

/// The API server listens only on loopback. Returns a kubeconfig that reaches it at `address`.
async fn relay_api_server(world: &World, address: Ipv4Addr) -> String {
    let kubeconfig = fs::read_to_string(&world.kubeconfig).unwrap();
    let server = kubeconfig.split_once("https://").unwrap().1.split('"').next().unwrap().to_owned();
    let listener = TcpListener::bind((address, 0)).await.unwrap();
    let relayed = format!("{}\", tls-server-name: \"127.0.0.1", listener.local_addr().unwrap());
    let kubeconfig = kubeconfig.replace(&server, &relayed);
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let mut server = TcpStream::connect(&server).await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut client, &mut server).await });
        }
    });
    kubeconfig
}

impl Drop for Network {
    fn drop(&mut self) {
        let _ = self.holder.kill();
        let _ = self.holder.wait();
    }
}
