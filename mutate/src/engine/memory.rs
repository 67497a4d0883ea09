//! Remembers finished trials between commands.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::workshop::Project;
use super::{Search, keys};
use crate::error::{Concerning, Result};
use crate::files;
use crate::files::write_atomically;
use crate::hash::Hash;
use crate::trial::{Reference, SeedList, Stop, Tally};

/// How many states of the sources are remembered, so that undoing an edit or changing branches costs nothing.
const STATES_KEPT: usize = 8;
/// How many stopping places are remembered for one mutant, for runs with different budgets.
const TALLIES_KEPT: usize = 4;

/// What is known under the present circumstances. A file that cannot be read is as good as none.
pub(super) struct Memory {
    folder: PathBuf,
    /// Tells apart searches whose baselines cannot be shared, and those whose tallies cannot.
    baseline_key: String,
    tally_key: String,
}

/// What is known of one mutation.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// Why it does not build.
    pub(super) unbuildable: Option<String>,
    /// Each with the number of seeds that may have left a trace in it.
    tallies: Vec<(u64, Tally)>,
}

impl Record {
    /// The furthest tally that a search of `budget` seeds would have passed through.
    pub(super) fn tally_within(&self, budget: u64) -> Tally {
        let usable = self.tallies.iter().filter(|(reach, _)| *reach <= budget).map(|(_, tally)| tally);
        usable.max_by_key(|tally| tally.runs).cloned().unwrap_or_default()
    }
}

impl Memory {
    pub(super) fn open(project: &Project, search: &Search, seeds: &SeedList, stop: Stop) -> Result<Self> {
        let all = project.home.join("memory");
        if search.fresh {
            files::remove(&all)?;
        }
        let folder = all.join(keys::circumstances(project.config, &project.snapshot));
        files::make_folder(&folder)?;
        File::open(&folder).and_then(|folder| folder.set_modified(SystemTime::now())).cannot("write", &folder)?;
        let mut states: Vec<_> = fs::read_dir(&all).cannot("read", &all)?.flatten().map(|entry| entry.path()).collect();
        states.sort_by_cached_key(|state| (*state == folder, state.metadata().and_then(|state| state.modified()).ok()));
        states.iter().rev().skip(STATES_KEPT).try_for_each(|state| files::remove(state))?;

        // `--isolated` is asked for to check a woven result, so it must not be answered with one.
        let key = Hash::of(format!("{seeds:?} {}", search.isolated));
        Ok(Self { folder, baseline_key: key.clone().hex(), tally_key: key.and(format!("{stop:?}")).hex() })
    }

    pub(super) fn reference(&self) -> Reference {
        self.load("baseline", &self.baseline_key)
    }

    pub(super) fn keep_reference(&self, reference: &Reference) -> Result<()> {
        self.save("baseline", &self.baseline_key, reference)
    }

    pub(super) fn record(&self, digest: &str) -> Record {
        self.load(digest, &self.tally_key)
    }

    pub(super) fn keep_unbuildable(&self, digest: &str, log: &str) -> Result<()> {
        self.save(digest, &self.tally_key, &Record { unbuildable: Some(log.to_owned()), tallies: Vec::new() })
    }

    /// `reach` is the number of seeds whose runs may have set off the tally's probes.
    pub(super) fn keep_tally(&self, digest: &str, reach: u64, tally: &Tally) -> Result<()> {
        // Flakiness says more about the moment than about the mutant.
        if tally.flaky > 0 || tally.runs == 0 {
            return Ok(());
        }
        let mut record = self.record(digest);
        record.tallies.insert(0, (reach, tally.clone()));
        record.tallies.truncate(TALLIES_KEPT);
        self.save(digest, &self.tally_key, &record)
    }

    /// The file with what a mutation printed when it failed on `seed`.
    pub(super) fn output_file(&self, digest: &str, seed: u64) -> PathBuf {
        self.folder.join(format!("{digest}-{seed}.log"))
    }

    fn load<T: DeserializeOwned + Default>(&self, name: &str, key: &str) -> T {
        serde_json::from_slice(&fs::read(self.file(name, key)).unwrap_or_default()).unwrap_or_default()
    }

    fn save(&self, name: &str, key: &str, value: &impl Serialize) -> Result<()> {
        let file = self.file(name, key);
        write_atomically(&file, &serde_json::to_string(value).cannot("write", &file)?)
    }

    fn file(&self, name: &str, key: &str) -> PathBuf {
        self.folder.join(format!("{name}-{key}.json"))
    }
}
