use std::path::{self, Path, PathBuf};
use std::time::Duration;
use std::{env, io};

use tokio::process::Command;
use tokio::time::timeout;

use super::StartupError;

const OLDEST: (u32, u32) = (3, 4);

/// Checks the version, and returns an absolute path: HAProxy runs, and executes itself again at
/// each reload, in another folder.
pub async fn locate(binary: &Path) -> Result<PathBuf, StartupError> {
    let unusable = |error| StartupError::NoBinary(binary.to_owned(), error);
    let on_path = || {
        env::split_paths(&env::var_os("PATH")?)
            .map(|dir| dir.join(binary))
            .find(|file| file.is_file())
    };
    let found = if binary.components().count() > 1 { Some(binary.to_owned()) } else { on_path() };
    let path = found
        .ok_or_else(|| io::Error::other("not found on PATH"))
        .and_then(path::absolute)
        .map_err(unusable)?;
    let output =
        timeout(Duration::from_secs(10), Command::new(&path).arg("-v").kill_on_drop(true).output());
    let output =
        output.await.map_err(|_| StartupError::NotHaproxy(path.clone()))?.map_err(unusable)?;
    match series(&String::from_utf8_lossy(&output.stdout)) {
        Some(series) if series >= OLDEST => Ok(path),
        Some((major, minor)) => Err(StartupError::TooOld(path, format!("{major}.{minor}"))),
        None => Err(StartupError::NotHaproxy(path)),
    }
}

fn series(banner: &str) -> Option<(u32, u32)> {
    let (_, version) = banner.split_once("Proxy version ")?;
    let mut numbers = version.split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_series_is_read_from_every_style_of_banner() {
        for (banner, expected) in [
            ("HAProxy version 3.4.7-1 2026/10/14", Some((3, 4))),
            ("HAProxy version 3.10-dev2-abc", Some((3, 10))),
            ("HA-Proxy version 2.2.9", Some((2, 2))),
            ("nginx version: 1.27", None),
        ] {
            assert_eq!(super::series(banner), expected, "{banner}");
        }
    }
}
