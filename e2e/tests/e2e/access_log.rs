//! What the access log and the metrics tell of connections, TLS and responses.

use hawser_e2e::certificates::Pair;
use hawser_e2e::objects::{config_map, secret, service, slice_at};
use hawser_e2e::pod::{AUTHORITY, PORT, unused_address};
use hawser_e2e::wait::{eventually, until_equal};
use hawser_e2e::{Hawser, World};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::forwarding::plain_site;

const FORMAT: &str = r#"{"uri": "$uri", "port": $server_port, "from": $remote_port,
    "connection": $connection, "nth": $connection_requests, "user": "$remote_user",
    "tls": "$ssl_protocol", "cipher": "$ssl_cipher", "sni": "$ssl_server_name",
    "tag": "$http_x_tag", "page": "$arg_page", "cookie": "$cookie_Id",
    "pod": "$upstream_http_x_made", "sent": "$sent_http_x_made", "server": "$sent_http_server",
    "rest": "$proxy_protocol_port$proxy_protocol_server_addr$ssl_client_s_dn$ssl_client_i_dn$ssl_client_serial$ssl_client_fingerprint$ssl_client_verify",
    "more": "$server_addr $realip_remote_addr $hostname $pid $ssl_session_reused"}"#;

async fn logged(hawser: &Hawser, path: &str) -> Value {
    serde_json::from_str(&hawser.logs_access(&[&format!("\"{path}\"")]).await).unwrap()
}

#[tokio::test]
async fn a_format_shows_the_connection_its_tls_and_the_responses_headers() {
    let world = World::new().await;
    let _web = world.app("web").await;
    let edited = world.ingress("b").prefix("a.test/edited", "web");
    let edited = edited.annotated("configuration-snippet", "more_set_headers 'X-Made: later';");
    world.apply_all([world.ingress("a").prefix("a.test/", "web").into(), edited.into()]).await;
    let settings = [("log-format-upstream", FORMAT), ("log-format-escape-json", "true")];
    let hawser = world.hawser_with(&settings, &[]).await;
    let request = |path: &str| {
        let request = hawser.get(&format!("https://a.test{path}?page=2")).header("x-tag", "t");
        // The user is `a`, a line break and `b`.
        let request = request.header("authorization", "Basic YQpiOnB3").header("cookie", "Id=7");
        request.header("x-reply", "X-Made: first")
    };
    let mut connection = request("/").connect().await.unwrap();
    for path in ["/plain", "/edited"] {
        connection.send(&request(path)).await.unwrap();
    }
    request("/other").post(1).send().await;

    let plain = logged(&hawser, "/plain").await;
    let wanted = json!({
        "port": hawser.https_port, "nth": 1, "user": "a_b", "tls": "TLSv1.3", "sni": "a.test",
        "tag": "t", "page": "2", "cookie": "7", "pod": "first", "sent": "first", "server": "hawser",
        "rest": "",
    });
    for (name, value) in wanted.as_object().unwrap() {
        assert_eq!(&plain[name], value, "{name} in {plain}");
    }
    assert!(plain["cipher"].as_str().unwrap().starts_with("TLS_"), "{plain}");
    let (edited, other) = (logged(&hawser, "/edited").await, logged(&hawser, "/other").await);
    assert_eq!(json!([edited["pod"], edited["sent"], edited["nth"]]), json!(["first", "later", 2]));
    for name in ["connection", "from"] {
        assert_eq!(edited[name], plain[name]);
        assert_ne!(other[name], plain[name]);
    }
}

#[tokio::test]
async fn a_failure_of_tls_towards_a_pod_is_named_with_or_without_a_hop() {
    let (world, hawser, _) = plain_site(&[]).await;
    let address = unused_address();
    let listener = TcpListener::bind((address, PORT)).await.unwrap();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let _ = stream.read(&mut [0; 4096]).await;
            let _ = stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").await;
        }
    });
    let over_tls = |name: &str, service| {
        let ingress = world.ingress(name).prefix(&format!("{name}.test/"), service);
        ingress.annotated("backend-protocol", "HTTPS")
    };
    let checked = |name, authority| {
        let checks = [("proxy-ssl-secret", authority), ("proxy-ssl-verify", "on")];
        over_tls(name, "web").annotated_with(&checks).into()
    };
    let objects = [
        service("clear"),
        slice_at("clear", [address]),
        secret("ca", &[("ca.crt", Pair::new("other", &[]).chain.as_bytes())]),
        over_tls("clear", "clear").into(),
        secret("pods", &[("ca.crt", AUTHORITY.pem().as_bytes())]),
        checked("stranger", "ca"),
        // The name to check defaults to the Service's, which the pod's certificate lacks.
        checked("misnamed", "pods"),
    ];
    world.apply_all(objects).await;
    for (host, reason) in [
        ("clear", "backend_tls_handshake"),
        ("stranger", "backend_tls_certificate"),
        ("misnamed", "backend_tls_certificate"),
    ] {
        for method in ["GET", "POST"] {
            hawser.get(&format!("http://{host}.test/{host}")).method(method).until("502").await;
            let line = hawser.logs_access(&[&format!("{method} /{host} "), "\" 502 "]).await;
            assert!(line.ends_with(&format!("reason={reason}")), "{line}");
        }
    }
}

#[tokio::test]
async fn a_clients_failed_handshake_is_counted_and_a_balancers_probe_is_not() {
    let (_world, hawser, _) = plain_site(&[]).await;
    let connect = async || TcpStream::connect(("127.0.0.1", hawser.https_port)).await.unwrap();
    drop(connect().await);
    let mut stream = connect().await;
    stream.write_all(b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n").await.unwrap();
    let _ = stream.read_to_end(&mut Vec::new()).await;
    hawser.get("https://a.test/last").send().await;
    hawser.logs_access(&["/last"]).await;
    let count = async || hawser.metric("hawser_tls_handshake_failures_total").await;
    until_equal("the failed handshakes", 1.0, count).await;
}

#[tokio::test]
async fn how_the_log_is_written_changes_without_a_reload() {
    let world = World::new().await;
    let hawser = world.hawser_with(&[("disable-access-log", "true")], &[]).await;
    for (settings, start) in [
        (("log-format-escape-json", "true"), "{\"time\""),
        (("log-format-upstream", "own $status"), "own 404"),
    ] {
        world.apply(config_map("settings", &[settings])).await;
        eventually("a line in the new format", async || {
            hawser.get("http://a.test/").send().await;
            let log = hawser.access_log();
            if log.contains(start) { Ok(()) } else { Err(log) }
        })
        .await;
    }
    // This applies only after the settings before it have.
    let _web = world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    hawser.serves(&[("http://a.test/", "web")]).await;
    assert_eq!(hawser.loads().await, 1.0);
}
