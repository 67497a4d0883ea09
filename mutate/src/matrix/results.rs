//! A matrix with all that goes with it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::evidence::{Crash, Evidence};
use super::fingerprint::Fingerprint;
use super::row::Row;
use super::table::Matrix;

/// All that a run produced. The matrix and the fingerprint each have a file, and the rest is `evidence.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Results {
    #[serde(skip)]
    pub matrix: Matrix,
    #[serde(skip)]
    pub fingerprint: Fingerprint,
    /// The evidence for each row, by the mutant's name.
    #[serde(rename = "mutants")]
    pub evidence: BTreeMap<String, Evidence>,
    /// The unmutated text of each file that a [`Site`](super::Site) names.
    pub files: BTreeMap<String, String>,
    pub unmutated: Unmutated,
    /// The first crash of each mutant that was killed as well.
    pub crashes: BTreeMap<String, Crash>,
}

impl Results {
    /// Takes the rows of `other` in place of those of the same names.
    pub fn replace_rows(&mut self, other: Self) {
        for row in &mut self.matrix.mutants {
            if let Some(new) = other.matrix.row(&row.name) {
                row.clone_from(new);
            }
        }
        self.evidence.extend(other.evidence);
    }

    /// The seed to replay `row` on, if its harness has seeds.
    pub fn seed(&self, row: &Row) -> Option<u64> {
        row.seed.filter(|_| !self.matrix.layer(&row.harness).is_seedless)
    }
}

/// The functions that no declared mutant touches. Every shard of a run has the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unmutated {
    /// How many functions the sources have, with a mutant or without; 0 if that is not known.
    pub functions: usize,
    /// The names of those without, by file and in its order.
    pub files: BTreeMap<String, Vec<String>>,
}

impl Unmutated {
    pub fn count(&self) -> usize {
        self.files.values().map(Vec::len).sum()
    }
}
