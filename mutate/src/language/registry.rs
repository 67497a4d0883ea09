//! Lists the languages, and picks among them.

use std::path::Path;

use super::interface::Language;
use super::packaging::Packaging;
use super::rust::{self, Rust};
use super::text::Text;
use crate::error::Result;

/// Every language.
pub(crate) const ALL: [&dyn Packaging; 2] = [&Rust, &Text];

/// The language that builds a project of these files.
pub(crate) fn of_project<'a>(mut files: impl Iterator<Item = &'a Path>) -> &'static dyn Language {
    if files.any(rust::is_sign) { &Rust } else { &Text }
}

/// The largest workspace that `folder` is in, or else `folder` itself.
pub(crate) fn workspace(folder: &Path) -> &Path {
    ALL.iter().filter_map(|language| language.workspace(folder)).min().unwrap_or(folder)
}

/// Whether any build tool owns `folder`.
pub(crate) fn is_build_folder(folder: &Path) -> bool {
    ALL.iter().any(|language| language.is_build_folder(folder))
}

/// Toolchains start our own program in place of their tools. Does that job, if this process has it, and exits.
pub(crate) fn stand_in() -> Result<()> {
    rust::stand_in()
}
