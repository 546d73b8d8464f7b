use std::path::{self, PathBuf};
use std::time::Duration;
use std::{env, io};

use tokio::process::Command;
use tokio::time::timeout;
use tracing::warn;

use super::StartupError;
use crate::options::Options;

type Version = (u32, u32, u32);

/// On older versions a path with `..` passes a source range, and a TLS session resumes under
/// another authority.
const OLDEST: Version = (3, 4, 5);
const RECOMMENDED: Version = (3, 4, 7);

/// Checks the version and the features, and returns an absolute path: HAProxy runs, and executes itself again at
/// each reload, in another folder.
pub async fn locate(options: &Options) -> Result<PathBuf, StartupError> {
    let (binary, needs_lua) = (&options.binary, options.gateway.is_some());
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
    let output = timeout(
        Duration::from_secs(10),
        Command::new(&path).arg("-vv").kill_on_drop(true).output(),
    );
    let output =
        output.await.map_err(|_| StartupError::NotHaproxy(path.clone()))?.map_err(unusable)?;
    let banner = String::from_utf8_lossy(&output.stdout);
    let Some(version) = version(&banner) else {
        return Err(StartupError::NotHaproxy(path));
    };
    let text = format!("{}.{}.{}", version.0, version.1, version.2);
    if version < OLDEST {
        return Err(StartupError::TooOld(path, text));
    }
    if needs_lua && !banner.contains("+LUA") {
        return Err(StartupError::NoLua(path));
    }
    if options.http3 && !has_quic(&banner) {
        return Err(StartupError::NoQuic(path));
    }
    if version < RECOMMENDED {
        warn!("{path:?} is HAProxy {text}, which has known bugs; install 3.4.7 or newer");
    }
    Ok(path)
}

/// A build that only imitates the TLS library's QUIC interface refuses to bind with the usual settings.
fn has_quic(banner: &str) -> bool {
    let has = |feature| banner.split_whitespace().any(|word| word == feature);
    has("+QUIC") && !has("+QUIC_OPENSSL_COMPAT")
}

/// A development version, such as `3.4-dev9`, counts as the first release of its series.
fn version(banner: &str) -> Option<Version> {
    let (_, rest) = banner.split_once("Proxy version ")?;
    let dotted = rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let mut numbers = dotted.split('.').map(|number| number.parse().ok());
    Some((numbers.next()??, numbers.next()??, numbers.next().flatten().unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_version_is_read_from_every_style_of_banner() {
        for (banner, expected) in [
            ("HAProxy version 3.4.7-1 2026/10/14", Some((3, 4, 7))),
            ("HAProxy version 3.4.12 2027/03/01", Some((3, 4, 12))),
            ("HAProxy version 3.4-dev9-1234567 2026/04/15", Some((3, 4, 0))),
            ("HAProxy version 3.10-dev2-abc", Some((3, 10, 0))),
            ("HA-Proxy version 2.2.9", Some((2, 2, 9))),
            ("nginx version: 1.27", None),
        ] {
            assert_eq!(super::version(banner), expected, "{banner}");
        }
    }
}
