//! Many seeds, and what they really did.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::num::NonZero;

use clap::Args;
use rayon::prelude::*;
use serde::Serialize;

use super::worker::print_line;
use super::{Error, Search};
use crate::counts::Counter;
use crate::{Counts, Outcome, Run, Simulator};

/// How many failing seeds are listed.
const LISTED: usize = 10;

#[derive(Args)]
pub(super) struct Campaign {
    /// How many seeds to run
    #[arg(long, value_name = "N")]
    seeds: NonZero<u64>,
    /// The first of them
    #[arg(long, value_name = "S", default_value_t = 1)]
    first_seed: u64,
    /// Threads to use [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    search: Search,
}

#[derive(Serialize)]
struct Failure {
    seed: u64,
    outcome: Outcome,
    property: Option<&'static str>,
    detail: String,
}

#[derive(Default, Serialize)]
struct Totals {
    runs: u64,
    violations: u64,
    crashes: u64,
    undecided: u64,
    /// Runs that completed no operation.
    idle: u64,
    /// How many runs broke each property.
    properties: BTreeMap<&'static str, u64>,
    /// The lowest seeds that did not pass.
    failures: Vec<Failure>,
    #[serde(skip)]
    tallies: Vec<(&'static str, u64)>,
}

#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    totals: Totals,
    counts: Counts,
    /// The faults and moments that no run had.
    unreached: Vec<&'static str>,
}

impl Campaign {
    pub fn execute(&self, simulator: &Simulator) -> Result<bool, Error> {
        let last = self.first_seed.checked_add(self.seeds.get() - 1).ok_or(Error::Seeds)?;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, usize::from)).build()?;
        let run = |seed| Totals::of(seed, simulator.run(&self.search.plan(simulator, seed)));
        let totals =
            threads.install(|| (self.first_seed..=last).into_par_iter().map(run).reduce(Totals::default, Totals::add));
        let counts: Counts = totals.tallies.iter().copied().collect();
        let is_expected = |name| self.search.lying_fsync || name != Counter::LyingSync.name();
        let unreached = counts.iter().filter(|&(&name, &count)| count == 0 && is_expected(name));
        let summary = Summary { unreached: unreached.map(|(&name, _)| name).collect(), totals, counts };
        if self.json { print_line(&summary) } else { write!(io::stdout(), "{summary}") }?;
        Ok(summary.totals.failures.is_empty())
    }
}

impl Totals {
    fn of(seed: u64, run: Run) -> Self {
        let first = run.violations.first();
        let failure = (run.outcome != Outcome::Pass).then(|| Failure {
            seed,
            outcome: run.outcome,
            property: first.map(|violation| violation.property),
            detail: first.map(|violation| &violation.detail).or(run.detail.as_ref()).cloned().unwrap_or_default(),
        });
        Self {
            runs: 1,
            violations: (run.outcome == Outcome::Violation).into(),
            crashes: (run.outcome == Outcome::Crash).into(),
            undecided: (run.outcome == Outcome::Undecided).into(),
            idle: (run.counters.get(Counter::Ops) == 0).into(),
            properties: run.violations.iter().map(|violation| (violation.property, 1)).collect(),
            failures: failure.into_iter().collect(),
            tallies: run.tallies().collect(),
        }
    }

    /// `later` covers higher seeds.
    fn add(mut self, later: Self) -> Self {
        if self.runs == 0 {
            return later;
        }
        self.runs += later.runs;
        self.violations += later.violations;
        self.crashes += later.crashes;
        self.undecided += later.undecided;
        self.idle += later.idle;
        later.properties.into_iter().for_each(|(name, runs)| *self.properties.entry(name).or_default() += runs);
        self.failures.extend(later.failures);
        self.failures.truncate(LISTED);
        self.tallies.iter_mut().zip(later.tallies).for_each(|((_, sum), (_, count))| *sum += count);
        self
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, count) in self.counts.iter().filter(|&(_, &count)| count > 0) {
            writeln!(f, "{count:>14}  {name}")?;
        }
        if !self.unreached.is_empty() {
            writeln!(f, "\nnever reached: {}", self.unreached.join(", "))?;
        }
        writeln!(f)?;
        let Totals { runs, violations, crashes, undecided, idle, properties, failures, .. } = &self.totals;
        for Failure { seed, outcome, property, detail } in failures {
            writeln!(f, "seed {seed}: {}: {detail}", property.map_or(outcome.to_string(), str::to_owned))?;
        }
        for (name, runs) in properties {
            writeln!(f, "{name} was broken in {runs}")?;
        }
        writeln!(
            f,
            "{runs} runs: {violations} violated, {crashes} crashed, {undecided} undecided, {idle} completed no operation"
        )
    }
}
