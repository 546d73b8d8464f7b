use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use tempfile::TempDir;

use super::StartupError;
use crate::encoding::File;
use crate::encoding::{self, certificates};

/// A Unix socket's path has 107 bytes, and HAProxy adds a suffix while it binds.
const MAX_PATH_BYTES: usize = 80;

/// A reload by someone else would load stale files, and a missing file would end the master. With
/// this, such a reload fails and the worker keeps its state.
const GUARD: &str =
    ".alert \"Only Hawser may reload this HAProxy. It last loaded haproxy.cfg.loaded.\"\n";

const LOCK: &str = "lock";
const NEEDED_WHILE_RUNNING: [&str; 8] = [
    LOCK,
    encoding::CONFIG,
    encoding::MASTER_SOCKET,
    encoding::RUNTIME_SOCKET,
    encoding::EXIT_SOCKET,
    encoding::TLS_SOCKET,
    encoding::HANDOVER_SOCKET,
    encoding::HANDOVER_TLS_SOCKET,
];

/// Where HAProxy's files and sockets live, locked against a second instance.
pub struct Folder {
    path: PathBuf,
    /// Held open, since closing it would release the lock.
    lock: fs::File,
    /// Those of [`NEEDED_WHILE_RUNNING`] that the last load left in the folder.
    needed: Vec<&'static str>,
    _temporary: Option<TempDir>,
}

impl Folder {
    pub fn open(named: Option<&Path>) -> Result<Self, StartupError> {
        Self::create(named).map_err(|error| {
            StartupError::Folder(named.map_or_else(env::temp_dir, Path::to_owned), error)
        })
    }

    pub(super) fn create(named: Option<&Path>) -> io::Result<Self> {
        let (path, temporary) = match named {
            Some(path) => (std::path::absolute(path)?, None),
            None => {
                let folder = tempfile::Builder::new()
                    .prefix("hawser-")
                    .permissions(Permissions::from_mode(0o700))
                    .tempdir()?;
                (folder.path().to_owned(), Some(folder))
            }
        };
        if path.as_os_str().len() > MAX_PATH_BYTES || path.to_string_lossy().contains([',', '$']) {
            return Err(io::Error::other(format!(
                "its path must have at most {MAX_PATH_BYTES} bytes, and no ',' or '$'"
            )));
        }
        Ok(Self { lock: lock(&path)?, needed: Vec::new(), path, _temporary: temporary })
    }

    /// False if someone has deleted a file that HAProxy needs, as a cleaner of `/tmp` may.
    pub fn is_intact(&self) -> bool {
        self.needed.iter().all(|name| self.path.join(name).exists())
    }

    /// Makes the folder and its lock again if they are gone.
    pub fn restore(&mut self) -> io::Result<()> {
        if !self.path.join(LOCK).exists() {
            self.lock = lock(&self.path)?;
        }
        Ok(())
    }

    /// Call it after a load that succeeded. An operator's template may not make every socket.
    pub fn note_needed_files(&mut self) {
        self.needed =
            NEEDED_WHILE_RUNNING.into_iter().filter(|name| self.path.join(name).exists()).collect();
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, files: &[File]) -> io::Result<()> {
        for file in files {
            self.write_bytes(&file.path, file.content.as_bytes())?;
        }
        Ok(())
    }

    pub fn write_bytes(&self, path: &str, content: &[u8]) -> io::Result<()> {
        let path = self.path.join(path);
        path.parent().map_or(Ok(()), private_folder)?;
        self.replace(&path, content)
    }

    /// Once HAProxy has read the files, the keys leave the disk and the configuration is guarded.
    pub fn seal(&self) -> io::Result<()> {
        let config = self.path.join(encoding::CONFIG);
        let keys = fs::remove_dir_all(self.path.join(certificates::FOLDER));
        let kept = fs::copy(&config, config.with_extension("cfg.loaded"));
        // In place, since that works on a full disk too.
        fs::write(config, GUARD).and(keys).and(kept.map(drop))
    }

    /// A full disk must not leave half a configuration behind.
    fn replace(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.path)?;
        io::Write::write_all(&mut draft, content)?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    }
}

fn private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

fn lock(folder: &Path) -> io::Result<fs::File> {
    private_folder(folder)?;
    let lock = fs::File::create(folder.join(LOCK))?;
    lock.try_lock().map_err(|_| io::Error::other("another Hawser is using it"))?;
    Ok(lock)
}
