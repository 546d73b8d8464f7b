use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use std::{fs, io};

use rustix::process::{self as os, Pid, Signal, WaitOptions};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::{Child, ChildStderr, Command};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::health_reports::HealthReports;
use crate::encoding;
use crate::runtime::Client;

/// Tens of thousands of certificates take a while.
const LOAD_TIMEOUT: Duration = Duration::from_secs(600);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ALERTS: usize = 4;

/// HAProxy's master process. Dropping it ends the master and all its workers.
pub struct Master {
    child: Child,
    group: Option<Pid>,
    folder: PathBuf,
    socket: PathBuf,
    alerts: JoinHandle<String>,
    reports: HealthReports,
    /// The master that this one replaced, while its workers finish their connections.
    predecessor: Option<Box<Master>>,
}

#[derive(Debug, thiserror::Error)]
pub enum MasterError {
    #[error("HAProxy refused its configuration: {0}")]
    Refused(String),
    #[error("cannot reach HAProxy's master: {0}")]
    Unreachable(#[from] io::Error),
}

impl Master {
    /// Call it on a thread that lives as long as the process: the master dies with that thread.
    pub fn spawn(
        binary: &Path,
        folder: &Path,
        stdout: Stdio,
        reports: HealthReports,
    ) -> io::Result<Self> {
        Self::run(Command::new(binary), folder, stdout, reports)
    }

    /// Starts a master that takes over from this one, and then stops it gracefully. Without
    /// `inherit`, it binds sockets of its own, and this one's stop listening just before.
    pub fn spawn_successor(
        &mut self,
        binary: &Path,
        stdout: Stdio,
        inherit: bool,
    ) -> io::Result<Self> {
        let pid = self.child.id().ok_or(io::ErrorKind::NotFound)?;
        let aside = self.folder.join(format!("master-{pid}.sock"));
        if self.socket.exists() {
            fs::rename(&self.socket, &aside)?;
        }
        self.socket = aside;
        let mut command = Command::new(binary);
        if inherit {
            command.arg("-x").arg(self.folder.join(encoding::RUNTIME_SOCKET));
        }
        command.args(["-sf", &pid.to_string()]);
        Self::run(command, &self.folder, stdout, self.reports.clone())
    }

    /// Keeps the master that it replaced until that ends. The one before that ends now.
    pub async fn follow(&mut self, mut predecessor: Self) {
        if let Some(earlier) = predecessor.predecessor.take() {
            earlier.kill().await;
        }
        self.predecessor = Some(Box::new(predecessor));
    }

    fn run(
        mut command: Command,
        folder: &Path,
        stdout: Stdio,
        reports: HealthReports,
    ) -> io::Result<Self> {
        // Workers that outlive their master become our children, so we can wait for them.
        #[cfg(target_os = "linux")]
        os::set_child_subreaper(Some(os::getpid()))?;
        let socket = folder.join(encoding::MASTER_SOCKET);
        // Master-worker mode, in the foreground, with a socket for the master.
        command.args(["-W", "-db", "-f", encoding::CONFIG, "-S"]);
        command.arg(format!("{},mode,600", socket.display()));
        // In a group of its own, it does not hear a terminal's Ctrl-C before we have drained it.
        command
            .current_dir(folder)
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(Stdio::piped());
        let parent = os::getpid();
        let die_with_parent = move || {
            #[cfg(target_os = "linux")]
            os::set_parent_process_death_signal(Some(Signal::KILL))?;
            if os::getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::Other.into()) }
        };
        // SAFETY: the closure makes two system calls, and neither allocates nor locks.
        #[allow(unsafe_code)]
        unsafe {
            command.pre_exec(die_with_parent);
        }
        let mut child = command.spawn()?;
        let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let alerts = tokio::spawn(log_messages(child.stderr.take(), reports.clone()));
        Ok(Self {
            child,
            group,
            folder: folder.to_owned(),
            socket,
            alerts,
            reports,
            predecessor: None,
        })
    }

    /// Waits for a worker that is serving and is not `former`.
    pub async fn worker(&mut self, former: Option<u64>) -> Result<(Client, u64), MasterError> {
        let socket = self.folder.join(encoding::RUNTIME_SOCKET);
        let search = async {
            loop {
                if let Ok(mut client) = Client::connect(&socket).await
                    && let Ok(info) = client.info().await
                    && info.number("Stopping") == 0
                    && Some(info.number("Pid")) != former
                {
                    return (client.watching(info.number("Pid")), info.number("Pid"));
                }
                sleep(Duration::from_millis(5)).await;
            }
        };
        tokio::select! {
            found = timeout(LOAD_TIMEOUT, search) => Ok(found.map_err(io::Error::from)?),
            status = self.child.wait() => {
                let alerts = timeout(ANSWER_TIMEOUT, &mut self.alerts).await.ok().and_then(Result::ok);
                Err(MasterError::Refused(alerts.filter(|text| !text.is_empty()).unwrap_or(status?.to_string())))
            }
        }
    }

    /// After a failed reload the master counts every worker as old, and would close their listeners
    /// at the next reload.
    pub async fn can_reload(&self) -> io::Result<bool> {
        let table = self.ask("show proc", ANSWER_TIMEOUT).await?;
        Ok(worker_pids(table.split("# old workers").next().unwrap_or_default()).next().is_some())
    }

    /// The listeners stay open, and the old worker finishes its requests.
    pub async fn reload(&self) -> Result<(), MasterError> {
        let reply = self.ask("reload", LOAD_TIMEOUT).await?;
        match reply.lines().next() {
            Some("Success=1") => Ok(()),
            Some("Success=0") => {
                let alerts: Vec<_> = reply.lines().filter_map(alert).take(MAX_ALERTS).collect();
                Err(MasterError::Refused(alerts.join(" ")))
            }
            _ => Err(io::Error::other("it ended during the reload").into()),
        }
    }

    /// Every worker's answer to a runtime command, old ones included.
    pub async fn ask_workers(&self, command: &str) -> io::Result<Vec<String>> {
        let mut all = Vec::new();
        let masters = std::iter::once(self).chain(self.predecessor.as_deref());
        for master in masters.filter(|master| master.child.id().is_some() && master.socket.exists())
        {
            for pid in worker_pids(&master.ask("show proc", ANSWER_TIMEOUT).await?) {
                all.push(master.ask(&format!("@!{pid} {command}"), ANSWER_TIMEOUT).await?);
            }
        }
        Ok(all)
    }

    /// Closes the listeners. The master exits once the last connection has ended.
    pub fn stop_gracefully(&mut self) {
        if let (None, Some(pid)) = (self.exit_status(), self.group) {
            let _ = os::kill_process(pid, Signal::USR1);
        }
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.predecessor.take_if(|predecessor| predecessor.exit_status().is_some());
        self.child.try_wait().ok().flatten()
    }

    pub async fn exited(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Resolves once its predecessor has exited too.
    pub async fn all_exited(&mut self) {
        let _ = self.child.wait().await;
        if let Some(predecessor) = &mut self.predecessor {
            let _ = predecessor.child.wait().await;
        }
    }

    /// Returns once the ports are free.
    pub async fn kill(mut self) {
        if let Some(predecessor) = self.predecessor.take() {
            Box::pin(predecessor.kill()).await;
        }
        let Some(group) = self.group.take() else { return };
        let _ = os::kill_process_group(group, Signal::KILL);
        let reaped = async {
            let _ = self.child.wait().await;
            while os::waitpgid(group, WaitOptions::NOHANG).is_ok() {
                sleep(Duration::from_millis(2)).await;
            }
        };
        let _ = timeout(ANSWER_TIMEOUT, reaped).await;
    }

    async fn ask(&self, question: &str, deadline: Duration) -> io::Result<String> {
        let exchange = async {
            let mut stream = UnixStream::connect(&self.socket).await?;
            stream.write_all(format!("{question}\n").as_bytes()).await?;
            stream.shutdown().await?;
            let mut reply = Vec::new();
            stream.read_to_end(&mut reply).await?;
            Ok(String::from_utf8_lossy(&reply).into_owned())
        };
        timeout(deadline, exchange).await?
    }
}

impl Drop for Master {
    fn drop(&mut self) {
        if let Some(group) = self.group {
            let _ = os::kill_process_group(group, Signal::KILL);
        }
        let _ = fs::remove_file(&self.socket);
    }
}

/// From the answer to `show proc`.
fn worker_pids(table: &str) -> impl Iterator<Item = &str> {
    table.lines().filter_map(|row| {
        let mut columns = row.split_whitespace();
        columns.next().filter(|_| columns.next() == Some("worker"))
    })
}

/// Passes HAProxy's messages to the debug log, and returns its first alerts when it ends.
async fn log_messages(stderr: Option<ChildStderr>, reports: HealthReports) -> String {
    let Some(stderr) = stderr else { return String::new() };
    let mut alerts = Vec::new();
    let mut lines = BufReader::new(stderr).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        let line = String::from_utf8_lossy(&line);
        reports.note(&line);
        let alert = alert(&line);
        // Failed loads are reported elsewhere, so only crashes are logged here.
        if alert.is_some_and(|text| text.contains("exited with code")) || line.starts_with("FATAL")
        {
            tracing::warn!(target: "haproxy", "{line}");
        } else {
            tracing::debug!(target: "haproxy", "{line}");
        }
        alerts.extend(alert.filter(|_| alerts.len() < MAX_ALERTS).map(str::to_owned));
    }
    alerts.join(" ")
}

fn alert(line: &str) -> Option<&str> {
    Some(line.strip_prefix("[ALERT]")?.split_once(" : ")?.1)
}
