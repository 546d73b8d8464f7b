//! What the cluster tests add to the harness of the end-to-end tests.

pub mod balancer;
mod endpoints;
pub mod pods;
pub mod release;
pub mod site;

use std::env;

use tokio::process::Command;

pub use pods::Pods;
pub use release::Release;
pub use site::Site;

/// Commands run here, so that their paths are those that the manual prints.
pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

pub fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set: use `make test-cluster`"))
}

/// The repository and tag of the image under test.
pub fn image() -> (String, String) {
    image_in("IMAGE")
}

pub fn image_in(variable: &str) -> (String, String) {
    let image = setting(variable);
    let (repository, tag) = image.rsplit_once(':').unwrap_or_else(|| panic!("{image} needs a tag"));
    (repository.to_owned(), tag.to_owned())
}

/// Splits `line` at spaces, and passes `more` whole. Gives the output, or all that a failure said.
pub async fn try_run(line: &str, more: &[&str]) -> Result<String, String> {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    let output = command.args(words).args(more).current_dir(ROOT).kill_on_drop(true).output().await;
    let output = output.unwrap_or_else(|error| panic!("cannot run {line}: {error}"));
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(out) } else { Err(out + &err) }
}

pub async fn run(line: &str) -> String {
    try_run(line, &[]).await.unwrap_or_else(|said| panic!("{line}: {said}"))
}
