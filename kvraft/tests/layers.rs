//! The shape of the crate, which the compiler does not hold it to.

use std::fs;
use std::path::Path;

fn words(path: &Path) -> Vec<String> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| words(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| line.split([' ', '(', ')', '{', '}', ',', ';', '.', '<', '>', '&']))
        .map(str::to_owned)
        .collect()
}

#[test]
fn raft_knows_neither_files_nor_keys() {
    let words = words(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/raft"));
    assert!(words.iter().any(|word| word == "Writer"));
    let is_foreign = |word: &&String| {
        ["crate::storage", "crate::kv"].iter().any(|module| word.starts_with(module))
            || ["File", "DiskRequest", "Ticket", "Key", "key", "Value", "Change"].contains(&word.as_str())
    };
    assert_eq!(words.iter().find(is_foreign), None);
}
