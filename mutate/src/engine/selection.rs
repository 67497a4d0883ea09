//! What the baseline did, and what follows for a mutant: which tests can kill it, in what order, and in what time.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use super::options::Terms;
use super::unsound::Unsound;
use crate::language::{Hits, Id};
use crate::matrix::{Property, add_counts, is_part_of};
use crate::trial::Suite;

/// With no `timeout` in the config, a mutant may take this many times as long as the baseline.
const SLOWDOWN: u32 = 10;
/// The least time for a named test, and for a program or a seed as a whole.
const LEAST_FOR_TEST: Duration = Duration::from_millis(500);
const LEAST_FOR_PROGRAM: Duration = Duration::from_secs(1);

/// Tests are quick, slow or very slow. Finer ranks would let the machine's load decide their order.
const SPEEDS: [Duration; 2] = [Duration::from_millis(250), Duration::from_millis(2500)];
/// The most quick tests for one process, and about the most time.
const BATCH_TESTS: usize = 128;
const BATCH_TIME: Duration = Duration::from_millis(250);
/// A trial that ends at its first failure gives so many tests a process each before it batches the rest.
const SINGLE_TESTS: usize = 8;

/// What the unmutated code did on the seeds of one build.
pub(super) struct Baseline {
    pub suite: Suite,
    pub seeds: HashMap<u64, SeedRun>,
    /// Every seed before this position has passed, here or in an earlier command.
    pub horizon: u64,
    /// The seed that it could not get past.
    pub unsound: Option<Unsound>,
    /// The harness's counters, summed over the seeds of the budget.
    pub counts: BTreeMap<String, u64>,
    pub properties: Vec<Property>,
    /// Whether the harness can list the events of a run.
    pub has_traces: bool,
    /// The time of its slowest process or seed, and of each test at its slowest in a process of its own.
    pub slowest: Duration,
    pub times: Vec<Duration>,
    pub total: Duration,
}

/// The baseline on one seed.
#[derive(Default)]
pub(super) struct SeedRun {
    pub digest: Option<u64>,
    pub is_undecided: bool,
    pub parts: Vec<Part>,
}

/// Tests that ran in one process.
pub(super) struct Part {
    pub tests: Vec<usize>,
    pub hits: Arc<Hits>,
    pub elapsed: Duration,
}

impl Baseline {
    pub fn new(suite: Suite) -> Self {
        let times = vec![Duration::ZERO; suite.tests.len()];
        let (seeds, counts, properties) = Default::default();
        Self {
            suite,
            seeds,
            horizon: 0,
            unsound: None,
            has_traces: false,
            counts,
            properties,
            slowest: Duration::ZERO,
            times,
            total: Duration::ZERO,
        }
    }

    /// Adds a seed, or further parts of one.
    pub fn add(&mut self, seed: u64, mut run: SeedRun) {
        for part in &run.parts {
            (self.slowest, self.total) = (self.slowest.max(part.elapsed), self.total + part.elapsed);
            if let [test] = part.tests[..] {
                self.times[test] = self.times[test].max(part.elapsed);
            }
        }
        if let Some(known) = self.seeds.get_mut(&seed) {
            known.parts.append(&mut run.parts);
        } else {
            self.seeds.insert(seed, run);
        }
    }

    /// Adds those of `properties` that are new.
    pub fn declare(&mut self, properties: &[Property]) {
        for property in properties {
            if self.properties.iter().all(|known| known.name != property.name) {
                self.properties.push(property.clone());
            }
        }
    }

    /// Adds the harness's counters for `seed`, if that is one of the budget.
    pub fn count(&mut self, terms: &Terms, seed: u64, counts: BTreeMap<String, u64>) {
        if terms.seeds.position_of(seed).is_some_and(|at| at < terms.budget) {
            add_counts(&mut self.counts, counts);
        }
    }

    /// The same for a build that has another `suite`. Each of its tests may take as long as a whole seed did.
    pub fn for_suite(&self, suite: Suite) -> Self {
        let mut other = Self { horizon: self.horizon, ..Self::new(suite) };
        for (&seed, run) in &self.seeds {
            let (hits, elapsed) = (Arc::default(), run.parts.iter().map(|part| part.elapsed).sum());
            other.add(seed, SeedRun { parts: vec![Part { tests: other.suite.all(), hits, elapsed }], ..*run });
        }
        other
    }

    /// The mean time of a seed.
    pub fn mean(&self) -> Duration {
        self.total / u32::try_from(self.seeds.len().max(1)).unwrap_or(u32::MAX)
    }

    /// The tests that got to a probe on `seed`, in order. On any other, the mutant does just what the baseline did.
    pub fn reaching(&self, seed: u64, probe: Id) -> Vec<usize> {
        let parts = self.seeds[&seed].parts.iter().filter(|part| part.hits.contains_key(&probe));
        let mut tests: Vec<_> = parts.flat_map(|part| &part.tests).copied().collect();
        tests.sort_unstable();
        tests
    }

    /// The time that `tests` get in one process on `seed`.
    pub fn limit(&self, seed: u64, tests: &[usize]) -> Duration {
        let parts = self.seeds.get(&seed).into_iter().flat_map(|run| &run.parts);
        let shared =
            parts.filter(|part| part.tests.len() > 1 && part.tests.contains(&tests[0])).map(|part| part.elapsed);
        let usual = shared.fold(tests.iter().map(|&test| self.times[test]).sum(), Duration::max);
        let least = if self.suite.tests[tests[0]].name.is_some() { LEAST_FOR_TEST } else { LEAST_FOR_PROGRAM };
        least.max(usual * SLOWDOWN)
    }

    /// `tests` as the processes that run them, in order.
    pub fn batches(&self, tests: &[usize], may_batch: bool) -> Vec<Vec<usize>> {
        let (mut batches, mut time) = (Vec::<Vec<usize>>::new(), Duration::ZERO);
        for &test in tests {
            time += self.times[test];
            let has_room = |batch: &&mut Vec<usize>| {
                // A program runs its tests in its own order, whatever order they are given in.
                let follows = self.suite.go_together(batch[0], test) && batch.last() < Some(&test);
                may_batch && follows && batch.len() < BATCH_TESTS && time <= BATCH_TIME
            };
            match batches.last_mut().filter(has_room) {
                Some(batch) => batch.push(test),
                None => {
                    batches.push(vec![test]);
                    time = self.times[test];
                }
            }
        }
        batches
    }

    /// The same for a trial that ends at its first failure: the test named `first`, and then the quickest.
    /// No group starts before the one ahead of it has passed.
    pub fn quickest_first(&self, tests: &[usize], first: Option<&str>, may_batch: bool) -> Vec<Vec<Vec<usize>>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for &test in tests {
            let is_first =
                first.zip(self.suite.tests[test].name.as_deref()).is_some_and(|(it, name)| is_part_of(it, name));
            groups
                .entry((!is_first, SPEEDS.partition_point(|&speed| speed < self.times[test])))
                .or_default()
                .push(test);
        }
        let batches = |tests: Vec<usize>| {
            let (single, rest) = tests.split_at(tests.len().min(SINGLE_TESTS));
            // Batches grow, so that one never runs many more tests than have passed before it.
            let sizes = std::iter::successors(Some(SINGLE_TESTS), |size| Some(size * 2));
            let growing =
                sizes.scan(rest, |rest, size| rest.split_off(..size.min(rest.len())).filter(|it| !it.is_empty()));
            self.batches(single, false).into_iter().chain(growing.flat_map(|it| self.batches(it, may_batch))).collect()
        };
        groups.into_values().map(batches).collect()
    }
}
