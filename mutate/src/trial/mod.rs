//! Runs seeds, and adds up what came of them.
//!
//! A [`Bench`] runs seeds on one build in either protocol, and replays every failure. [`schedule`] spreads many seeds
//! over the jobs, and hands their trials in order to a [`Reference`] for the baseline, or to a [`Hunt`] for a mutant.

mod bench;
mod exit_status;
mod jsonl;
mod libtest;
mod reference;
mod schedule;
mod seeds;
mod tally;

use std::collections::BTreeMap;
use std::time::Duration;

use crate::build::weave::Id;
use crate::matrix::Cause;
pub(crate) use bench::Bench;
pub(crate) use jsonl::is_failure_line;
pub(crate) use libtest::PanicSites;
pub(crate) use reference::{Control, Fault, Reference};
pub(crate) use schedule::{Lane, schedule};
pub(crate) use seeds::SeedList;
pub(crate) use tally::{Hunt, Reach, Stop, Tally};

/// What one run of one seed showed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Outcome {
    #[default]
    Pass,
    Undecided,
    /// The broken properties, the earliest first; never none.
    Violation(Vec<String>),
    Crash(Cause),
    /// It failed, but not again on replay.
    Flaky,
}

/// One seed's outcome, and all else that is known of the run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trial {
    pub(crate) outcome: Outcome,
    /// Why it failed, in a few lines.
    pub(crate) detail: String,
    /// What it printed, if it failed.
    pub(crate) output: String,
    /// A hash of the harness's digest.
    digest: Option<u64>,
    /// The harness's counters; read for the baseline only.
    counts: BTreeMap<String, u64>,
    elapsed: Duration,
    /// It had to be stopped, at the time limit or the memory cap.
    stalled: bool,
    /// Only a backtrace can tell whether this violation is really a crash.
    needs_backtrace: bool,
    /// It died in a way that the larger stack frames of woven code could explain.
    overflowed: bool,
}

impl Trial {
    pub(crate) fn is_stalled(&self) -> bool {
        self.stalled
    }

    pub(crate) fn is_failure(&self) -> bool {
        !matches!(self.outcome, Outcome::Pass | Outcome::Undecided)
    }
}

/// The code on trial, and the time it gets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    /// The mutant to switch on.
    pub(crate) id: Id,
    /// The limit on one seed.
    pub(crate) timeout: Duration,
    /// The limit on a worker's start, up to its hello.
    pub(crate) startup: Duration,
}

impl Target {
    /// With no `timeout` in the config, a mutant's seed may take this many times the baseline's slowest.
    const SLOWDOWN: u32 = 10;
    const MIN_TIMEOUT: Duration = Duration::from_secs(1);
    const BASELINE_TIMEOUT: Duration = Duration::from_secs(600);

    pub(crate) fn baseline(timeout: Option<Duration>) -> Self {
        let startup = timeout.map_or(Duration::from_secs(30), |timeout| timeout.max(Duration::from_secs(5)));
        Self { id: Id::BASELINE, timeout: timeout.unwrap_or(Self::BASELINE_TIMEOUT), startup }
    }

    /// `slowest` is the baseline's slowest seed, with the start of its process.
    pub(crate) fn mutant(id: Id, timeout: Option<Duration>, slowest: Duration) -> Self {
        let derived = Self::MIN_TIMEOUT.max(slowest * Self::SLOWDOWN);
        let timeout = timeout.unwrap_or(derived);
        Self { id, timeout, startup: timeout.max(derived) }
    }

    /// A mutant with no baseline to go by.
    pub(crate) fn unmeasured(id: Id, timeout: Option<Duration>) -> Self {
        Self::mutant(id, timeout, Duration::from_secs(2))
    }

    /// The same with the longer limits of a replay, so that a busy machine does not pass for a hang.
    fn patient(self) -> Self {
        Self { timeout: self.timeout * 3, startup: self.startup * 3, ..self }
    }

    fn is_baseline(self) -> bool {
        self.id == Id::BASELINE
    }
}
