//! What a change is compared with.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use super::committed::Committed;
use super::doubt::Trend;
use crate::config::{Config, Mutant};
use crate::error::Result;
use crate::format::code;
use crate::git::base::MergeBase;
use crate::matrix::{FINGERPRINT_FILE, Fingerprint, Luck, MATRIX_FILE, Matrix, Results, Row};

/// The verdicts that a change started from.
pub(crate) struct Base {
    /// Where they came from, in Markdown.
    pub(super) label: String,
    /// None if no matrix was committed.
    pub(super) matrix: Option<Matrix>,
    pub(super) origin: Origin,
    /// Empty unless they came from git.
    declared: BTreeMap<String, Mutant>,
    luck: Luck,
}

/// Where a base was read, and what is known only there.
pub(super) enum Origin {
    Git {
        config: Option<Box<Config>>,
        /// Why the file at the place of today's config is no config.
        config_fault: Option<String>,
        /// Whether an earlier commit had the matrix that this one lacks.
        lost_its_matrix: bool,
    },
    Saved(Option<Fingerprint>),
}

impl Base {
    /// The matrix and the config as committed at the merge base of `HEAD` and `reference`.
    pub fn at_merge_base(config: &Config, reference: &str) -> Result<Self> {
        let commit = MergeBase::find(&config.root, reference)?;
        let Committed { config, config_fault, matrix, lost_its_matrix } = Committed::find(&commit, config)?;
        let mutants = config.iter().flat_map(|config| &config.mutants);
        Ok(Self {
            label: format!("{} at {}", code(reference), commit.short_id()),
            luck: matrix.as_ref().map(Luck::of).unwrap_or_default(),
            matrix,
            declared: mutants.map(|mutant| (mutant.name.clone(), mutant.clone())).collect(),
            origin: Origin::Git { config: config.map(Box::new), config_fault, lost_its_matrix },
        })
    }

    /// A saved matrix, or the one in a folder. If a fingerprint lies beside it, that must not show it to be partial.
    pub fn from_results(path: &Path) -> Result<Self> {
        let file = if path.is_dir() { path.join(MATRIX_FILE) } else { path.to_owned() };
        let mut fingerprint = None;
        if file.ends_with(MATRIX_FILE) && file.with_file_name(FINGERPRINT_FILE).exists() {
            let results = Results::load(&file)?;
            results.require_complete(&file)?;
            fingerprint = Some(results.fingerprint);
        }
        let matrix = Matrix::load(&file)?;
        Ok(Self {
            label: code(&path.to_string_lossy()),
            luck: Luck::of(&matrix),
            matrix: Some(matrix),
            origin: Origin::Saved(fingerprint),
            declared: BTreeMap::new(),
        })
    }

    /// The same, with the verdicts of only these `layers`, if they are not all.
    pub fn within(mut self, layers: &[Config]) -> Self {
        if let Some(matrix) = self.matrix.as_mut().filter(|_| layers.len() < layers[0].harnesses.len()) {
            matrix.keep_layers(|name| layers.iter().any(|layer| layer.harness.name == name));
        }
        self
    }

    /// Whether the project has never had a matrix, so that nothing says which survivors are new.
    pub(super) fn is_first(&self) -> bool {
        self.matrix.is_none() && !matches!(self.origin, Origin::Git { lost_its_matrix: true, .. })
    }

    pub(super) fn declared(&self, name: &str) -> Option<&Mutant> {
        self.declared.get(name)
    }

    pub(super) fn rows(&self) -> &[Row] {
        self.matrix.as_ref().map_or(&[], |matrix| &matrix.mutants)
    }

    /// The `accept` that a mutant had. The config knows best, since the matrix may lag behind it.
    pub(super) fn accept<'a>(&'a self, name: &str, row: Option<&'a Row>) -> Option<&'a str> {
        match self.declared(row.map_or(name, |row| &row.name)) {
            Some(declaration) => declaration.accept.as_deref(),
            None => row?.accept.as_deref(),
        }
    }

    /// How a mutant with the row `before` here, and with the row `now` in the harness at hand, fares in that harness.
    pub(super) fn trend<'r>(&self, config: &Config, before: &'r Row, now: &'r Row) -> Option<Trend<'r>> {
        let before = before.in_harness(&config.harness.name, config.is_at_first_harness())?;
        Some(Trend { luck: self.luck, before, now, is_seeded: config.harness.is_seeded() })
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
