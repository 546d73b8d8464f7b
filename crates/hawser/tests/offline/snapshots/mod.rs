//! Snapshots of `check` and `render` for the application manifests. `make snapshots` rewrites them.
//!
//! `common.snap` holds what is rendered without any Ingress, and each manifest's snapshot holds only
//! the lines that differ from that.

pub mod masking;

use std::fmt::Write;

use hawser_e2e::command::{MANIFESTS, hawser};
use similar::{ChangeTag, TextDiff};

use masking::masked;

/// The lines that were removed and added, under the headings of their files.
pub fn difference(before: &str, after: &str) -> String {
    let (mut out, mut unprinted_heading) = (String::new(), None);
    for change in TextDiff::from_lines(before, after).iter_all_changes() {
        let line = change.value();
        if line.starts_with(masking::HEADING) {
            unprinted_heading = None;
        }
        match change.tag() {
            ChangeTag::Equal if line.starts_with(masking::HEADING) => {
                unprinted_heading = Some(line)
            }
            ChangeTag::Equal => {}
            tag => {
                if let Some(heading) = unprinted_heading.take() {
                    write!(out, "  {heading}").unwrap();
                }
                write!(out, "{tag} {line}").unwrap();
            }
        }
    }
    out
}

async fn rendered(file: &str, input: &str) -> String {
    let ran = hawser(&["render", "-f", file], input).await;
    ran.says(0, &[]);
    masked(&ran.out)
}

async fn rendered_without_ingresses() -> String {
    rendered("-", "{apiVersion: v1, kind: Service, metadata: {name: unused}}\n---\n").await
}

fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!(
        {snapshot_path => "expected", prepend_module_to_snapshot => false, omit_expression => true},
        { insta::assert_snapshot!(name, text) }
    );
}

#[tokio::test]
async fn what_is_rendered_for_everyone_matches_its_snapshot() {
    assert_snapshot("common", &rendered_without_ingresses().await);
}

#[tokio::test]
async fn what_is_checked_and_rendered_for_each_application_matches_its_snapshot() {
    let common = rendered_without_ingresses().await;
    let files = Vec::from_iter(std::fs::read_dir(MANIFESTS).unwrap().map(|it| it.unwrap().path()));
    assert!(files.len() >= 27);
    for path in files {
        let file = path.to_str().unwrap();
        let checked = hawser(&["check", "-f", file], "").await;
        let changed = difference(&common, &rendered(file, "").await);
        let text = format!(
            "$ hawser check (exit code {})\n{}\n$ hawser render (compared with common.snap)\n{changed}",
            checked.code, checked.out
        );
        assert_snapshot(path.file_stem().unwrap().to_str().unwrap(), &text);
    }
}
