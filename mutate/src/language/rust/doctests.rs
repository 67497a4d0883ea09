//! Has rustdoc compile the doc tests once in a build, and not again in every trial.
//!
//! rustdoc hands each executable to our runner, which keeps a copy, prints its path and fails. rustdoc's report of that
//! failure then tells which test the copy is.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{self, Command};

use super::libtest;
use super::recording::{Recorded, Role};
use crate::error::{Concerning, Result};

/// Is set for rustdoc, and so for our runner, to the folder for the copies.
pub(super) const KEEP_IN: &str = "MUTATE_DOC_TESTS";
/// Tells merged doc tests where their executable is, so that each gets a process of its own.
pub(super) const MERGED: &str = "RUSTDOC_DOCTEST_BIN_PATH";
const RECORD_FILE: &str = "recorded.jsonl";

/// The runner's part: keeps a copy of `executable` in `folder`.
pub(super) fn keep(folder: &Path, executable: &Path) -> Result<()> {
    let content = fs::read(executable).cannot("read", executable)?;
    let is_merged = regex::bytes::Regex::new(MERGED).is_ok_and(|name| name.is_match(&content));
    let copy = tempfile::Builder::new().tempdir_in(folder).cannot("write", folder)?.keep().join("doc-test");
    fs::copy(executable, &copy).cannot("write", &copy)?;
    let role = if is_merged { Role::MergedDocTests } else { Role::PanickingDocTest };
    Recorded::here(role, &[copy.clone().into()])?.append_to(&folder.join(RECORD_FILE))?;
    println!("{}", copy.display());
    // This is how a panic ends a program, so a test that should panic passes.
    process::exit(if is_merged { 0 } else { 101 })
}

/// Runs `rustdoc`, and gives the executables that stand for its tests. `None` if they do not tell all that it would, as
/// when one does not compile.
pub(super) fn compile(rustdoc: &Path, args: &[OsString], under: &Path) -> Result<Option<Vec<Recorded>>> {
    let folder: PathBuf = tempfile::Builder::new().tempdir_in(under).cannot("write", under)?.keep();
    let ran = Command::new(rustdoc).args(args).env(KEEP_IN, &folder).env_remove("RUST_TEST_NOCAPTURE").output();
    let ran = ran.cannot("run", rustdoc)?;
    let (output, errors) = (String::from_utf8_lossy(&ran.stdout), String::from_utf8_lossy(&ran.stderr));
    let mut kept = Recorded::read(&folder.join(RECORD_FILE));
    let failed = libtest::failed(&output);
    for name in &failed {
        let report = libtest::captured(&output, name).unwrap_or_default();
        let Some(test) = kept.iter_mut().find(|test| report.contains(&test.words[0])) else { return Ok(None) };
        test.role = Role::DocTest((*name).to_owned());
    }
    // A path that was printed outside any report is of a test that has no name, and need not be one that should panic.
    let is_printed = |test: &Recorded| output.contains(&test.words[0]) || errors.contains(&test.words[0]);
    let has_unnamed = kept.iter().any(|test| test.role == Role::PanickingDocTest && is_printed(test));
    kept.sort_by_key(|test| match &test.role {
        Role::DocTest(name) => (1, libtest::without_line(name).to_owned(), name.len(), name.clone()),
        role => (2 * u8::from(*role == Role::PanickingDocTest), String::new(), 0, String::new()),
    });
    kept.iter_mut().for_each(|test| _ = test.variables.remove(KEEP_IN));
    Ok((!has_unnamed && ran.status.success() == failed.is_empty()).then_some(kept))
}
