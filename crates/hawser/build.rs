//! Finds the commit that `hawser --version` shows.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

const DIGITS: usize = 12;

fn main() {
    // For builds that cannot see the repository, such as the Dockerfile's.
    println!("cargo::rerun-if-env-changed=HAWSER_COMMIT");
    let given = env::var("HAWSER_COMMIT").ok().filter(|commit| !commit.is_empty());
    let commit = given.or_else(from_package).or_else(from_git);
    println!("cargo::rustc-env=HAWSER_COMMIT={}", commit.as_deref().unwrap_or("unknown commit"));
}

/// `cargo package` records the commit in the package.
fn from_package() -> Option<String> {
    let record = fs::read_to_string(".cargo_vcs_info.json").ok()?;
    let (_, rest) = record.split_once(r#""sha1": ""#)?;
    Some(rest.get(..DIGITS)?.to_owned())
}

fn from_git() -> Option<String> {
    // A copy of the source may lie inside some other repository.
    git(&["ls-files", "--error-unmatch", "Cargo.toml"])?;
    // HEAD's log grows with each commit, where HEAD itself only names the branch.
    for name in ["HEAD", "logs/HEAD"] {
        let file = git(&["rev-parse", "--git-path", name])?;
        // Cargo would take a missing file as changed at every build.
        if Path::new(&file).exists() {
            println!("cargo::rerun-if-changed={file}");
        }
    }
    Some(git(&["rev-parse", "HEAD"])?.get(..DIGITS)?.to_owned())
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
