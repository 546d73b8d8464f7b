//! The manual's links lead somewhere, and its troubleshooting page explains every reason.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use hawser_haproxy::{LoadReason, ProxyError};
use hawser_translate::Reason;
use hawser_translate::gateway::ConditionKind;
use regex::Regex;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The strings in the translator of Gateway API that look like a condition's reason, and are not.
const NOT_REASONS: &str = "All AllowInsecureFallback ConfigMap Exact ExtensionRef Gateway Hostname \
    ListenerSet None Passthrough PathPrefix RegularExpression ReplaceFullPath ReplacePrefixMatch \
    RequestHeaderModifier RequestMirror RequestRedirect ResponseHeaderModifier Same Secret \
    Selector Service System Terminate In Conflict";

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// What the pattern's first group matches, throughout the text.
fn captured(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// The names that head the rows in this section of the troubleshooting page.
fn explained(heading: &str) -> BTreeSet<String> {
    let page = read("docs/troubleshooting.md");
    let section = page.split_once(&format!("\n## {heading}\n")).unwrap().1;
    captured(r"\n\| `(\w+)` \|", section.split("\n## ").next().unwrap())
}

fn names<T: ToString>(all: impl IntoIterator<Item = T>) -> BTreeSet<String> {
    all.into_iter().map(|name| name.to_string()).collect()
}

#[test]
fn every_reason_for_a_failed_request_has_a_row() {
    assert_eq!(explained("Failed requests"), names(ProxyError::ALL.iter().map(|it| it.label())));
}

#[test]
fn every_reason_for_a_warning_has_a_row() {
    assert_eq!(explained("Warning Events"), names(Reason::ALL));
}

#[test]
fn every_reason_for_a_reload_has_a_row() {
    assert_eq!(explained("Reloads"), names(LoadReason::ALL.iter().map(|it| it.label())));
}

#[test]
fn every_reason_for_a_dropped_datagram_has_a_row() {
    let source = read("crates/agent/src/udp/metrics.rs");
    assert_eq!(explained("Dropped UDP datagrams"), captured(r#"Self::\w+ => "(\w+)""#, &source));
}

#[test]
fn every_reason_for_a_dropped_span_has_a_row() {
    let source = read("crates/controller/src/telemetry/spans/metrics.rs");
    let labels = source.split_once("] = [").unwrap().1.split_once(']').unwrap().0;
    assert_eq!(explained("Dropped spans"), captured(r#""(\w+)""#, labels));
}

#[test]
fn every_condition_has_a_row() {
    assert_eq!(explained("Conditions"), names(ConditionKind::ALL.map(|it| format!("{it:?}"))));
}

/// These reasons are plain strings, so they are found in the source.
#[test]
fn every_reason_of_a_condition_has_a_row() {
    let files = files_below(&Path::new(ROOT).join("crates/translate/src/gateway"));
    let source = String::from_iter(files.iter().map(read));
    let words = captured(r#""([A-Z][a-z]\w*)""#, &source);
    assert_eq!(explained("Reasons of conditions"), &words - &names(NOT_REASONS.split(' ')));
}

/// As GitHub makes them from a page's headings.
fn anchors(page: &str) -> BTreeSet<String> {
    let is_kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
    let anchor = |heading: &String| {
        String::from_iter(heading.to_lowercase().replace(' ', "-").chars().filter(is_kept))
    };
    captured(r"(?m)^#+ (.+)$", page).iter().map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let root = Path::new(ROOT);
    let mut pages = files_below(&root.join("docs"));
    let others = ["README.md", "CONTRIBUTING.md", "SECURITY.md", "templates/README.md"];
    pages.extend(others.map(|page| root.join(page)));
    pages.retain(|page| page.extension().is_some_and(|it| it == "md"));
    let mut broken = Vec::new();
    for page in pages {
        for link in captured(r"\]\(([^):]+)\)", &read(&page)) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || anchors(&read(target)).contains(anchor)) {
                broken.push(format!("{}: {link}", page.file_name().unwrap().display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
