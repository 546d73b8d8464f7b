//! Takes out of `render`'s output whatever can change while the proxy's behaviour stays the same.
//!
//! A digest hashes the name of a Rust type, so moving a type changes the digest, the order of the
//! entries that are sorted by it, and the map that holds a table of patterns. Each digest therefore
//! becomes a number such as `<1>`, in the order in which routes refer to it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Starts the line that names a file.
pub const HEADING: &str = "==> ";
const CONFIG: &str = "haproxy.cfg";
/// The order of lines in these files follows hosts, paths and ports, and never a digest.
const ROOTS: [&str; 4] = ["maps/routes.map", "maps/passthrough.map", "maps/tcp.map", "certs.list"];
/// Nearly every key in these files holds the digest of what its entry belongs to.
const KEYED_BY_DIGEST: [&str; 3] = ["maps/patterns-N.map", "maps/policies.map", "maps/ranges.map"];

static DIGEST: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9a-f]{24}").unwrap());
static CERTIFICATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----").unwrap()
});
/// Each pattern, with what replaces it.
const VARYING: [(&str, &str); 6] = [
    // The digest of a table of patterns picks one of several maps, and a route names that map.
    (r"(?m)^# ==> maps/patterns-\d+", "# ==> maps/patterns-N"),
    (r"\|\d+:([gm][0-9a-f]{24})", "|N:$1"),
    // These follow the machine's processors, memory and support for IPv6.
    (r"nbthread \d+", "nbthread <threads>"),
    (r"(?m)^    maxconn \d+", "    maxconn <connections>"),
    (r"sc2_conn_cur le \d+", "sc2_conn_cur le <uploads>"),
    (r"(?m)^ *bind \[::\]:.*", ""),
];

type Files<'a> = BTreeMap<&'a str, Vec<&'a str>>;

/// Each run makes up a new default certificate, which also stands in for Secrets that are left out.
pub fn without_certificates(printed: &str) -> String {
    CERTIFICATE.replace_all(printed, "<certificate>").into_owned()
}

/// What `render` printed, without comments and blank lines, and with all that varies masked.
pub fn masked(printed: &str) -> String {
    let mut text = without_certificates(printed);
    for (pattern, replacement) in VARYING {
        text = Regex::new(pattern).unwrap().replace_all(&text, replacement).into_owned();
    }
    let mut files = split_into_files(&text);
    let digests = digests_in_order_of_use(&files);
    let position = |digest: &str| digests.iter().position(|known| *known == digest);
    for name in KEYED_BY_DIGEST {
        // The sort is stable, so the patterns of one table stay in the order in which they are tried.
        if let Some(lines) = files.get_mut(name) {
            lines.sort_by_key(|line| owner(line).and_then(position));
        }
    }
    let number = |found: &Captures| match position(&found[0]) {
        Some(position) => format!("<{}>", position + 1),
        None => "<digest>".to_owned(),
    };
    let mut sections = Vec::new();
    for (name, lines) in files {
        let section = format!("{HEADING}{name}\n{}\n", lines.join("\n"));
        let section = DIGEST.replace_all(&section, number).into_owned();
        sections.push(if name == CONFIG { with_sorted_backends(&section) } else { section });
    }
    sections.sort();
    sections.concat()
}

fn split_into_files(text: &str) -> Files<'_> {
    let mut files = Files::new();
    for section in text.split("# ==> ").skip(1) {
        let (name, content) = section.split_once(" <==\n").unwrap();
        let lines = content.lines().map(str::trim_end);
        let lines = lines.filter(|line| !line.is_empty() && !line.trim_start().starts_with('#'));
        files.entry(name).or_default().extend(lines);
    }
    files
}

/// The digest in the key of a map's entry.
fn owner(line: &str) -> Option<&str> {
    let key = line.split(' ').next()?;
    DIGEST.find(key).map(|found| found.as_str())
}

/// Starts at the routes, and follows each digest to the entries that it owns.
fn digests_in_order_of_use<'a>(files: &Files<'a>) -> Vec<&'a str> {
    let lines_of = |names: &[&str]| -> Vec<&'a str> {
        names.iter().filter_map(|name| files.get(name)).flatten().copied().collect()
    };
    let entries = lines_of(&KEYED_BY_DIGEST);
    let (mut digests, mut unread) =
        (Vec::new(), std::collections::VecDeque::from(lines_of(&ROOTS)));
    while let Some(line) = unread.pop_front() {
        for digest in DIGEST.find_iter(line).map(|found| found.as_str()) {
            if !digests.contains(&digest) {
                digests.push(digest);
                unread.extend(entries.iter().filter(|entry| owner(entry) == Some(digest)));
            }
        }
    }
    digests
}

/// Two backends for one Service port are ordered by their digests. Services' backends come last in
/// the file, and are the only ones with `_` in their names.
fn with_sorted_backends(config: &str) -> String {
    let first = Regex::new(r"\nbackend [^ \n]*_").unwrap().find(config);
    let Some(first) = first else { return config.to_owned() };
    let (fixed, backends) = config.trim_end().split_at(first.start());
    let mut backends = Vec::from_iter(backends.split("\nbackend ").skip(1));
    backends.sort_unstable();
    format!("{fixed}\nbackend {}\n", backends.join("\nbackend "))
}
