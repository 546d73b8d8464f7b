//! The instructions that HAProxy runs for a request, by callgrind. Unlike times, these hardly differ
//! between runs.

use std::fs;
use std::process::Command;

use crate::fleet::Fleet;
use crate::subject::Subject;
use crate::throughput::Contender;
use crate::{QUIET, kinds};

const REQUESTS: u32 = 500;
const CLIENTS: u32 = 2;

pub async fn count_all(fleet: &Fleet) {
    let folder = fleet.world.folder.path();
    let wrapper = folder.join("counted-haproxy");
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = -W ] || exec haproxy \"$@\"\n\
         exec valgrind --quiet --tool=callgrind --trace-children=yes \
         --callgrind-out-file={}/counts.%p haproxy \"$@\"\n",
        folder.display()
    );
    hawser_e2e::program::write(&wrapper, &script);
    let counted = format!("--haproxy={}", wrapper.display());
    // Loading all routes under callgrind would take minutes.
    let only_few = format!("--watch-namespace={}", fleet.world.name);
    let flags = [&*counted, &only_few, QUIET[0], QUIET[1]];

    let hawser = Subject::hawser(fleet, &flags).await;
    print_counts(fleet, &kinds::ingresses(fleet, &hawser).await).await;
    drop(hawser);
    let shipped = Subject::hawser(fleet, &flags[..2]).await;
    let plain = Contender::new("a plain route, as shipped", &shipped, "http://r3.test/");
    print_counts(fleet, &[plain]).await;
    drop(shipped);
    let hawser = kinds::gateway(fleet, &flags).await;
    print_counts(fleet, &kinds::http_routes(&hawser)).await;
}

async fn print_counts(fleet: &Fleet, contenders: &[Contender<'_>]) {
    for contender in contenders {
        contender.wait_until_served().await;
    }
    for contender in contenders {
        // The first requests fill caches and open connections to the pods.
        contender.send(REQUESTS / 5, CLIENTS);
        let worker = *contender.subject.pids().last().unwrap();
        take_count(fleet, worker);
        contender.send(REQUESTS, CLIENTS);
        let each = take_count(fleet, worker) / f64::from(REQUESTS);
        println!("{}: {:.1} thousand instructions", contender.name, each / 1000.0);
    }
}

/// The instructions since the last call.
fn take_count(fleet: &Fleet, pid: u32) -> f64 {
    let dump = Command::new("vgdb").args([&format!("--pid={pid}"), "dump"]).output().unwrap();
    assert!(dump.status.success(), "{}", String::from_utf8_lossy(&dump.stderr));
    let mut files = fs::read_dir(fleet.world.folder.path()).unwrap().map(|it| it.unwrap().path());
    let start = format!("/counts.{pid}.");
    let file = files.find(|path| path.to_string_lossy().contains(&start)).unwrap();
    let counts = fs::read_to_string(&file).unwrap();
    fs::remove_file(file).unwrap();
    counts.lines().find_map(|line| line.strip_prefix("summary: ")).unwrap().parse().unwrap()
}
