//! Remembers confirmed results between commands.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::controls::ControlTotals;
use super::keys;
use super::options::Terms;
use super::plan::Task;
use super::project::Project;
use super::selection::Baseline;
use crate::error::{Concerning, Error, Result};
use crate::files::{self, write_atomically};
use crate::format::counted;
use crate::hash::Hash;
use crate::matrix::{self, Failures, Property};
use crate::verdict::Tally;
use crate::worktree::Snapshot;

/// How many states of the sources are remembered, so that undoing an edit or changing branches costs nothing.
const STATES_KEPT: usize = 8;
/// How many stopping places are remembered for one mutant, for runs with different budgets.
const TALLIES_KEPT: usize = 4;

/// What the matrix says of the baseline.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Summary {
    pub baseline: matrix::Baseline,
    pub properties: Vec<Property>,
    /// If the harness does not repeat.
    pub control: Option<Failures>,
}

impl Summary {
    /// Of a baseline that covers the budget.
    pub fn of(baseline: &Baseline, terms: &Terms) -> Result<Self> {
        let seeds = (0..terms.budget).map(|position| terms.seeds.at(position));
        let undecided: Vec<_> =
            seeds.filter(|seed| baseline.seeds.get(seed).is_some_and(|run| run.is_undecided)).collect();
        if undecided.len() as u64 > terms.budget / 100 {
            return Err(Error::Baseline(format!(
                "error: the baseline is undecided on {} of {}, first on seed {}\n\
                 help: at most 1% may be; shorten the runs, or give the harness's checks more room",
                undecided.len(),
                counted(terms.budget, "seed"),
                undecided[0]
            )));
        }
        let (runs, undecided, counts) = (terms.budget, undecided.len() as u64, baseline.counts.clone());
        let properties = baseline.properties.clone();
        Ok(Self { baseline: matrix::Baseline { runs, undecided, counts }, properties, control: None })
    }

    /// The same for a harness that does not repeat, where the controls are the baseline.
    pub fn with_controls(&self, totals: &ControlTotals) -> Self {
        let (baseline, failures) = totals.get();
        Self { baseline, properties: self.properties.clone(), control: Some(failures) }
    }
}

/// What is known under the present circumstances. A file that cannot be read is as good as none.
pub(super) struct Memory<'a> {
    folder: PathBuf,
    snapshot: &'a Snapshot,
    /// Tells apart searches whose baselines cannot be shared, and those whose tallies cannot.
    seeds_key: String,
    terms_key: String,
}

impl<'a> Memory<'a> {
    pub fn open(project: &'a Project, terms: &Terms, is_fresh: bool) -> Result<Self> {
        let all = project.cache.own.join("memory");
        // A sampled verdict rests on the controls of its own time.
        if is_fresh || terms.is_sampled {
            files::remove(&all)?;
        }
        let folder = all.join(keys::circumstances(project));
        files::make_folder(&folder)?;
        File::open(&folder).and_then(|folder| folder.set_modified(SystemTime::now())).cannot("write", &folder)?;
        let mut states: Vec<_> = fs::read_dir(&all).cannot("read", &all)?.flatten().map(|entry| entry.path()).collect();
        states.sort_by_cached_key(|state| (*state == folder, state.metadata().and_then(|state| state.modified()).ok()));
        states.iter().rev().skip(STATES_KEPT).try_for_each(|state| files::remove(state))?;

        // `--isolated` and `--exhaustive` are asked for to check a result, so they must not be answered with it.
        let Terms { seeds, stop, is_isolated, is_exhaustive, fails_fast, .. } = terms;
        let terms_key = Hash::of(format!("{seeds:?} {stop:?} {is_isolated} {is_exhaustive} {fails_fast}")).hex();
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
        let usable =
            self.tallies(task).into_iter().filter(|tally| tally.runs <= task.budget || tally.unbuildable.is_some());
        usable.max_by_key(|tally| tally.runs).unwrap_or_default()
    }

    /// Keeps the tally of `task` if that is confirmed, and what its failing runs printed.
    pub fn keep(&self, task: &Task) -> Result<()> {
        for witness in task.tallies().filter_map(Tally::witness).filter(|witness| !witness.output.is_empty()) {
            write_atomically(&self.output_file(task, witness.seed), &witness.output)?;
        }
        let tally = &task.tally;
        // Flakiness says more about the moment than about the mutant.
        if tally.awaits_control || tally.flaky > 0 || tally.runs == 0 && tally.unbuildable.is_none() {
            return Ok(());
        }
        let mut tallies = self.tallies(task);
        tallies.retain(|known| known.runs != tally.runs);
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
        self.folder.join(format!("{}-{}.json", task.digest, self.terms_key))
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

fn load<T: DeserializeOwned>(file: PathBuf) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}
