//! Chooses the template for `haproxy.cfg`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use hawser_haproxy::render::Template;

/// Loads the operator's own template, or the built-in one if none is named.
pub fn load(own: Option<&Path>) -> Result<Template> {
    match own {
        Some(path) => {
            read(path).with_context(|| format!("cannot use --template {}", path.display()))
        }
        None => Ok(Template::new(None)?),
    }
}

fn read(path: &Path) -> Result<Template> {
    let text = fs::read_to_string(path)?;
    // Some editors write a byte-order mark, which HAProxy would take for part of a keyword.
    Ok(Template::new(Some(text.trim_start_matches('\u{feff}')))?)
}
