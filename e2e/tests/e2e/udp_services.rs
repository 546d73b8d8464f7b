//! `--udp-services-configmap`. The tests of UDPRoute cover the relay that both use.

use hawser_e2e::objects::{config_map, udp_service, udp_slice};
use hawser_e2e::udp::{NameServer, UdpClient};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{World, eventually, free_ports};
use tokio::net::UdpSocket;

#[tokio::test]
async fn udp_services_come_and_go_without_a_reload_and_a_bad_entry_costs_only_itself() {
    let world = World::new().await;
    let (old, new) = (NameServer::start().await, NameServer::start().await);
    let (port, busy_port) = (free_ports(1), free_ports(1));
    let (key, busy_key) = (port.to_string(), busy_port.to_string());
    let [by_number, by_name, missing] =
        ["dns:53", "dns:dns", "missing:53"].map(|it| format!("{}/{it}", world.name));
    world.apply_all([udp_service("dns"), udp_slice("dns", [old.ip])]).await;
    world
        .apply(config_map("udp", &[(&key, &by_number), ("dns", &by_number), (&busy_key, "dns")]))
        .await;
    let hawser = world.hawser(&[&format!("--udp-services-configmap={}/udp", world.name)]).await;
    let client = UdpClient::to(([127, 0, 0, 1], port).into()).await;
    client.until_answered_by(old.ip).await;
    world.warned("udp", &["data[dns]", "write a port"]).await;
    world.warned("udp", &[&busy_key, "write namespace/service:port"]).await;

    world.apply(udp_slice("dns", [new.ip])).await;
    until_equal("the pod that answers", new.ip, async || client.ask().await).await;

    let holder = UdpSocket::bind(("0.0.0.0", busy_port)).await.unwrap();
    world.apply(config_map("udp", &[(&key, &missing), (&busy_key, &by_name)])).await;
    world.warned("udp", &[&key, "datagrams are dropped"]).await;
    hawser.logs(&["WARN", "cannot listen on UDP port", &busy_key]).await;
    drop(holder);
    UdpClient::to(([127, 0, 0, 1], busy_port).into()).await.until_answered_by(new.ip).await;

    world.apply(config_map("udp", &[])).await;
    eventually("the port is free", async || {
        UdpSocket::bind(("0.0.0.0", port)).await.map_err(|error| error.to_string())
    })
    .await;
    assert_eq!(hawser.loads().await, 1.0);
}
