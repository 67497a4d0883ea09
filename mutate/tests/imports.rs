//! The crate's modules import each other one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

#[test]
fn no_modules_import_each_other() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (path, group) = (Regex::new(r"crate::(\w+|\{[^;]*\};)").unwrap(), Regex::new(r"[{,]\s*(\w+)").unwrap());
    let mut imports = BTreeMap::<String, BTreeSet<String>>::new();
    for file in walkdir::WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path()) {
        let relative = file.strip_prefix(&source).unwrap().with_extension("");
        if file.extension().is_none_or(|it| it != "rs") || relative.iter().any(|part| part == "tests") {
            continue;
        }
        let (module, text) = (relative.iter().next().unwrap().to_str().unwrap(), fs::read_to_string(&file).unwrap());
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code: String = code.filter(|line| !line.trim_start().starts_with("//")).collect();
        for found in path.captures_iter(&code) {
            let names = group.captures_iter(&found[1]).map(|name| name[1].to_owned()).chain([found[1].to_owned()]);
            imports.entry(module.into()).or_default().extend(names.filter(|name| name != module));
        }
    }
    assert!(imports["engine"].contains("verdict"));
    // Modules that import none of those that are left are taken away, until only cycles remain.
    while let Some(leaf) = imports.iter().find(|(_, used)| !used.iter().any(|it| imports.contains_key(it))) {
        imports.remove(&leaf.0.clone());
    }
    assert!(imports.is_empty(), "{imports:#?}");
}
