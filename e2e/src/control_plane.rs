//! An API server of a test's own, for those that would disturb the shared one.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::{World, eventually, free_ports};

pub struct ControlPlane {
    folder: TempDir,
    port: u16,
    child: Option<Child>,
}

impl ControlPlane {
    pub async fn new() -> (Self, World) {
        let mut plane = Self { folder: TempDir::new().unwrap(), port: free_ports(3), child: None };
        plane.start().await;
        let world = World::in_cluster(&plane.folder.path().join("kubeconfig")).await;
        (plane, world)
    }

    pub async fn start(&mut self) {
        let ready = self.folder.path().join("ready");
        let _ = std::fs::remove_file(&ready);
        let mut command =
            Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/control-plane"));
        self.child = Some(
            command
                .arg(self.folder.path())
                .arg(self.port.to_string())
                .process_group(0)
                .spawn()
                .unwrap(),
        );
        eventually("the API server is ready", async || {
            ready.exists().then_some(()).ok_or(String::new())
        })
        .await;
    }

    pub fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            let _ = child.wait();
        }
    }
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        self.kill();
    }
}
