//! Puts a program where a test can run it.
//!
//! Linux refuses to run a file that is open for writing. A child that another test has just forked
//! holds all of this process's open files for a moment, so `install` does the writing.

use std::fs;
use std::path::Path;
use std::process::Command;

pub fn copy(from: &Path, to: &Path) {
    let status = Command::new("install").args([from, to]).status().unwrap();
    assert!(status.success(), "cannot install {}", to.display());
}

pub fn write(path: &Path, script: &str) {
    let draft = tempfile::NamedTempFile::new().unwrap();
    fs::write(&draft, script).unwrap();
    copy(draft.path(), path);
}
