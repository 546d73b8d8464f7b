//! Long lists of nginx's names, written as text.

/// `all` has names between spaces, in which a final `*` stands for any ending.
pub fn is_listed(all: &str, name: &str) -> bool {
    all.split_whitespace()
        .any(|it| it.strip_suffix('*').map_or(it == name, |start| name.starts_with(start)))
}
