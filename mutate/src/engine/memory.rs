//! Remembers confirmed results between commands.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::keys;
use super::options::Terms;
use super::project::Project;
use super::task::Task;
use crate::error::{Concerning, Result};
use crate::files::{self, write_atomically};
use crate::hash::Hash;
use crate::matrix::{self, Property};
use crate::verdict::{Program, Rules, Tally, Usual};
use crate::worktree::Snapshot;

/// How many states of the sources are remembered, so that undoing an edit or changing branches costs nothing.
const STATES_KEPT: usize = 8;
/// The hash of each of the project's files in a state.
const HASHES_FILE: &str = "hashes.json";
/// How many stopping places are remembered for one mutant, for runs with different budgets.
const TALLIES_KEPT: usize = 4;

/// What the baseline did over the budget.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub baseline: matrix::Baseline,
    pub properties: Vec<Property>,
    pub seeds: BTreeMap<u64, Usual>,
    pub programs: Vec<Program>,
    /// How long a worker takes to start, and whether it can list the events of a run.
    pub startup: Option<Duration>,
    pub has_traces: bool,
}

/// What is known under the present circumstances. A file that cannot be read is as good as none.
pub(crate) struct Memory<'a> {
    folder: PathBuf,
    snapshot: &'a Snapshot,
    /// Tells apart searches whose baselines cannot be shared, and those whose tallies cannot.
    seeds_key: String,
    terms_key: String,
}

impl<'a> Memory<'a> {
    pub fn open(project: &'a Project, terms: &Terms, is_fresh: bool) -> Result<Self> {
        let all = project.cache.own.join("memory").join(Hash::of(&project.config.harness.name).hex());
        // A sampled verdict rests on the controls of its own time.
        if is_fresh || terms.rules.is_sampled {
            files::remove(&all)?;
        }
        files::make_folder(&all)?;
        let mut states: Vec<_> = fs::read_dir(&all).cannot("read", &all)?.flatten().map(|entry| entry.path()).collect();
        states.sort_by_cached_key(|state| state.metadata().and_then(|state| state.modified()).ok());
        let folder = state_of(project, &all, &states)?;
        File::open(&folder).and_then(|folder| folder.set_modified(SystemTime::now())).cannot("write", &folder)?;
        let others = states.iter().rev().filter(|state| **state != folder);
        others.skip(STATES_KEPT - 1).try_for_each(|state| files::remove(state))?;

        // `--isolated` and `--exhaustive` are asked for to check a result, so they must not be answered with it.
        let Terms { rules: Rules { seeds, is_exhaustive, fails_fast, .. }, is_isolated, .. } = terms;
        let terms_key = Hash::of(format!("{seeds:?} {is_isolated} {is_exhaustive} {fails_fast}")).hex();
        Ok(Self { folder, snapshot: &project.snapshot, seeds_key: Hash::of(format!("{seeds:?}")).hex(), terms_key })
    }

    pub fn summary(&self, budget: u64) -> Option<Summary> {
        load(self.summary_file(budget))
    }

    pub fn keep_summary(&self, summary: Summary, budget: u64) -> Result<Summary> {
        self.save(self.summary_file(budget), &summary).map(|()| summary)
    }

    /// Has the next command run the baseline, whatever else it has to do.
    pub fn forget_summaries(&self) -> Result<()> {
        files::remove(&self.folder.join("baselines"))
    }

    /// The furthest tally that the search of `task` would have passed through.
    pub fn tally(&self, task: &Task) -> Tally {
        let usable = self
            .tallies(task)
            .into_iter()
            .filter(|tally| tally.counts.runs <= task.facts.budget || tally.unbuildable.is_some());
        usable.max_by_key(|tally| tally.counts.runs).unwrap_or_default()
    }

    /// Keeps the tally of `task`, and what its failing runs printed.
    pub fn keep(&self, task: &Task) -> Result<()> {
        if let Some(witness) = task.deciding().witness().filter(|witness| !witness.output.is_empty()) {
            write_atomically(&self.output_file(task, witness.seed), &witness.output)?;
        }
        let tally = &task.tally;
        // Flakiness says more about the moment than about the mutant.
        if tally.counts.flaky > 0 || tally.counts.runs == 0 && tally.unbuildable.is_none() {
            return Ok(());
        }
        let mut tallies = self.tallies(task);
        tallies.retain(|known| known.counts.runs != tally.counts.runs);
        tallies.insert(0, tally.clone());
        tallies.truncate(TALLIES_KEPT);
        self.save(self.tally_file(task), &tallies)
    }

    pub fn forget(&self, task: &Task) -> Result<()> {
        files::remove(&self.tally_file(task))
    }

    /// The file with what `task` printed when it failed on `seed`.
    pub fn output_file(&self, task: &Task, seed: u64) -> PathBuf {
        self.folder.join(format!("{}-{}-{seed}.log", task.digest, self.terms_key))
    }

    fn tallies(&self, task: &Task) -> Vec<Tally> {
        load(self.tally_file(task)).unwrap_or_default()
    }

    fn tally_file(&self, task: &Task) -> PathBuf {
        self.folder.join(format!(
            "{}-{}.json",
            task.digest,
            Hash::of(&self.terms_key).and(format!("{:?}", task.facts.stop)).hex()
        ))
    }

    fn summary_file(&self, budget: u64) -> PathBuf {
        self.folder.join(format!("baselines/{budget}-{}.json", self.seeds_key))
    }

    fn save(&self, file: PathBuf, value: &impl Serialize) -> Result<()> {
        // The user edited a file while it was being copied, so these results are of other sources than the key says.
        if self.snapshot.is_outdated() {
            return Ok(());
        }
        write_atomically(&file, &serde_json::to_string(value).cannot("write", &file)?)
    }
}

/// The folder in `all` for the project as it is. It takes over from any of `states` that differs only in files which
/// nothing reads.
fn state_of(project: &Project, all: &Path, states: &[PathBuf]) -> Result<PathBuf> {
    let Project { snapshot, read_log, .. } = project;
    let (circumstances, hashes) = (keys::circumstances(project), Vec::from_iter(snapshot.hashes().map(|(_, it)| it)));
    let folder = all.join(&circumstances).with_extension(Hash::default().and_all(&hashes).hex());
    if folder.exists() {
        return Ok(folder);
    }
    let is_alike = |known: Vec<String>| {
        let mut changed = snapshot.hashes().zip(known).filter(|((_, hash), known)| hash != known);
        changed.all(|((path, _), _)| snapshot.is_plain_file(path) && !read_log.has(path))
    };
    let mut alike = states.iter().rev().filter(|state| state.with_extension("").ends_with(&circumstances));
    match alike.find(|state| load(state.join(HASHES_FILE)).is_some_and(is_alike)) {
        Some(state) => fs::rename(state, &folder).cannot("write", &folder)?,
        None => files::make_folder(&folder)?,
    }
    let file = folder.join(HASHES_FILE);
    write_atomically(&file, &serde_json::to_string(&hashes).cannot("write", &file)?).map(|()| folder)
}

fn load<T: DeserializeOwned>(file: PathBuf) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}
