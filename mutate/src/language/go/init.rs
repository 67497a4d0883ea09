//! Writes a first config for a module or a workspace.

use std::path::Path;

use toml_edit::{Array, Value};

use super::packaging::{Go, MODULE_FILE, WORKSPACE_FILE, folder_with, is_vendor_folder, local_path};
use crate::language::interface::FirstConfig;
use crate::language::packaging::Packaging;

/// A config for the packages in `root`.
pub(super) fn first_config(root: &Path) -> FirstConfig {
    // `./...` stops at the edge of a module, so each module of a workspace is named.
    let members = Go.references(&root.join(WORKSPACE_FILE)).map(|references| references.packages).unwrap_or_default();
    let own = folder_with(MODULE_FILE, root).filter(|_| members.is_empty()).map(|_| root.to_owned());
    let folders = members.into_iter().filter(|member| member.starts_with(root)).chain(own);
    let patterns = folders.map(|folder| format!("{}/...", local_path(&folder, root).trim_end_matches('/')));
    let words: Vec<_> = ["go".to_owned(), "test".to_owned()].into_iter().chain(patterns).collect();
    let sources = ["."].into_iter().chain(is_vendor_folder(&root.join("vendor")).then_some("!vendor"));
    let text = format!(
        include_str!("init.toml.in"),
        sources = Array::from_iter(sources),
        run = Value::from(shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()),
    );
    FirstConfig { text, seeded: Vec::new() }
}
