//! Clients that are not small requests on open connections, each beside bare HAProxy.

use hawser_e2e::objects::slice_at;

use crate::QUIET;
use crate::fleet::{Fleet, certificate, pods, service};
use crate::subject::{Subject, haproxy};
use crate::throughput::{Contender, race};

const MEGABYTE: usize = 1_000_000;

pub async fn compare(fleet: &Fleet) {
    let large_pods = pods(251);
    let file = fleet.world.folder.path().join("megabyte");
    std::fs::write(&file, vec![b'x'; MEGABYTE]).unwrap();
    let sections = format!(
        "frontend large\n bind {}:8080,{}:8080\n \
         http-request return status 200 content-type text/plain file {}\n",
        large_pods[0],
        large_pods[1],
        file.display()
    );
    let global = format!("nbthread 1\n tune.bufsize {}", MEGABYTE + MEGABYTE / 10);
    let mut application = haproxy(&fleet.world, "large", &global, &sections);
    let objects = [
        service("megabyte"),
        slice_at("megabyte", large_pods),
        fleet.ingress("megabyte", "megabyte").into(),
        certificate("secure"),
        fleet.ingress("secure", "r3").tls("secure.test", "secure").into(),
    ];
    fleet.world.apply_all(objects).await;

    let hawser = Subject::hawser(fleet, &QUIET).await;
    let (bare, bare_large) = (Subject::bare(fleet, pods(0)), Subject::bare(fleet, large_pods));
    for (what, floor, url, connection, requests) in [
        ("a new connection for each request", &bare, "http://r3.test/", "close", 2000),
        ("a TLS handshake for each request", &bare, "https://secure.test/", "close", 300),
        ("responses of 1 MB", &bare_large, "http://megabyte.test/", "keep-alive", 300),
    ] {
        println!("{what}:");
        let contenders = [floor, &hawser].map(|subject| Contender {
            requests,
            ..Contender::new(subject.name, subject, url).with_header("connection", connection)
        });
        race(&contenders, 11).await;
    }
    application.kill().and_then(|()| application.wait()).unwrap();
}
