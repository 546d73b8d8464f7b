//! A controller under measurement.

use std::fs::{self, File};
use std::net::IpAddr;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use hawser_e2e::certificates::Pair;
use hawser_e2e::client::Request;
use hawser_e2e::hawser::Launch;
use hawser_e2e::wait::patience;
use hawser_e2e::{Hawser, World, free_ports, process};

use crate::fleet::Fleet;

const CLEANING_UP: Duration = Duration::from_secs(5);

pub struct Subject {
    pub name: &'static str,
    pub start: Duration,
    pub ports: (u16, u16),
    pub running: Running,
}

pub enum Running {
    Hawser(Hawser),
    Other(Child),
}

/// It ends with the sandbox, unless it is ended sooner.
pub fn haproxy(world: &World, name: &str, global: &str, sections: &str) -> Child {
    let path = world.folder.path().join(name);
    // Room for an idle connection to each of thousands of pods.
    let limits = "maxconn 16000\n no strict-limits";
    let defaults =
        "defaults\n mode http\n timeout connect 5s\n timeout client 60s\n timeout server 60s";
    fs::write(&path, format!("global\n {limits}\n {global}\n{defaults}\n{sections}")).unwrap();
    Command::new("haproxy").args(["-q", "-db", "-f"]).arg(path).spawn().unwrap()
}

/// The tests' own waits ask ever more rarely, which would add to the time.
async fn first_success(request: Request) {
    let started = Instant::now();
    while request.outcome().await != "200" {
        assert!(started.elapsed() < patience(), "the subject does not start");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// Of all the process's threads that are alive, to the nanosecond.
fn cpu_of(pid: u32) -> Duration {
    let spent = fs::read_dir(format!("/proc/{pid}/task")).unwrap().filter_map(|thread| {
        let counts = fs::read_to_string(thread.ok()?.path().join("schedstat")).ok()?;
        counts.split(' ').next()?.parse::<u64>().ok()
    });
    Duration::from_nanos(spent.sum())
}

impl Subject {
    pub async fn hawser(fleet: &Fleet, flags: &[&str]) -> Self {
        Self::launched(fleet.world.launch(flags)).await
    }

    pub async fn launched(launch: Launch) -> Self {
        let started = Instant::now();
        // The access log is written, and no disk takes part.
        let launch = launch.under(&["sh", "-c", "exec \"$@\" >/dev/null", "sh"]);
        let hawser = launch.spawn();
        first_success(hawser.probe("/readyz")).await;
        Self {
            name: "Hawser",
            start: started.elapsed(),
            ports: (hawser.http_port, hawser.https_port),
            running: Running::Hawser(hawser),
        }
    }

    pub async fn traefik(fleet: &Fleet, flags: &[&str]) -> Self {
        Self::traefik_at(fleet, free_ports(2), flags).await
    }

    /// It serves HTTP on `port`, and HTTPS on the next.
    pub async fn traefik_at(fleet: &Fleet, port: u16, flags: &[&str]) -> Self {
        let (folder, default) =
            (fleet.world.folder.path(), Pair::new("default", &["default.test"]));
        // Without one it makes a key at every change.
        let store = serde_json::json!({"tls": {"stores": {"default": {"defaultCertificate": {"certFile": default.chain, "keyFile": default.key}}}}});
        fs::write(folder.join("store.yaml"), store.to_string()).unwrap();
        fleet
            .world
            .apply(hawser_e2e::objects::ingress_class(
                &fleet.world.name,
                "traefik.io/ingress-controller",
            ))
            .await;
        let started = Instant::now();
        let mut command = Command::new("traefik");
        command
            .args([
                format!("--entrypoints.web.address=:{port}"),
                format!("--entrypoints.secure.address=:{}", port + 1),
            ])
            .args([
                "--entrypoints.secure.http.tls=true",
                "--providers.providersthrottleduration=0",
                "--global.checknewversion=false",
            ])
            .arg(format!("--providers.kubernetesingress.ingressclass={}", fleet.world.name))
            .arg(format!("--providers.file.filename={}", folder.join("store.yaml").display()))
            .args(flags)
            .stdout(File::create(folder.join("traefik.log")).unwrap())
            .stderr(Stdio::null());
        let child = command.spawn().unwrap();
        let mut subject = Self {
            name: "Traefik",
            start: Duration::ZERO,
            ports: (port, port + 1),
            running: Running::Other(child),
        };
        // It serves all that it has listed at once.
        first_success(subject.get("http://r3.test/")).await;
        subject.start = started.elapsed();
        subject
    }

    /// HAProxy with these pods and no rules.
    pub fn bare(fleet: &Fleet, [first, second]: [IpAddr; 2]) -> Self {
        let (port, pair) = (free_ports(2), Pair::new("secure", &["secure.test"]));
        let pem = fleet.world.folder.path().join(format!("bare-{port}.pem"));
        fs::write(&pem, pair.chain + &pair.key).unwrap();
        let listen = format!(
            "listen bare\n bind :{port}\n bind :{} ssl crt {} no-tls-tickets\n balance roundrobin\n \
             server a {first}:8080\n server b {second}:8080\n",
            port + 1,
            pem.display()
        );
        Self {
            name: "bare HAProxy",
            start: Duration::ZERO,
            ports: (port, port + 1),
            running: Running::Other(haproxy(&fleet.world, &format!("bare-{port}"), "", &listen)),
        }
    }

    pub fn get(&self, url: &str) -> Request {
        Request::new(([127, 0, 0, 1], self.ports.0).into(), self.ports.1, url)
    }

    /// The controller first.
    pub fn pids(&self) -> Vec<u32> {
        match &self.running {
            Running::Hawser(hawser) => {
                [vec![hawser.pid(), hawser.master_pid()], process::children(hawser.master_pid())]
                    .concat()
            }
            Running::Other(child) => vec![child.id()],
        }
    }

    /// `None` for another controller.
    pub async fn metric(&self, start: &str) -> Option<f64> {
        if let Running::Hawser(hawser) = &self.running {
            Some(hawser.metric(start).await)
        } else {
            None
        }
    }

    /// Once it has also cleaned up after the changes so far. A scrape costs CPU, so this looks rarely.
    pub async fn cpu_at_rest(&self) -> Duration {
        loop {
            tokio::time::sleep(CLEANING_UP).await;
            let cpu = self.cpu();
            if self.metric("hawser_draining_objects").await.is_none_or(|left| left == 0.0) {
                return cpu;
            }
        }
    }

    pub fn cpu(&self) -> Duration {
        self.pids().into_iter().map(cpu_of).sum()
    }

    pub fn controller_cpu(&self) -> Duration {
        cpu_of(self.pids()[0])
    }

    pub fn memory(&self) -> String {
        let each = Vec::from_iter(self.pids().into_iter().map(process::proportional_megabytes));
        let resident: f64 = self.pids().into_iter().map(|it| process::megabytes(it, "VmRSS")).sum();
        let (alone, all) = (each[0], each.iter().sum::<f64>());
        format!(
            "{alone:.0} MB alone, {all:.0} MB with its proxy, {resident:.0} MB as resident sets"
        )
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        if let Running::Other(child) = &mut self.running {
            child.kill().and_then(|()| child.wait()).unwrap();
        }
    }
}
