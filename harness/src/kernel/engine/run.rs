//! The result of a run.

use serde::{Deserialize, Serialize};

use crate::kernel::cluster::Cluster;
use crate::kernel::counts::{Counter, Counters, Counts};
use crate::kernel::fingerprint::fingerprint;
use crate::kernel::history::{Unexplained, Verdict};
use crate::kernel::plan::Links;
use crate::kernel::property::{Findings, LINEARIZABILITY, Mark, Violation};
use crate::kernel::protocol::Protocol;
use crate::kernel::time::Micros;
use crate::kernel::trace::{Failure, Ground, Trace};
use crate::kernel::world::World;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Every property held.
    Pass,
    /// A property was broken, whatever happened afterwards.
    Violation,
    /// The system panicked, or one of its processes ended by itself.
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
    pub(in crate::kernel) end: Micros,
    pub(in crate::kernel) counters: Counters,
    /// The workload's own, and the moments.
    tallies: Vec<(&'static str, u64)>,
    /// What cannot happen to this system.
    impossible: Vec<Counter>,
    pub(in crate::kernel) struck: Vec<Strike>,
    pub(in crate::kernel) trace: Option<Box<Trace>>,
}

/// A planned fault that struck.
#[derive(Clone, Copy, Debug)]
pub struct Strike {
    /// Its place in the plan.
    pub fault: usize,
    pub at: Micros,
}

/// Why the simulation stopped.
pub(super) enum Stop {
    Finished,
    Panic(String),
    Storm,
}

impl Run {
    /// What the run did.
    pub fn counts(&self) -> Counts {
        self.tallies().collect()
    }

    pub(in crate::kernel) fn tallies(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let possible =
            self.counters.named().filter(|&(name, _)| self.impossible.iter().all(|other| other.name() != name));
        possible.chain(self.tallies.iter().copied())
    }

    /// Makes the result of what the simulation has left.
    pub(super) fn judge<P: Protocol, O>(
        cluster: Cluster<P, O>,
        stop: Stop,
        verdict: Verdict,
        struck: Vec<Strike>,
    ) -> Self {
        let mut impossible = match cluster.protocol().links() {
            Links::Datagrams => vec![Counter::Reset],
            Links::Connections => vec![Counter::Duplicated, Counter::Reordered],
        };
        impossible.extend((!P::DETECTS_ROT).then_some(Counter::Rot));
        let World { now, mut findings, moments, counters, digest, mut trace, .. } = cluster.world;
        let tallies = cluster.counts.into_iter().chain(moments.counts()).collect();
        if let Verdict::Violation(Unexplained { subject, operations, stuck }) = &verdict {
            let operation = &operations[*stuck];
            (findings.now, findings.node) = (operation.completed_at.unwrap_or(now), None);
            let (client, call, answer) = (operation.process, &operation.call, &operation.answer);
            let detail =
                format_args!("no order of the calls on {subject} explains c{client}'s {call}, which gave {answer}");
            findings.violate(LINEARIZABILITY, detail);
        }
        let mut violations = findings.violations().to_vec();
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
            trace.failures = violations.iter().map(|violation| failure(violation, &findings)).collect();
            trace.crash = detail.clone().filter(|_| outcome == Outcome::Crash);
            if let Verdict::Violation(unexplained) = verdict {
                trace.unexplained = Some(unexplained);
            }
            trace.close(now);
        }
        let outcome = if violations.is_empty() { outcome } else { Outcome::Violation };
        let broken: Vec<_> = violations.iter().map(|violation| violation.property).collect();
        let digest = fingerprint(&(digest, now, outcome as u8, broken));
        Run { outcome, violations, detail, digest, end: now, counters, tallies, impossible, struck, trace }
    }
}

/// A violation as a trace shows it. The step that showed it is its last ground.
fn failure(&Violation { property, ref detail, at, node }: &Violation, findings: &Findings) -> Failure {
    let earlier = findings.grounds.iter().filter(|it| it.property == property).map(|it| (it.mark, it.deed.as_str()));
    let steps = earlier.chain([(Mark { node, at }, "takes the step that shows the violation")]);
    let ground =
        |(mark, deed): (Mark, &str)| Some(Ground { lane: mark.node?.into(), at: mark.at, deed: deed.to_owned() });
    let grounds = steps.filter_map(ground).collect();
    Failure { property: property.to_owned(), claim: String::new(), detail: detail.clone(), at, grounds }
}

impl Outcome {
    pub(in crate::kernel) fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Violation => "violation",
            Self::Crash => "crash",
            Self::Undecided => "undecided",
        }
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
