//! What the unmutated code did, and the time limits that follow from that.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::run::Shape;
use crate::language::Output;
use crate::process::Time;
use crate::weave::{Hits, Id};

/// A process that is past this time, and past so many times what its program usually takes, would not have ended.
const LEAST: Time = Time { busy: Duration::from_secs(5), waiting: Duration::from_secs(20) };
const BUSY_FACTOR: u32 = 20;
const WAITING_FACTOR: u32 = 10;
/// The same for a brief run, whose timeout only sends the search the long way. Printing stacks takes a while.
const BRIEF: Time = Time { busy: Duration::from_millis(250), waiting: Duration::from_secs(1) };
const BRIEF_TRACE: Time = Time::each(Duration::from_secs(1));
const BRIEF_FACTOR: u32 = 4;

/// The unmutated code in the shared build.
#[derive(Clone, Default)]
pub(crate) struct Baseline {
    pub programs: Vec<Program>,
    /// Each seed that has passed, in this command or an earlier one.
    pub seeds: BTreeMap<u64, Usual>,
    /// The probes that fired in each program, on the seeds of this command. Seeds that share a process share them.
    pub hits: HashMap<u64, Vec<Arc<Hits>>>,
    /// Where tests that pass have something panic. Only a harness that does not repeat is asked for them in advance.
    pub panics: BTreeSet<String>,
    /// The time that a process may need in order to compile, after a mutant has changed a file.
    pub compile_time: Duration,
}

/// How the baseline ended on one seed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Usual {
    pub digest: Option<u64>,
    pub is_undecided: bool,
}

/// One of the programs that the harness consists of.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Program {
    /// The most that it used on any seed, and the longest that it took by the clock.
    pub time: Time,
    pub elapsed: Duration,
    /// Whether it can run just some of its tests.
    pub can_pick: bool,
    /// By name. They are listed only where picking some may pay.
    #[serde(skip)]
    pub tests: Vec<Test>,
    /// Whether each test has also run in a process of its own.
    #[serde(skip)]
    pub is_mapped: bool,
}

/// A test, and what it did in a process of its own.
#[derive(Clone, Default)]
pub(crate) struct Test {
    pub name: String,
    pub elapsed: Duration,
    pub hits: Hits,
}

impl Baseline {
    /// The programs in which `probe` is known to have fired on `seed`.
    pub fn reaching(&self, probe: Id, seed: u64) -> Vec<usize> {
        let all = self.hits.get(&seed).into_iter().flatten().enumerate();
        all.filter(|(_, hits)| hits.contains_key(&probe)).map(|(at, _)| at).collect()
    }

    /// The most that the program of `shape` has used.
    pub fn time(&self, shape: &Shape) -> Time {
        let all = || self.programs.iter().fold(Time::default(), |sum, program| sum.plus(program.time));
        shape.program.map_or_else(all, |program| self.programs[program].time)
    }

    /// The same, or less if `shape` picks tests that are known to take less.
    pub fn usual_time(&self, shape: &Shape) -> Time {
        let (Time { busy, waiting }, most) = (self.time(shape), self.picked_time(shape).unwrap_or(Duration::MAX));
        Time { busy: busy.min(most), waiting: waiting.min(most) }
    }

    /// The time that a process of this `shape` gets, under the config's `timeout`.
    pub fn limit(&self, shape: &Shape, timeout: Option<Duration>) -> Time {
        timeout.map_or_else(|| derived_limit(self.time(shape)), Time::each).plus(Time::each(self.compile_time))
    }

    /// The same for a brief run.
    pub fn brief_limit(&self, shape: &Shape, timeout: Option<Duration>) -> Time {
        let least = if shape.output == Output::Traced { BRIEF_TRACE } else { BRIEF };
        let usual = self.time(shape).total().min(self.picked_time(shape).unwrap_or(Duration::MAX));
        let brief = least.plus(Time::each(usual * BRIEF_FACTOR + self.compile_time));
        let whole = self.limit(shape, timeout);
        // A limit that saves little is not worth the doubt that it leaves.
        let shorter = |brief: Duration, whole: Duration| if brief * 2 < whole { brief } else { whole };
        Time { busy: shorter(brief.busy, whole.busy), waiting: shorter(brief.waiting, whole.waiting) }
    }

    /// How long the tests that `shape` picks took, each in a process of its own, if that is known.
    fn picked_time(&self, shape: &Shape) -> Option<Duration> {
        let Program { tests, is_mapped, .. } = &self.programs[shape.program?];
        if !is_mapped || !shape.is_pick() {
            return None;
        }
        let find = |name| tests.binary_search_by_key(&name, |test| &test.name).ok();
        shape.tests.iter().map(|name| Some(tests[find(name)?].elapsed)).sum()
    }
}

pub(super) fn derived_limit(usual: Time) -> Time {
    // Waiting holds no core, so it can afford both.
    Time { busy: LEAST.busy.max(usual.busy * BUSY_FACTOR), waiting: LEAST.waiting + usual.waiting * WAITING_FACTOR }
}
