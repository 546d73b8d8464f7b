use std::io;
use std::path::PathBuf;

/// Each of these ends start-up, and its text is the whole explanation.
#[derive(Debug, thiserror::Error)]
pub enum StartupError {
    #[error(
        "{0:?} was built without Lua, which --enable-gateway-api needs; use one built with USE_LUA=1"
    )]
    NoLua(PathBuf),
    #[error(
        "{0:?} was built without full QUIC support, which --enable-http3 needs; use one built with USE_QUIC=1 on OpenSSL 3.5.2 or newer"
    )]
    NoQuic(PathBuf),
    #[error(
        "cannot run HAProxy at {0:?}: {1}; install HAProxy 3.4.7 or newer, or name it with --haproxy"
    )]
    NoBinary(PathBuf, io::Error),
    #[error("{0:?} does not report an HAProxy version; name HAProxy 3.4.7 or newer with --haproxy")]
    NotHaproxy(PathBuf),
    #[error(
        "{0:?} is HAProxy {1}, and before 3.4.5 routes cannot be protected; install 3.4.7 or newer, or name it with --haproxy"
    )]
    TooOld(PathBuf, String),
    #[error("cannot use {0:?} for HAProxy's files: {1}; name another folder with --state-dir")]
    Folder(PathBuf, io::Error),
}
