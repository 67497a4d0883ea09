//! What a set of results was made from.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::shard::Shard;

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

impl Fingerprint {
    /// What `other` was made from that this was not, if anything. Shards may differ.
    pub fn mismatch(&self, other: &Self) -> Option<String> {
        self.project_mismatch(other).map(str::to_owned).or_else(|| {
            (self.search != other.search).then(|| format!("other seeds ({}, not {})", other.search, self.search))
        })
    }

    /// The same, whatever the search flags.
    pub fn project_mismatch(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            (self.sources != other.sources, "other sources"),
            (self.harness != other.harness, "another [harness]"),
            (self.declarations != other.declarations || self.catalogue != other.catalogue, "other declared mutants"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }
}

/// As the flags that ask for them.
impl fmt::Display for Seeds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`--budget {} --first-seed {} ", self.budget, self.first_seed)?;
        match self.kills {
            Some(kills) => write!(f, "--kills {kills}`")?,
            None => f.write_str("--full`")?,
        }
        if self.skip_seeds.is_empty() { Ok(()) } else { write!(f, " with skip_seeds = {:?}", self.skip_seeds) }
    }
}
