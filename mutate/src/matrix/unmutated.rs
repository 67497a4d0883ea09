//! The functions that no mutant touches.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// It is worked out from all declared mutants, so every shard of a run has the same.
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
