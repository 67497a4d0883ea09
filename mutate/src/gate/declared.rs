//! What a `mutants.toml` declares, read loosely, since the one at the base may be old or broken.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use toml::{Table, Value};

use crate::config::Config;

/// The keys that say what a mutant does to the code.
const EDIT_KEYS: [&str; 8] = ["file", "in", "find", "replace", "nth", "of", "patch", "edit"];

/// The parts of a declaration that the gate compares.
pub struct Declaration {
    /// Its edits as TOML, followed by its patch if it has one.
    pub edits: String,
    pub accept: Option<String>,
}

/// Declarations by name.
pub type Declarations = BTreeMap<String, Declaration>;

/// The text of a config as a table; empty if it is not TOML.
pub fn parse(text: &str) -> Table {
    text.parse().unwrap_or_default()
}

/// The mutants of `config`, whose patch files `read` supplies.
pub fn mutants(config: &Table, read: impl Fn(&Path) -> Option<String>) -> Declarations {
    let declaration = |table: &Value| {
        let text = |key| table.get(key).and_then(Value::as_str);
        let mut edits = String::new();
        for key in EDIT_KEYS {
            match table.get(key) {
                Some(Value::Array(parts)) => edits.extend(parts.iter().map(|part| format!("{key} = {part}\n"))),
                Some(value) => edits += &format!("{key} = {value}\n"),
                None => {}
            }
        }
        edits.extend(text("patch").and_then(|path| read(Path::new(path))));
        Some((text("name")?.to_owned(), Declaration { edits, accept: text("accept").map(str::to_owned) }))
    };
    config.get("mutant").and_then(Value::as_array).into_iter().flatten().filter_map(declaration).collect()
}

/// The mutants as the working tree declares them.
pub fn in_project(config: &Config) -> Declarations {
    mutants(&parse(config.text()), |path| fs::read_to_string(config.root.join(path)).ok())
}
