//! Lists the languages, and picks among them.

use std::path::Path;

use super::go::{self, Go};
use super::interface::Language;
use super::packaging::{Dependency, Packaging};
use super::rust::{self, Rust};
use super::text::Text;
use crate::config::{Config, Harness};
use crate::error::Result;
use crate::files::normalize;

/// Every language.
pub(crate) const ALL: [&dyn Packaging; 3] = [&Rust, &Go, &Text];

/// The languages that have tools of their own. Where a project shows signs of several, the first wins.
const WITH_TOOLS: [&dyn Language; 2] = [&Rust, &Go];

/// The language that builds a project of these files.
pub(crate) fn of_project(harness: &Harness, files: &[&Path]) -> &'static dyn Language {
    let by_files = || WITH_TOOLS.into_iter().find(|language| files.iter().any(|file| language.is_sign(file)));
    of_commands(harness).or_else(by_files).unwrap_or(&Text)
}

fn of_commands(harness: &Harness) -> Option<&'static dyn Language> {
    let programs = [Some(&harness.run), harness.build.as_ref()].into_iter().flatten().filter_map(|words| words.first());
    { programs }.find_map(|program| WITH_TOOLS.into_iter().find(|language| language.is_tool(program)))
}

/// The language of the nearest manifest at or above `folder`.
fn of_folder(folder: &Path) -> &'static dyn Language {
    with_manifest(folder).unwrap_or(&Text)
}

/// The language to write a first config in. Go's modules need no manifest above them to hold them together.
pub(super) fn of_new_project(root: &Path) -> &'static dyn Language {
    with_manifest(root).unwrap_or_else(|| if go::has_modules(root) { &Go } else { &Text })
}

fn with_manifest(folder: &Path) -> Option<&'static dyn Language> {
    folder.ancestors().find_map(|folder| WITH_TOOLS.into_iter().find(|language| language.has_manifest(folder)))
}

/// Finds the source of each of the config's `dependencies`.
pub fn locked_dependencies(config: &Config) -> Result<Vec<Dependency>> {
    if config.dependencies.is_empty() {
        return Ok(Vec::new());
    }
    let by_folder = || of_folder(&normalize(config.root.join(&config.harness.dir)));
    of_commands(&config.harness).unwrap_or_else(by_folder).dependencies(config)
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
    rust::stand_in().and_then(|()| go::stand_in())
}
