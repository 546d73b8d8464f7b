//! Keeps the manual's tables equal to the ones here. `make docs` rewrites them.

use super::{Entry, Support, Trait, annotations, lost_settings, settings};

const MARKER: &str = "<!-- `make docs` writes what follows. -->\n";

fn row(entry: &Entry, with_scope: bool) -> String {
    let scope = match (entry.has(Trait::Host), entry.has(Trait::Ingress)) {
        _ if !with_scope => "",
        (true, _) => " host |",
        (_, true) => " Ingress |",
        _ => " path |",
    };
    let default = match (entry.default, with_scope && entry.has(Trait::Global)) {
        ("", false) => String::new(),
        ("", true) => "ConfigMap".to_owned(),
        (default, false) => format!("`{default}`"),
        (default, true) => format!("ConfigMap, `{default}`"),
    };
    let protects = if entry.has(Trait::Protects) { "yes" } else { "" };
    let support = format!("{:?}", entry.support).to_lowercase();
    format!(
        "| `{}` | {} | {default} |{scope} {protects} | {support} | {}. |\n",
        entry.name, entry.kind, entry.note
    )
}

fn lost_keys() -> String {
    let mut text = "\n## Keys without effect\n\n".to_owned()
        + "These keys of ingress-nginx do nothing here, and each gets a Warning. `hawser check` counts a key as a difference only\n"
        + "if users could notice its loss, and its value is not ingress-nginx's default.\n\n"
        + "| Keys | Noticeable | What happens |\n|---|---|---|\n";
    for group in lost_settings::GROUPS {
        let keys = Vec::from_iter(group.settings().map(|key| format!("`{}`", key.name))).join(", ");
        let noticed = if group.is_noticed { "yes" } else { "" };
        text += &format!("| {keys} | {noticed} | {} |\n", group.loss);
    }
    text
}

fn check(page: &str, sections: &[(&str, &[&Entry])], with_scope: bool, ending: &str) {
    let head = match with_scope {
        true => {
            "| Name | Type | Default | Scope | Protects | Support | Effect |\n|---|---|---|---|---|---|---|\n"
        }
        false => {
            "| Key | Type | Default | Protects | Support | Effect |\n|---|---|---|---|---|---|\n"
        }
    };
    let path = format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let found = std::fs::read_to_string(&path).unwrap();
    let mut wanted = found.split(MARKER).next().unwrap().to_owned() + MARKER;
    for (title, entries) in sections {
        wanted += &format!("\n## {title}\n\n{head}");
        wanted.extend(entries.iter().map(|entry| row(entry, with_scope)));
    }
    wanted += ending;
    if std::env::var_os("WRITE_DOCS").is_some() {
        std::fs::write(path, wanted).unwrap();
    } else {
        assert!(found == wanted, "docs/{page} differs from its table; run `make docs`");
    }
}

#[test]
fn the_manual_lists_every_annotation_and_key_as_declared() {
    check("annotations.md", annotations::SECTIONS, true, "");
    check("configmap.md", settings::SECTIONS, false, &lost_keys());
}

#[test]
fn every_default_passes_its_own_check() {
    for entry in
        annotations::entries().chain(settings::entries()).filter(|entry| !entry.default.is_empty())
    {
        assert_eq!((entry.check)(entry.default), Ok(()), "{}", entry.name);
    }
}

#[test]
fn at_least_125_of_the_138_annotations_work_or_are_safe_to_accept() {
    let names =
        std::collections::BTreeSet::from_iter(annotations::entries().map(|entry| entry.name));
    assert_eq!(names.len(), 138);
    assert!(
        annotations::entries().filter(|entry| entry.support != Support::Unsupported).count() >= 125
    );
}
