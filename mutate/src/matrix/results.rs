//! A matrix with all that goes with it.

use std::collections::BTreeMap;

use super::evidence::Evidence;
use super::fingerprint::Fingerprint;
use super::table::Matrix;

/// All that a run produced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Results {
    /// The verdicts.
    pub matrix: Matrix,
    /// The evidence for each row, by the mutant's name.
    pub evidence: BTreeMap<String, Evidence>,
    /// The unmutated text of each file that a [`Site`](super::Site) names.
    pub files: BTreeMap<String, String>,
    /// What the results were made from.
    pub fingerprint: Fingerprint,
}
