//! Which syntax a file is read with.

use std::path::Path;

use super::go::syntax::Go;
use super::rust::syntax::Rust;
// A declaration does not say which language it is in, so its hash is made from one kind of token for all of them.
pub(crate) use super::rust::syntax::without_layout;
use crate::mutation::FileChange;
use crate::syntax::{Syntax, with_deep_stack};

/// Each syntax, by the extension of its files.
const SYNTAXES: &[(&str, &dyn Syntax)] = &[("rs", &Rust), ("go", &Go)];

/// Every syntax that the patch language knows.
pub(crate) fn all() -> impl Iterator<Item = &'static dyn Syntax> {
    SYNTAXES.iter().map(|(_, syntax)| *syntax)
}

/// The syntax of the file at `path`; none for a file that only a diff can change.
pub(crate) fn of(path: &Path) -> Option<&'static dyn Syntax> {
    let extension = path.extension()?;
    SYNTAXES.iter().find(|(own, _)| extension == *own).map(|(_, syntax)| *syntax)
}

/// The text to compile for a mutated file.
pub(crate) fn buildable(file: &FileChange) -> String {
    match of(file.path.relative()) {
        Some(syntax) => with_deep_stack(|| syntax.buildable(&file.original, file.mutated())),
        None => file.mutated(),
    }
}
