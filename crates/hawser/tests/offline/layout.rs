//! Each source file can be read without the ones that use it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use std::sync::LazyLock;

use regex::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\w+|[{},*]").unwrap());
static EXPORT: LazyLock<Regex> = LazyLock::new(|| path_after(r"pub(?:\(\w+\))? use "));
static IMPORT: LazyLock<Regex> = LazyLock::new(|| path_after(r"\n *use "));
static INLINE: LazyLock<Regex> = LazyLock::new(|| path_after(r"[(<&=:>] ?"));

fn path_after(start: &str) -> Regex {
    Regex::new(&format!(r"(?-u){start}(\w+::[\w:*]*(?:\{{[\w\s:,*{{}}]*\}})?)")).unwrap()
}

/// A module, as the names that lead to it from its crate's root.
type Module = Vec<String>;

/// The text of each module below `folder`, without its comments and tests.
fn read_modules(folder: &Path, parent: &Module, all: &mut BTreeMap<Module, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module = [parent.clone(), vec![name.clone()]].concat();
        if name.ends_with("tests") {
            continue;
        } else if path.is_dir() {
            read_modules(&path, &module, all);
        } else {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            let code =
                Vec::from_iter(code.filter(|line| !line.trim_start().starts_with("//"))).join("\n");
            let is_root = ["mod", "lib", "main"].contains(&name.as_str());
            all.insert(if is_root { parent.clone() } else { module }, format!("\n{code}"));
        }
    }
}

/// The paths of a `use` tree: `a::{b, c::{d}}` gives `a::b` and `a::c::d`.
fn expand(tree: &str) -> Vec<Module> {
    let (mut open, mut path, mut paths) = (Vec::new(), Vec::new(), Vec::new());
    for token in TOKEN.find_iter(&format!("{tree},")) {
        match token.as_str() {
            "{" => open.push(path.len()),
            end @ ("," | "}") => {
                let start = open.last().copied().unwrap_or_default();
                if path.len() > start {
                    paths.push(path.clone());
                }
                path.truncate(start);
                if end == "}" {
                    open.pop();
                    path.truncate(open.last().copied().unwrap_or_default());
                }
            }
            word => path.push(word.to_owned()),
        }
    }
    paths
}

struct Crate(BTreeMap<Module, String>);

impl Crate {
    fn paths(&self, module: &Module, trees: &Regex) -> Vec<Module> {
        trees.captures_iter(&self.0[module]).flat_map(|found| expand(&found[1])).collect()
    }

    /// The module that defines what `path` names, past any re-exports. `None` is another crate's.
    fn resolve(&self, from: &Module, path: &[String]) -> Option<Module> {
        let mut module = from.clone();
        for (at, name) in path.iter().enumerate() {
            let child = [module.clone(), vec![name.clone()]].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => module.truncate(module.len().saturating_sub(1)),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ if at == 0 => return None,
                _ => {
                    let exports = self.paths(&module, &EXPORT);
                    let named = |last: &str| {
                        exports.iter().find(|path| path.last().is_some_and(|it| it == last))
                    };
                    return named(name)
                        .or(named("*"))
                        .map_or(Some(module.clone()), |path| self.resolve(&module, path));
                }
            }
        }
        Some(module)
    }

    fn imports(&self, module: &Module) -> BTreeSet<Module> {
        let paths = [self.paths(module, &IMPORT), self.paths(module, &INLINE)].concat();
        let qualified = paths.iter().filter(|path| path.len() > 1);
        qualified
            .filter_map(|path| self.resolve(module, path))
            .filter(|other| other != module)
            .collect()
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for folder in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap() {
        let (source, mut modules) = (folder.unwrap().path().join("src"), BTreeMap::new());
        read_modules(&source, &Vec::new(), &mut modules);
        let all = Crate(modules);
        let mut left =
            BTreeMap::from_iter(all.0.keys().map(|module| (module.clone(), all.imports(module))));
        assert!(left.values().any(|imports| !imports.is_empty()), "{source:?}");
        // A module that imports none of those that are left, or that none of them imports, is in no circle.
        while let Some(free) = left.iter().find_map(|(module, imports)| {
            let is_imported = left.values().any(|others| others.contains(module));
            (!is_imported || !imports.iter().any(|other| left.contains_key(other)))
                .then(|| module.clone())
        }) {
            left.remove(&free);
        }
        assert!(left.is_empty(), "{source:?}: {:?}", left.keys());
    }
}
