//! What a change is compared with.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use super::declared::{self, Declarations};
use crate::config::Config;
use crate::error::Result;
use crate::format::code;
use crate::git::base::MergeBase;
use crate::matrix::{FINGERPRINT_FILE, MATRIX_FILE, Matrix, Results, Row};

/// The verdicts that a change started from.
pub struct Base {
    /// Where they came from, in Markdown.
    pub(super) label: String,
    /// None if no matrix was committed.
    pub(super) matrix: Option<Matrix>,
    /// Empty unless they came from git.
    pub(super) declarations: Declarations,
}

impl Base {
    /// The matrix and the config as committed at the merge base of `HEAD` and `reference`.
    pub fn at_merge_base(config: &Config, reference: &str) -> Result<Self> {
        let commit = MergeBase::find(&config.root, reference)?;
        let relative = |path: &Path| path.strip_prefix(&config.root).unwrap_or(path).to_owned();
        let settings = commit.read(&relative(&config.path))?.map(|text| declared::parse(&text)).unwrap_or_default();
        // The base's own setting comes first, so that moving the reports does not switch the gate off.
        let folder = Path::new(settings.get("reports").and_then(toml::Value::as_str).unwrap_or("reports"));
        let mut matrix = None;
        for folder in if settings.is_empty() { [&config.reports, folder] } else { [folder, &config.reports] } {
            let file = relative(folder).join(MATRIX_FILE);
            if let Some(text) = commit.read(&file)? {
                matrix = Some(Matrix::parse(&text, &format!("{} at {}", file.display(), commit.short_id()))?);
                break;
            }
        }
        let declarations = declared::mutants(&settings, |path| commit.read(path).ok().flatten());
        Ok(Self { label: format!("{} at {}", code(reference), commit.short_id()), matrix, declarations })
    }

    /// A saved matrix, or the one in a folder. If a fingerprint lies beside it, that must not show it to be partial.
    pub fn from_results(path: &Path) -> Result<Self> {
        let file = if path.is_dir() { path.join(MATRIX_FILE) } else { path.to_owned() };
        if file.ends_with(MATRIX_FILE) && file.with_file_name(FINGERPRINT_FILE).exists() {
            Results::load(&file)?.require_complete(&file)?;
        }
        let label = code(&path.to_string_lossy());
        Ok(Self { label, matrix: Some(Matrix::load(&file)?), declarations: Declarations::new() })
    }

    pub(super) fn rows(&self) -> &[Row] {
        self.matrix.as_ref().map_or(&[], |matrix| &matrix.mutants)
    }

    /// The `accept` that a mutant had. The config knows best, since `--check=verdicts` lets the matrix lag behind it.
    pub(super) fn accept<'a>(&'a self, name: &str, row: Option<&'a Row>) -> Option<&'a str> {
        match self.declarations.get(row.map_or(name, |row| &row.name)) {
            Some(declaration) => declaration.accept.as_deref(),
            None => row?.accept.as_deref(),
        }
    }

    /// For each of today's mutants, given as its name and its hash of edits, its row here: by name, or else by edits.
    pub(super) fn pair<'n>(&self, mutants: impl Iterator<Item = (&'n str, &'n str)> + Clone) -> Vec<Option<&Row>> {
        let mut by_name: BTreeMap<_, _> = self.rows().iter().map(|row| (row.name.as_str(), row)).collect();
        let named: Vec<_> = mutants.clone().map(|(name, _)| by_name.remove(name)).collect();
        let mut by_edits: BTreeMap<&str, VecDeque<&Row>> = BTreeMap::new();
        for row in by_name.into_values() {
            by_edits.entry(&row.edits).or_default().push_back(row);
        }
        mutants.zip(named).map(|((_, edits), row)| row.or_else(|| by_edits.get_mut(edits)?.pop_front())).collect()
    }
}
