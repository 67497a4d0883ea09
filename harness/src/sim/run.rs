//! The result of a run.

use std::hash::{Hash, Hasher};

use serde::Serialize;

use crate::counts::Counters;
use crate::fingerprint::Digest;
use crate::history::{History, Verdict};
use crate::oracles::LINEARIZABILITY;
use crate::trace::Trace;
use crate::{Counts, Micros, Violation, Witness};

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Every property held.
    Pass,
    /// A property was broken, whatever happened afterwards.
    Violation,
    /// The system panicked.
    Crash,
    /// The run or the check of its history outgrew its budget.
    Undecided,
}

/// The result of playing a plan.
#[derive(Clone, Debug)]
pub struct Run {
    /// How it ended.
    pub outcome: Outcome,
    /// The first violation of each property that it broke, earliest first.
    pub violations: Vec<Violation>,
    /// The panic that ended it, or why it is undecided.
    pub detail: Option<String>,
    /// A hash of every message delivered, with its time, and of the result.
    pub digest: u64,
    pub(crate) end: Micros,
    pub(crate) counters: Counters,
    moments: Vec<(&'static str, u64)>,
    pub(crate) struck: Vec<Strike>,
    pub(crate) trace: Option<Box<Trace>>,
}

/// A planned fault that struck.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strike {
    /// Its place in the plan.
    pub fault: usize,
    pub at: Micros,
}

impl Run {
    /// What the run did.
    pub fn counts(&self) -> Counts {
        self.tallies().collect()
    }

    /// The same, in an order that is fixed for each system.
    pub(crate) fn tallies(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.counters.named().chain(self.moments.iter().copied())
    }
}

/// Why the simulation stopped.
pub(super) enum Stop {
    Finished,
    Panic(String),
    Storm,
}

/// What is left when it has.
pub(super) struct Remains {
    pub stop: Stop,
    pub now: Micros,
    pub witness: Witness,
    pub counters: Counters,
    pub digest: Digest,
    pub trace: Option<Box<Trace>>,
    pub history: History,
    pub struck: Vec<Strike>,
}

impl Remains {
    /// Checks the history, however the run stopped.
    pub fn judge(self) -> Run {
        let Self { stop, now, mut witness, counters, mut digest, mut trace, history, struck } = self;
        let verdict = history.check();
        let mut unplaceable = None;
        if let Verdict::Violation { key, operation } = &verdict {
            let call = &history.operations()[operation.index()];
            (witness.now, witness.node) = (call.completed_at.unwrap_or(now), None);
            let (client, what, outcome) = (call.process, &call.call, &call.outcome);
            let detail =
                format_args!("no order of the calls on {key} explains c{client}'s {what}, which gave {outcome}");
            witness.violate(LINEARIZABILITY, detail);
            unplaceable = Some(*operation);
        }
        let moments = witness.counts().collect();
        let mut violations = witness.violations;
        violations.sort_by_key(|violation| violation.at);
        let (outcome, detail) = match stop {
            Stop::Panic(message) => (Outcome::Crash, Some(message)),
            Stop::Storm => (Outcome::Undecided, Some("a storm of messages outgrew the budget of events".to_owned())),
            Stop::Finished if verdict == Verdict::Undecided => {
                (Outcome::Undecided, Some("the check of the history ran out of steps".to_owned()))
            }
            Stop::Finished => (Outcome::Pass, None),
        };
        if let Some(trace) = &mut trace {
            trace.violations.clone_from(&violations);
            trace.crash = detail.clone().filter(|_| outcome == Outcome::Crash);
            (trace.history, trace.unplaceable) = (history, unplaceable);
            trace.close(now);
        }
        let outcome = if violations.is_empty() { outcome } else { Outcome::Violation };
        (now, outcome as u8).hash(&mut digest);
        violations.iter().for_each(|violation| violation.property.hash(&mut digest));
        Run { outcome, violations, detail, digest: digest.finish(), end: now, counters, moments, struck, trace }
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Pass => "pass",
            Self::Violation => "violation",
            Self::Crash => "crash",
            Self::Undecided => "undecided",
        })
    }
}
