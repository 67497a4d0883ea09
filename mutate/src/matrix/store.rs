//! Results on disk.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::results::Results;
use super::supplement::Supplement;
use super::table::{Matrix, VERSION};
use crate::error::{Error, Result};
use crate::files::write_atomically;

/// The matrix, for programs.
pub const MATRIX_FILE: &str = "matrix.json";
/// The matrix, for reviewers.
pub const MARKDOWN_FILE: &str = "matrix.md";
/// What the results beside it were made from; it marks a folder as one of results.
pub const FINGERPRINT_FILE: &str = "fingerprint.json";
/// Diffs and failure details.
pub const EVIDENCE_FILE: &str = "evidence.json";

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
        parse(text).map_err(damaged)
    }

    /// Reads a `matrix.json`.
    pub fn load(file: &Path) -> Result<Self> {
        Self::parse(&read(file)?, &file.display().to_string())
    }

    /// The text of `matrix.json`.
    pub fn to_json(&self) -> String {
        to_json(self)
    }

    pub(crate) fn to_json_with(&self, supplement: &Supplement) -> String {
        supplement.sampled(self).map_or_else(|| self.to_json(), |sampled| to_json(&sampled))
    }
}

#[derive(Default, Serialize, Deserialize)]
struct EvidenceFile {
    mutants: BTreeMap<String, Evidence>,
    files: BTreeMap<String, String>,
    #[serde(flatten)]
    supplement: Supplement,
}

impl Results {
    /// Writes the matrix, the evidence and the fingerprint into `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        self.save_with(folder, &Supplement::default())
    }

    pub(crate) fn save_with(&self, folder: &Path, supplement: &Supplement) -> Result<()> {
        // The fingerprint goes first and comes back last, so that it never vouches for another run's matrix.
        let fingerprint = folder.join(FINGERPRINT_FILE);
        if fingerprint.symlink_metadata().is_ok_and(|present| present.is_file()) {
            fs::remove_file(&fingerprint).map_err(|cause| Error::io("replace", &fingerprint, cause))?;
        }
        let evidence =
            EvidenceFile { mutants: self.evidence.clone(), files: self.files.clone(), supplement: supplement.clone() };
        write_atomically(&folder.join(EVIDENCE_FILE), &to_json(&evidence))?;
        write_atomically(&folder.join(MATRIX_FILE), &self.matrix.to_json_with(supplement))?;
        write_atomically(&fingerprint, &to_json(&self.fingerprint))
    }

    /// Reads saved results, given their folder or the matrix in it. The evidence may be missing.
    pub fn load(path: &Path) -> Result<Self> {
        Self::load_with_supplement(path).map(|(results, _)| results)
    }

    pub(crate) fn load_with_supplement(path: &Path) -> Result<(Self, Supplement)> {
        let file = if path.is_dir() { path.join(MATRIX_FILE) } else { path.to_owned() };
        let matrix = Matrix::load(&file)?;
        let fingerprint = load_if_present(&file.with_file_name(FINGERPRINT_FILE))?.ok_or_else(|| {
            Error::usage(format_args!(
                "{} has no {FINGERPRINT_FILE} beside it to say what it was made from\n\
                 help: `mutate run --out DIR` writes both",
                file.display()
            ))
        })?;
        let EvidenceFile { mutants, files, supplement } =
            load_if_present(&file.with_file_name(EVIDENCE_FILE))?.unwrap_or_default();
        Ok((Self { matrix, evidence: mutants, files, fingerprint }, supplement))
    }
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
