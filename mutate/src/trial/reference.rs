//! The baseline: what the unmutated code does on each seed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::bench::Subject;
use super::schedule::Ledger;
use super::{Bench, Outcome, SeedList, Target, Trial};
use crate::error::Result;
use crate::matrix::{Baseline, Property};

/// What mutants are compared with. It covers a prefix of the seeds, none of which failed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reference {
    /// The digest at each position, or 0 for none.
    digests: Vec<u64>,
    undecided: BTreeSet<u64>,
    /// The harness's counters, summed over each number of seeds at which a run has stopped.
    counts: BTreeMap<u64, BTreeMap<String, u64>>,
    pub(crate) properties: Vec<Property>,
    pub(crate) slowest: Duration,
}

/// A seed on which the baseline is not fit to compare with.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub(crate) seed: u64,
    /// `Flaky` stands for any difference between two runs.
    pub(crate) trial: Trial,
}

impl Reference {
    /// How many seeds it covers.
    pub(crate) fn len(&self) -> u64 {
        self.digests.len() as u64
    }

    /// The report over the first `budget` seeds, if a run has stopped there.
    pub(crate) fn report(&self, budget: u64) -> Option<Baseline> {
        let counts = self.counts.get(&budget)?.clone();
        Some(Baseline { runs: budget, undecided: self.undecided.range(..budget).count() as u64, counts })
    }

    pub(crate) fn is_undecided(&self, position: u64) -> bool {
        self.undecided.contains(&position)
    }

    pub(super) fn digest(&self, position: u64) -> Option<u64> {
        self.digests.get(position as usize).copied().filter(|&digest| digest != 0)
    }

    /// Repeats a sample of the first `count` seeds in a second process, in reverse order. Without digests there is
    /// little to compare, so the sample is `blind` seeds.
    pub(crate) fn repeat(
        &self,
        bench: &Bench,
        target: Target,
        seeds: &SeedList,
        count: u64,
        blind: u64,
    ) -> Result<Option<Fault>> {
        let count = count.min(self.len());
        let has_digests = (0..count).any(|position| self.digest(position).is_some());
        let size = if has_digests { (count / 10).clamp(10, 64) } else { blind }.min(count);
        let positions: Vec<_> = (0..size).rev().map(|nth| nth * (count - 1) / (size - 1).max(1)).collect();
        let sample: Vec<_> = positions.iter().map(|&position| seeds.at(position)).collect();
        let trials = bench.rerun(&Subject::new(target), &sample, false)?;
        Ok(positions.into_iter().zip(trials).find_map(|(position, trial)| {
            let is_decided = trial.outcome == Outcome::Pass && !self.is_undecided(position);
            let trial = match trial {
                _ if trial.is_failure() => trial,
                _ if is_decided && trial.digest != self.digest(position) => {
                    Trial { detail: "a second process gave another digest".into(), ..trial }
                }
                _ => return None,
            };
            Some(Fault { seed: seeds.at(position), trial: Trial { outcome: Outcome::Flaky, ..trial } })
        }))
    }
}

/// Extends a [`Reference`] until a seed fails.
pub(crate) struct Control {
    reference: Reference,
    runs: u64,
    counts: BTreeMap<String, u64>,
    fault: Option<Fault>,
}

impl Control {
    /// Goes on from the last stop that is not past `end`.
    pub(crate) fn resume(reference: Reference, end: u64) -> Self {
        let stop = reference.counts.range(..=end).next_back();
        let (runs, counts) = stop.map(|(runs, counts)| (*runs, counts.clone())).unwrap_or_default();
        Self { reference, runs, counts, fault: None }
    }

    pub(crate) fn finish(mut self) -> (Reference, Option<Fault>) {
        self.reference.counts.insert(self.runs, self.counts);
        (self.reference, self.fault)
    }
}

impl Ledger for Control {
    fn runs(&self) -> u64 {
        self.runs
    }

    fn appetite(&self) -> u64 {
        if self.fault.is_some() { 0 } else { u64::MAX }
    }

    fn record(&mut self, seed: u64, trial: Trial) {
        if trial.is_failure() {
            self.fault = Some(Fault { seed, trial });
            return;
        }
        let reference = &mut self.reference;
        if self.runs == reference.len() {
            reference.digests.push(trial.digest.unwrap_or(0));
            reference.undecided.extend((trial.outcome == Outcome::Undecided).then_some(self.runs));
        }
        reference.slowest = reference.slowest.max(trial.elapsed);
        for (name, count) in trial.counts {
            let sum = self.counts.entry(name).or_default();
            *sum = sum.saturating_add(count);
        }
        self.runs += 1;
    }
}
