//! What a set of results was made from.

use serde::{Deserialize, Serialize};

use super::Shard;

/// The content of `fingerprint.json`. Two checkouts of one commit, on any machines, give the same one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// A hash of the project's files, less the config and any reports or results.
    pub sources: String,
    /// A hash of `[harness]`.
    pub harness: String,
    /// A hash of the declarations of all mutants, run or not.
    pub declarations: String,
    /// The search flags that can change a result.
    pub search: Seeds,
    /// The names of all declared mutants, run or not, in order.
    pub catalogue: Vec<String>,
    /// The part of the catalogue that was run, under `--shard`.
    pub shard: Option<Shard>,
}

/// Which seeds a search tries, and when it stops.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seeds {
    /// Seeds per mutant.
    pub budget: u64,
    /// Where the seeds start.
    pub first_seed: u64,
    /// The kill at which a mutant stops; none under `--full`.
    pub kills: Option<u64>,
    /// Seeds left out.
    pub skip_seeds: Vec<u64>,
}
