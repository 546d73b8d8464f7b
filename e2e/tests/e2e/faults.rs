//! Faults under load, with a WebSocket open. Requests fail only while HAProxy itself is down, and
//! afterwards the proxy equals a fresh load.

use std::process::Command;

use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::client::WebSocket;
use hawser_e2e::control_plane::ControlPlane;
use hawser_e2e::load::Load;
use hawser_e2e::objects::{Ingress, config_map, read_rules, rule, slice, slice_at};
use hawser_e2e::pod::unused_address;
use hawser_e2e::process::{self, Signal};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, Pod, World};

use crate::changes::equals;

const RELOADING: (&str, &str) = ("use-gzip", "true");

struct Trial {
    world: World,
    hawser: Hawser,
    pod: Pod,
    load: Load,
    websocket: WebSocket,
    changes: usize,
}

fn protected(world: &World, clients: &str) -> Ingress {
    world.ingress("a").prefix("a.test/", "web").annotated("whitelist-source-range", clients)
}

async fn load(hawser: &Hawser) -> Load {
    Load::start(["http://a.test/", "http://b.test/"].map(|url| hawser.get(url))).await
}

impl Trial {
    async fn start(world: World, flags: &[&str]) -> Self {
        let pod = world.app("web").await;
        world.apply(protected(&world, "127.0.0.1")).await;
        // This one needs the agent.
        let scripted = world.ingress("b").prefix("b.test/", "web");
        world.apply(scripted.annotated("configuration-snippet", "add_header A $uri;")).await;
        let hawser = world.hawser_with(&[], flags).await;
        let load = load(&hawser).await;
        Self {
            websocket: hawser.get("ws://a.test/").websocket().await,
            world,
            hawser,
            pod,
            load,
            changes: 0,
        }
    }

    /// Replaces one Ingress by another, so that a missed deletion shows too.
    async fn change(&mut self) {
        self.world.delete(self.world.ingress(&format!("n{}", self.changes))).await;
        self.changes += 1;
        let name = format!("n{}", self.changes);
        self.world
            .apply(
                self.world
                    .ingress(&name)
                    .prefix(&format!("{name}.test/"), "web")
                    .annotated("rewrite-target", "/x"),
            )
            .await;
    }

    async fn catches_up(&mut self) {
        self.hawser.get(&format!("http://n{}.test/", self.changes)).until("web").await;
        assert!(self.websocket.echoes().await);
    }

    async fn ask_for_reload(&self) {
        self.world.apply(config_map("settings", &[RELOADING])).await;
    }

    async fn loaded(&self, times: f64) {
        until_equal("the number of loads", times, async || self.hawser.loads().await).await;
    }

    async fn nothing_has_failed(&mut self) {
        let fresh = load(&self.hawser).await;
        std::mem::replace(&mut self.load, fresh).finish_with_only(&["web"]).await;
    }

    /// HAProxy was down, so traffic is judged afresh.
    async fn resume(&mut self) {
        let fresh = load(&self.hawser).await;
        let outcomes = std::mem::replace(&mut self.load, fresh).finish().await;
        assert!(
            outcomes.keys().all(|outcome| outcome.parse::<u16>().is_err()),
            "a wrong answer: {outcomes:?}"
        );
        self.websocket = self.hawser.get("ws://a.test/").websocket().await;
    }

    /// `loads` counts the one at start.
    async fn finish(mut self, loads: f64) {
        self.change().await;
        self.catches_up().await;
        self.load.finish_with_only(&["web"]).await;
        let fresh =
            self.world.hawser(&[&format!("--configmap={}/settings", self.world.name)]).await;
        equals(&self.hawser, &fresh, "after the faults").await;
        assert_eq!(self.hawser.loads().await, loads);
    }
}

#[tokio::test]
async fn the_api_server_is_killed_and_comes_back_without_our_version() {
    let (mut plane, world) = ControlPlane::new().await;
    let mut trial = Trial::start(world, &[]).await;
    trial.change().await;
    trial.catches_up().await;
    // A restarted server's history begins at its start, which is after these changes.
    trial.hawser.signal(Signal::STOP);
    plane.kill();
    plane.start().await;
    trial.change().await;
    plane.kill();
    trial.hawser.signal(Signal::CONT);
    trial.hawser.logs(&["WARN", "cannot"]).await;
    trial.load.run_for(100).await;
    plane.start().await;
    trial.catches_up().await;
    trial.finish(1.0).await;
}

#[tokio::test]
async fn the_api_server_throttles_forgets_our_version_and_goes_silent() {
    let world = World::new().await;
    let api = ApiProxy::start(&world).await;
    let mut trial = Trial::start(world, &[&api.flag()]).await;
    for (words, fault) in
        [(["GET", "/"], Fault::Status(429)), (["/ingresses", "watch=true"], Fault::Expire)]
    {
        api.inject(&words, fault);
        api.close_connections();
        trial.change().await;
        api.wait_for_more(&["/ingresses"], 3).await;
        api.heal();
        trial.catches_up().await;
    }
    // A partition: open connections go silent, and new ones get no answer.
    api.inject(&["/"], Fault::Hold);
    api.mute_connections();
    trial.change().await;
    api.wait_for_more(&["/ingresses"], 1).await;
    api.heal();
    trial.finish(1.0).await;
}

#[tokio::test]
async fn rights_are_revoked_and_restored() {
    let world = World::new().await;
    let rights = [read_rules(), vec![rule("", &["configmaps"], &["list", "watch"])]].concat();
    world.grant("ClusterRole", rights.clone()).await;
    let user = world.as_user();
    let mut trial = Trial::start(world, &[&user]).await;
    trial.world.grant("ClusterRole", Vec::new()).await;
    trial.hawser.logs(&["WARN", "watch", "ingresses"]).await;
    trial.change().await;
    trial.load.run_for(100).await;
    trial.world.grant("ClusterRole", rights).await;
    trial.finish(1.0).await;
}

#[tokio::test]
async fn the_worker_and_the_master_are_killed_and_frozen() {
    let mut trial = Trial::start(World::new().await, &[]).await;
    for (at, (is_worker, signal)) in
        [(true, Signal::KILL), (false, Signal::KILL), (true, Signal::STOP), (false, Signal::STOP)]
            .into_iter()
            .enumerate()
    {
        trial.nothing_has_failed().await;
        process::signal(
            if is_worker { trial.hawser.worker_pid().await } else { trial.hawser.master_pid() },
            signal,
        );
        trial.change().await;
        if !is_worker && signal == Signal::STOP {
            // A frozen master does no harm until it is needed.
            trial.catches_up().await;
            trial.nothing_has_failed().await;
            trial.ask_for_reload().await;
        }
        trial.loaded(at as f64 + 2.0).await;
        trial.resume().await;
    }
    trial.hawser.logs(&["loaded HAProxy", "reason=worker_frozen"]).await;
    trial.finish(5.0).await;
}

#[tokio::test]
async fn someone_else_reloads_and_a_command_fails_midway() {
    let mut trial = Trial::start(World::new().await, &[]).await;
    assert!(trial.hawser.master_socket().ask("reload").await.starts_with("Success=0"));
    trial.change().await;
    trial.catches_up().await;
    let pods = [Pod::start("web").await, Pod::start("web").await, Pod::start("web").await];
    // This takes the name that the pod's server is about to get, as one of several.
    let add =
        format!("add server {}_web_80/watched-{1}:8080 {1}:8080", trial.world.name, pods[1].ip);
    let taken = trial.hawser.runtime().ask(&add).await;
    assert!(taken.contains("registered"), "{taken}");
    trial.world.apply(slice("web", pods.iter().chain([&trial.pod]))).await;
    trial.hawser.logs(&["loaded HAProxy", "reason=command_failed"]).await;
    trial.finish(2.0).await;
}

#[tokio::test]
async fn while_a_reload_is_refused_routes_still_change() {
    let world = World::new().await;
    let template = world.folder.path().join("template");
    std::fs::write(
        &template,
        include_str!("../../../templates/haproxy.cfg.tera").to_owned()
            + "{% if compression %}nonsense{% endif %}",
    )
    .unwrap();
    let mut trial = Trial::start(world, &[&format!("--template={}", template.display())]).await;
    trial.ask_for_reload().await;
    trial.hawser.logs(&["ERROR", "refused", "nonsense"]).await;
    assert_eq!(trial.hawser.metric("hawser_last_reload_successful").await, 0.0);
    trial.change().await;
    trial.catches_up().await;
    trial.world.apply(config_map("settings", &[])).await;
    trial.loaded(2.0).await;
    trial.finish(2.0).await;
}

#[tokio::test]
async fn while_the_state_folder_is_full_routes_still_change() {
    let world = World::new().await;
    let folder = world.folder.path().join("small");
    std::fs::create_dir(&folder).unwrap();
    assert!(
        Command::new("mount")
            .args(["-t", "tmpfs", "-o", "size=2m", "small"])
            .arg(&folder)
            .status()
            .unwrap()
            .success()
    );
    let state = format!("--state-dir={}", folder.join("state").display());
    let mut trial = Trial::start(world, &[&state]).await;
    assert!(std::fs::write(folder.join("filler"), vec![1; 3 << 20]).is_err());
    trial.ask_for_reload().await;
    trial.hawser.logs(&["ERROR", "No space left"]).await;
    trial.change().await;
    trial.catches_up().await;
    std::fs::remove_file(folder.join("filler")).unwrap();
    trial.loaded(2.0).await;
    trial.finish(2.0).await;
}

#[tokio::test]
async fn a_thousand_changes_arrive_at_once() {
    let world = World::new().await;
    let api = ApiProxy::start(&world).await;
    let trial = Trial::start(world, &[&api.flag()]).await;
    let world = &trial.world;
    world.apply_all((0..50).map(|n| hawser_e2e::objects::service(&format!("s{n}")))).await;
    let change = |n: usize| match (format!("s{}", n / 2 % 50), n % 2) {
        _ if n.is_multiple_of(10) => {
            protected(world, &format!("127.0.0.1,10.0.{}.0/24", n / 10)).into()
        }
        (name, 0) => slice_at(&name, [unused_address()]),
        (name, _) => world
            .ingress(&name)
            .prefix(&format!("{name}.test/{n}"), &name)
            .annotated("limit-rps", &n.to_string())
            .into(),
    };
    // A small API server cannot write a thousand in a second, so they are held back and then let
    // go, while more follow as fast as it takes them.
    api.hold_answers(true);
    world.apply_all((0..1000).map(change)).await;
    api.hold_answers(false);
    world.apply_all((1000..1300).map(change)).await;
    trial.finish(1.0).await;
}
