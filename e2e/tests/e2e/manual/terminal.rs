//! The reader's shell. Its kubectl works in the test's namespace, and its curl reaches only the
//! proxy, whatever host a URL names.

use std::fs;
use std::path::PathBuf;

use hawser_e2e::command::{Ran, run};
use hawser_e2e::pod::AUTHORITY;
use hawser_e2e::{World, built};
use tokio::process::Command;

pub struct Terminal {
    folder: PathBuf,
}

impl Terminal {
    pub async fn open(world: &World) -> Self {
        let terminal = Self { folder: world.folder.path().join("terminal") };
        fs::create_dir_all(terminal.folder.join("manifests")).unwrap();
        fs::copy(&world.kubeconfig, terminal.folder.join("kubeconfig")).unwrap();
        terminal.save("authority.crt", &AUTHORITY.pem());
        let enter = format!("kubectl config set-context --current --namespace {}", world.name);
        terminal.run(&enter, "").await.says(0, &[]);
        terminal
    }

    /// The ports 8080 and 8443 are those that the manual has `kubectl port-forward` open.
    pub fn lead_curl_to(&self, http: u16, https: u16) {
        let routes = [("443", https), ("8443", https), ("", http)];
        let routes = routes.map(|(from, to)| format!("connect-to = \":{from}:127.0.0.1:{to}\"\n"));
        let options = "silent\nshow-error\nmax-time = 60\ncacert = authority.crt\n";
        self.save(".curlrc", &(routes.concat() + options));
    }

    pub fn save(&self, name: &str, text: &str) {
        fs::write(self.folder.join(name), text).unwrap();
    }

    pub async fn run(&self, line: &str, input: &str) -> Ran {
        let binaries = built("hawser").parent().unwrap().display().to_string();
        let mut shell = Command::new("bash");
        shell
            .args(["-o", "pipefail", "-c", line])
            .current_dir(&self.folder)
            .env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()))
            .env("KUBECONFIG", self.folder.join("kubeconfig"))
            .env("CURL_HOME", &self.folder)
            .env("address", "127.0.0.1");
        run(&mut shell, input).await
    }
}
