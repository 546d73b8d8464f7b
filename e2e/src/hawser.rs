//! The binary under test.

use std::cell::{Cell, RefCell};
use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::Once;

use tempfile::TempDir;

use crate::client::Request;
use crate::network::Network;
use crate::process::{self, Signal};
use crate::runtime_socket::RuntimeSocket;
use crate::wait::until_equal;
use crate::{built, eventually, free_ports};

pub struct Launch {
    address: Ipv4Addr,
    wrapper: Vec<String>,
    flags: Vec<String>,
    environment: Vec<(String, String)>,
}

pub struct Hawser {
    child: Child,
    folder: TempDir,
    state_dir: PathBuf,
    pub address: Ipv4Addr,
    pub http_port: u16,
    pub https_port: u16,
    pub healthz_port: u16,
    is_asked_over_http3: bool,
}

impl Launch {
    pub fn new(kubeconfig: &Path) -> Self {
        Self {
            address: Ipv4Addr::LOCALHOST,
            wrapper: Vec::new(),
            flags: vec![format!("--kubeconfig={}", kubeconfig.display())],
            environment: Vec::new(),
        }
    }

    /// A later flag replaces an earlier one.
    pub fn flags(mut self, flags: &[&str]) -> Self {
        self.flags.extend(flags.iter().map(ToString::to_string));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.to_owned(), value.to_owned()));
        self
    }

    /// A command that prepares something and then executes its remaining arguments.
    pub fn under(self, wrapper: &[&str]) -> Self {
        Self { wrapper: wrapper.iter().map(ToString::to_string).collect(), ..self }
    }

    /// Runs it in that network, with the world's own kubeconfig.
    pub fn inside(self, network: &Network) -> Self {
        Self { address: network.address, ..self }
            .under(&["nsenter", "--net", "--target", &network.pid()])
            .flags(&[&format!("--kubeconfig={}", network.kubeconfig.display())])
    }

    /// Shows the process a cgroup v2 tree with one CPU and this much memory. That takes no privilege
    /// on the host, and the kernel enforces neither.
    pub fn seeing_memory_limit(self, mebibytes: u64) -> Self {
        let script = format!(
            "mount -t tmpfs tmpfs /sys/fs/cgroup && cd /sys/fs/cgroup && echo 0::/ >own && \
             touch cgroup.controllers && echo 100000 100000 >cpu.max && echo {} >memory.max && \
             mount --bind own /proc/$$/cgroup && exec \"$@\"",
            mebibytes << 20
        );
        self.under(&["unshare", "--mount", "sh", "-c", &script, "-"])
    }

    pub fn spawn(self) -> Hawser {
        remember_panics();
        let (folder, port) = (TempDir::new().unwrap(), free_ports(3));
        let (http_port, https_port, healthz_port) = (port, port + 1, port + 2);
        let named = self.flags.iter().find_map(|flag| flag.strip_prefix("--state-dir="));
        let state_dir = named.map_or(folder.path().join("state"), PathBuf::from);
        let mut words = self.wrapper;
        words.extend([
            built("hawser").display().to_string(),
            format!("--http-port={http_port}"),
            format!("--https-port={https_port}"),
            format!("--healthz-port={healthz_port}"),
            format!("--state-dir={}", state_dir.display()),
        ]);
        words.extend(IS_OVER_HTTP3.get().then(|| "--enable-http3".to_owned()));
        let file = |name| File::create(folder.path().join(name)).unwrap();
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .args(self.flags)
            .envs(self.environment)
            .stdout(file("stdout"))
            .stderr(file("stderr"));
        Hawser {
            child: command.spawn().unwrap(),
            folder,
            state_dir,
            address: self.address,
            http_port,
            https_port,
            healthz_port,
            is_asked_over_http3: IS_OVER_HTTP3.get(),
        }
    }

    pub async fn ready(self) -> Hawser {
        let mut hawser = self.spawn();
        hawser.wait_until_ready().await;
        hawser
    }
}

impl Hawser {
    pub fn get(&self, url: &str) -> Request {
        let proxy = SocketAddr::from((self.address, self.http_port));
        let request = Request::new(proxy, self.https_port, url);
        if self.is_asked_over_http3 { request.http3() } else { request }
    }

    /// A request to the port for probes and metrics.
    pub fn probe(&self, path: &str) -> Request {
        Request::new(
            SocketAddr::from((self.address, self.healthz_port)),
            0,
            &format!("http://localhost{path}"),
        )
    }

    pub async fn wait_until_ready(&mut self) {
        until_equal("/readyz", "200", async || {
            assert_eq!(self.child.try_wait().unwrap(), None, "Hawser ended");
            self.probe("/readyz").outcome().await
        })
        .await
    }

    /// Waits for each `(URL, outcome)` in turn.
    pub async fn serves(&self, table: &[(&str, &str)]) {
        for (url, outcome) in table {
            self.get(url).until(outcome).await;
        }
        // An early row could have been right by chance, before the change arrived.
        for (url, outcome) in table {
            assert_eq!(self.get(url).outcome().await, *outcome, "{url}");
        }
    }

    /// The sum of the series whose lines start with this.
    pub async fn metric(&self, start: &str) -> f64 {
        let text = self.probe("/metrics").send().await.text();
        let values: Vec<f64> = text
            .lines()
            .filter(|line| line.starts_with(start))
            .map(|line| line.rsplit(' ').next().unwrap().parse().unwrap())
            .collect();
        assert!(!values.is_empty(), "no metric {start} in:\n{text}");
        values.iter().sum()
    }

    /// The load at start counts as one.
    pub async fn loads(&self) -> f64 {
        self.metric("hawser_reloads_total").await
    }

    pub fn log(&self) -> String {
        self.output("stderr")
    }

    pub fn access_log(&self) -> String {
        self.output("stdout")
    }

    /// Waits for a line of the log that holds all these words.
    pub async fn logs(&self, words: &[&str]) -> String {
        self.line("stderr", words).await
    }

    pub async fn logs_access(&self, words: &[&str]) -> String {
        self.line("stdout", words).await
    }

    pub fn state_dir(&self) -> PathBuf {
        self.state_dir.clone()
    }

    pub fn runtime(&self) -> RuntimeSocket {
        RuntimeSocket(self.state_dir().join("runtime.sock"))
    }

    pub fn master_socket(&self) -> RuntimeSocket {
        RuntimeSocket(self.state_dir().join("master.sock"))
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn master_pid(&self) -> u32 {
        process::children(self.pid())[0]
    }

    pub async fn worker_pid(&self) -> u32 {
        self.runtime().info("Pid").await as u32
    }

    /// The sum of the most memory that Hawser, HAProxy's master and its worker have each had.
    pub async fn peak_megabytes(&self) -> f64 {
        let pids = [self.pid(), self.master_pid(), self.worker_pid().await];
        pids.map(|pid| process::megabytes(pid, "VmHWM")).iter().sum()
    }

    pub fn signal(&self, signal: Signal) {
        process::signal(self.pid(), signal);
    }

    pub fn is_running(&self) -> bool {
        process::is_running(self.pid())
    }

    pub async fn exit(&mut self) -> ExitStatus {
        eventually("Hawser exits", async || self.child.try_wait().unwrap().ok_or(String::new()))
            .await
    }

    /// Sends SIGTERM and expects a clean exit.
    pub async fn stop(&mut self) {
        self.signal(Signal::TERM);
        assert_eq!(self.exit().await.code(), Some(0));
    }

    fn output(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    async fn line(&self, name: &str, words: &[&str]) -> String {
        eventually(&format!("{name} has a line with {words:?}"), async || {
            let text = self.output(name);
            let found = text.lines().find(|line| words.iter().all(|word| line.contains(word)));
            found.map(str::to_owned).ok_or_else(|| tail(&text))
        })
        .await
    }
}

/// From now on, each Hawser that this test starts has `--enable-http3`, and [`Hawser::get`] makes
/// requests over HTTP/3, for `http` URLs too.
pub fn switch_to_http3() {
    IS_OVER_HTTP3.set(true);
}

thread_local! {
    static IS_OVER_HTTP3: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// A failure is printed again after the logs, because CI may keep only the end of the output.
fn remember_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            LAST_PANIC.set(panic.to_string());
            print(panic);
        }));
    });
}

fn tail(text: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(12)..].iter().map(|line| format!("{line:.600}\n")).collect()
}

impl Drop for Hawser {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!(
                "--- Hawser's log:\n{}--- its access log:\n{}--- the failure again:\n{}",
                tail(&self.log()),
                tail(&self.access_log()),
                LAST_PANIC.with_borrow(|message| format!("{message:.2000}"))
            );
        }
    }
}
