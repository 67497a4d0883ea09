//! Results on disk.

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::results::Results;
use super::row::{Cause, Verdict};
use super::table::{Matrix, VERSION};
use crate::error::{Error, Result};
use crate::files::write_atomically;

/// The matrix, for programs.
pub(crate) const MATRIX_FILE: &str = "matrix.json";
/// The matrix, for reviewers.
pub(crate) const MARKDOWN_FILE: &str = "matrix.md";
/// What the results beside it were made from; it marks a folder as one of results.
pub(crate) const FINGERPRINT_FILE: &str = "fingerprint.json";
/// Diffs and failure details.
pub(crate) const EVIDENCE_FILE: &str = "evidence.json";

impl Matrix {
    /// Reads the text of a `matrix.json`; `place` says in an error where it came from.
    pub fn parse(text: &str, place: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let damaged = |cause| Error::usage(format_args!("{place} is not a matrix that `mutate run` wrote: {cause}"));
        let Header { version } = parse(text).map_err(damaged)?;
        if version > VERSION {
            return Err(Error::usage(format_args!(
                "{place} has format version {version}, and this release reads up to {VERSION}\nhelp: upgrade `mutate`"
            )));
        }
        let mut matrix: Self = parse(text).map_err(damaged)?;
        // A file may give an unread mutant no cause.
        for row in matrix.mutants.iter_mut().filter(|row| row.verdict == Verdict::Invalid) {
            row.cause.get_or_insert(Cause::Unread);
        }
        Ok(matrix)
    }

    /// Reads a `matrix.json`.
    pub fn load(file: &Path) -> Result<Self> {
        Self::parse(&read(file)?, &file.display().to_string())
    }

    /// The text of `matrix.json`.
    pub fn to_json(&self) -> String {
        to_json(self)
    }
}

impl Results {
    /// Writes the matrix, the evidence and the fingerprint into `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        // The fingerprint goes first and comes back last, so that it never vouches for another run's matrix.
        let fingerprint = folder.join(FINGERPRINT_FILE);
        if fingerprint.symlink_metadata().is_ok_and(|present| present.is_file()) {
            fs::remove_file(&fingerprint).map_err(|cause| Error::io("replace", &fingerprint, cause))?;
        }
        write_atomically(&folder.join(EVIDENCE_FILE), &to_json(self))?;
        write_atomically(&folder.join(MATRIX_FILE), &self.matrix.to_json())?;
        write_atomically(&fingerprint, &to_json(&self.fingerprint))
    }

    /// Reads saved results, given their folder or the matrix in it. The evidence may be missing.
    pub fn load(path: &Path) -> Result<Self> {
        let file = if path.is_dir() { path.join(MATRIX_FILE) } else { path.to_owned() };
        let mut matrix = Matrix::load(&file)?;
        let fingerprint = load_if_present(&file.with_file_name(FINGERPRINT_FILE))?.ok_or_else(|| {
            Error::usage(format_args!(
                "{} has no {FINGERPRINT_FILE} beside it to say what it was made from\n\
                 help: `mutate run --out DIR` writes both",
                file.display()
            ))
        })?;
        let stored: Stored = load_if_present(&file.with_file_name(EVIDENCE_FILE))?.unwrap_or_default();
        matrix.is_seedless |= stored.is_seedless;
        Ok(Self { matrix, fingerprint, ..stored.results })
    }
}

/// The evidence of a folder. An earlier release said there, and not in the matrix, that the harness has no seeds.
#[derive(Default, Deserialize)]
struct Stored {
    #[serde(default)]
    is_seedless: bool,
    #[serde(flatten)]
    results: Results,
}

fn load_if_present<T: DeserializeOwned>(file: &Path) -> Result<Option<T>> {
    if !file.exists() {
        return Ok(None);
    }
    parse(&read(file)?).map_err(|cause| Error::io("read", file, cause))
}

fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).map_err(|cause| Error::io("read", file, cause))
}

fn parse<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every map has string keys") + "\n"
}
