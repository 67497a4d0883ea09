//! Many seeds, and what they really did.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::NonZero;
use std::sync::Mutex;
use std::{fmt, iter, panic, thread};

use clap::Args;
use serde::Serialize;

use super::options::{Options, seeds};
use super::output::{Error, print_line};
use crate::kernel::counts::{Counter, Counts};
use crate::kernel::engine::{Outcome, Run};
use crate::kernel::simulator::Simulator;
use crate::kernel::time::{Micros, Millis};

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
    options: Options,
}

#[derive(Clone, Serialize)]
struct Failure {
    seed: u64,
    outcome: Outcome,
    property: Option<&'static str>,
    detail: String,
    /// When it failed. The earlier, the less there is to read.
    at: Micros,
}

/// The runs that failed in one way.
#[derive(Serialize)]
struct Group {
    runs: u64,
    /// The one that failed soonest.
    shortest: Failure,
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
    /// The runs that did not pass, by each property that they broke, or else by their outcome.
    groups: BTreeMap<&'static str, Group>,
    counts: Counts,
}

#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    totals: Totals,
    /// The faults and moments that no run had.
    unreached: Vec<&'static str>,
}

impl Campaign {
    pub fn execute(&self, simulator: &Simulator) -> Result<bool, Error> {
        let (search, seeds) = (self.options.search(simulator)?, Mutex::new(seeds(self.first_seed, self.seeds)?));
        let run = |sum: Totals, seed| Ok::<_, Error>(sum.add(Totals::of(seed, simulator.run(&search.plan(seed)?))));
        let work = || iter::from_fn(|| seeds.lock().ok()?.next()).try_fold(Totals::default(), run);
        let jobs = self.jobs.map_or_else(|| thread::available_parallelism().map_or(1, usize::from), usize::from);
        let totals = thread::scope(|scope| {
            let threads: Vec<_> = (0..jobs).map(|_| thread::Builder::new().spawn_scoped(scope, work)).collect();
            threads.into_iter().try_fold(Totals::default(), |sum, thread| {
                let share = thread.map_err(Error::Threads)?.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
                share.map(|share| sum.add(share))
            })
        })?;
        let is_expected = |name| self.options.lying_fsync || name != Counter::LyingSync.name();
        let unreached = totals.counts.iter().filter(|&(&name, &count)| count == 0 && is_expected(name));
        let summary = Summary { unreached: unreached.map(|(&name, _)| name).collect(), totals };
        if self.json { print_line(&summary) } else { write!(io::stdout(), "{summary}") }?;
        Ok(summary.totals.failures.is_empty())
    }
}

impl Failure {
    fn name(&self) -> &'static str {
        self.property.unwrap_or(self.outcome.name())
    }
}

impl Totals {
    fn of(seed: u64, run: Run) -> Self {
        let failure =
            |property, detail: &str, at| Failure { seed, outcome: run.outcome, property, detail: detail.into(), at };
        let mut failures: Vec<_> =
            run.violations.iter().map(|found| failure(Some(found.property), &found.detail, found.at)).collect();
        if failures.is_empty() {
            failures.extend(run.detail.as_ref().map(|detail| failure(None, detail, run.end)));
        }
        let group = |failure: &Failure| (failure.name(), Group { runs: 1, shortest: failure.clone() });
        Self {
            runs: 1,
            violations: (run.outcome == Outcome::Violation).into(),
            crashes: (run.outcome == Outcome::Crash).into(),
            undecided: (run.outcome == Outcome::Undecided).into(),
            idle: (run.counters.get(Counter::Ops) == 0).into(),
            properties: run.violations.iter().map(|violation| (violation.property, 1)).collect(),
            groups: failures.iter().map(group).collect(),
            failures: failures.into_iter().take(1).collect(),
            counts: run.counts(),
        }
    }

    /// The sum is the same in any order, so it does not depend on which thread ran which seed.
    fn add(mut self, other: Self) -> Self {
        self.runs += other.runs;
        self.violations += other.violations;
        self.crashes += other.crashes;
        self.undecided += other.undecided;
        self.idle += other.idle;
        other.properties.into_iter().for_each(|(name, runs)| *self.properties.entry(name).or_default() += runs);
        self.failures.extend(other.failures);
        self.failures.sort_unstable_by_key(|failure| failure.seed);
        self.failures.truncate(LISTED);
        for (name, Group { runs, shortest }) in other.groups {
            let group = self.groups.entry(name).or_insert(Group { runs: 0, shortest: shortest.clone() });
            group.runs += runs;
            if (shortest.at, shortest.seed) < (group.shortest.at, group.shortest.seed) {
                group.shortest = shortest;
            }
        }
        other.counts.into_iter().for_each(|(name, count)| *self.counts.entry(name).or_default() += count);
        self
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, count) in self.totals.counts.iter().filter(|&(_, &count)| count > 0) {
            writeln!(f, "{count:>14}  {name}")?;
        }
        if !self.unreached.is_empty() {
            writeln!(f, "\nnever reached: {}", self.unreached.join(", "))?;
        }
        writeln!(f)?;
        let Totals { runs, violations, crashes, undecided, idle, failures, groups, .. } = &self.totals;
        for failure in failures {
            writeln!(f, "seed {}: {}: {}", failure.seed, failure.name(), failure.detail)?;
        }
        for (name, Group { runs, shortest: Failure { seed, property, detail, at, .. } }) in groups {
            let verb = if property.is_some() { "was broken in" } else { "was the outcome of" };
            writeln!(f, "\n{name} {verb} {runs}\n  shortest: seed {seed}, at {}: {detail}", Millis(*at))?;
        }
        if !groups.is_empty() {
            writeln!(f)?;
        }
        writeln!(
            f,
            "{runs} runs: {violations} violated, {crashes} crashed, {undecided} undecided, {idle} completed no operation"
        )
    }
}
