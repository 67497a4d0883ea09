//! The shape of the crate, which the compiler does not hold it to.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The text of each source file but the tests, by the path of its module.
fn modules(folder: &Path, path: &[String], found: &mut BTreeMap<Vec<String>, String>) {
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let own = if ["mod", "lib"].contains(&name) { path.to_vec() } else { [path, &[name.to_owned()]].concat() };
        if name.ends_with("tests") {
            continue;
        }
        if file.is_dir() {
            modules(&file, &own, found);
        } else if file.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&file).unwrap();
            found.insert(own, text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned());
        }
    }
}

fn sources() -> BTreeMap<Vec<String>, String> {
    let mut found = BTreeMap::new();
    modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut found);
    found
}

/// The modules of this crate that `module` imports from.
fn imports(module: &[String], text: &str) -> Vec<Vec<String>> {
    let import = |line: &str| {
        let mut names = line.strip_prefix("use ")?.split([':', ';', ' ']).filter(|name| !name.is_empty());
        let start = match names.next()? {
            "crate" => &[],
            "super" => &module[..module.len() - 1],
            _ => return None,
        };
        let inner = names.take_while(|name| name.starts_with(char::is_lowercase)).map(str::to_owned);
        Some(start.iter().cloned().chain(inner).collect())
    };
    text.lines().filter_map(import).collect()
}

#[test]
fn imports_point_one_way() {
    let mut edges = BTreeSet::from([("raft".to_owned(), "kv".to_owned()), ("kv".to_owned(), "kernel".to_owned())]);
    for (module, text) in sources() {
        for target in imports(&module, &text) {
            let shared = module.iter().zip(&target).take_while(|(own, other)| own == other).count();
            assert!(shared < target.len(), "{module:?} imports from a module that holds it");
            edges.insert((module[..=shared].join("::"), target[..=shared].join("::")));
        }
    }
    // Without a cycle, there is always an import of a module that imports nothing.
    while let Some(last) = edges.iter().find(|(_, to)| edges.iter().all(|(from, _)| from != to)).cloned() {
        edges.remove(&last);
    }
    assert_eq!(edges, BTreeSet::new());
}

#[test]
fn the_kernel_names_nothing_of_raft_or_the_store() {
    for (module, text) in sources().into_iter().filter(|(module, _)| module.first().is_some_and(|top| top == "kernel"))
    {
        let text = text.to_lowercase().replace("_by_key", "").replace("contains_key", "");
        let is_foreign = |word: &&str| ["term", "key", "ledger", "raft"].iter().any(|name| word.starts_with(name));
        assert_eq!(text.split(|c: char| !c.is_alphabetic()).find(is_foreign), None, "{module:?}");
    }
}

/// An item that is visible in the whole crate would be one that a kit can use and a user cannot.
#[test]
fn the_kits_use_only_public_items() {
    for (module, text) in sources() {
        assert!(!text.contains("pub(crate)") && !text.contains("pub(in crate)"), "{module:?}");
        let is_top = module.len() == 1;
        assert!(!is_top || !text.contains("pub(super)"), "{module:?}");
    }
}
