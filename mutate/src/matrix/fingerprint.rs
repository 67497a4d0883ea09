//! What a set of results was made from.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, fs};

use serde::{Deserialize, Serialize};

use super::shard::Shard;

/// The content of `fingerprint.json`. Two checkouts of one commit, on any machines, give the same one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    /// A hash of the project's files, less the config and any reports or results.
    pub sources: String,
    /// The hash of each file that git does not track, and that the build or the baseline read.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub untracked: BTreeMap<String, String>,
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
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Seeds {
    /// Seeds per mutant.
    pub budget: u64,
    /// Where the seeds start.
    pub first_seed: u64,
    /// The kill at which a mutant stops; none under `--full`.
    pub kills: Option<u64>,
    /// Seeds left out.
    pub skip_seeds: Vec<u64>,
    /// If there are several harnesses: the flags that bear on which of them run, and how far.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub harnesses: String,
}

impl Fingerprint {
    /// Whether `file` holds one.
    pub fn is_in(file: &Path) -> bool {
        fs::read(file).is_ok_and(|bytes| serde_json::from_slice::<Self>(&bytes).is_ok())
    }

    /// What `other` was made from that this was not, if anything. Shards may differ.
    pub fn mismatch(&self, other: &Self) -> Option<String> {
        let differences = [
            (self.sources != other.sources, "other sources"),
            (self.harness != other.harness, "another [harness]"),
            (self.declarations != other.declarations || self.catalogue != other.catalogue, "other declared mutants"),
        ];
        let difference = differences.into_iter().find_map(|(differs, what)| differs.then(|| what.to_owned()));
        difference.or_else(|| {
            (self.search != other.search).then(|| format!("other seeds ({}, not {})", other.search, self.search))
        })
    }
}

/// As the flags that ask for them.
impl fmt::Display for Seeds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`--budget {} --first-seed {} ", self.budget, self.first_seed)?;
        match self.kills {
            Some(kills) => write!(f, "--kills {kills}{}`", self.harnesses)?,
            None => write!(f, "--full{}`", self.harnesses)?,
        }
        if self.skip_seeds.is_empty() { Ok(()) } else { write!(f, " with skip_seeds = {:?}", self.skip_seeds) }
    }
}
