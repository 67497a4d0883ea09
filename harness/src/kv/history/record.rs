//! Recording a history, and judging it.

use std::fmt;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::operation::{Call, OpId, Operation, Outcome, Step};
use super::search::{self, Answer, Order};
use super::timeline::Timeline;
use crate::kernel::history as general;

/// Steps that [`History::check`] may spend on one search of a key, plus [`STEPS_PER_EVENT`] for each call and answer.
const BASE_STEPS: u64 = 100_000_000;
const STEPS_PER_EVENT: u64 = 500;

/// Operations on a key-value store. Their real-time order is the order of the calls to `invoke` and `complete`.
#[derive(Clone, Debug, Default)]
pub struct History {
    operations: Vec<Operation>,
    /// For each key, in order of first use, its calls and answers as they happened.
    pub(super) keys: Vec<Vec<Step>>,
    key_numbers: FxHashMap<SmolStr, usize>,
    /// For each operation, its place in `keys`.
    key_of: Vec<usize>,
}

/// Whether a history is linearizable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Some order explains every answer.
    Linearizable,
    /// No order does.
    Violation {
        /// A key whose operations have no order.
        key: SmolStr,
        /// The earliest answer on that key that no order reaches.
        operation: OpId,
    },
    /// The search ran out of steps. This is not a pass.
    Undecided,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Linearizable => "linearizable",
            Self::Violation { .. } => "violation",
            Self::Undecided => "undecided",
        })
    }
}

impl History {
    /// Records that `process` made a call. `at` is a label for display, and has no part in the verdict.
    pub fn invoke(&mut self, process: u64, key: SmolStr, call: Call, at: u64) -> OpId {
        let id = OpId::new(self.operations.len());
        let number = self.key_numbers.get(&key).copied().unwrap_or_else(|| {
            self.key_numbers.insert(key.clone(), self.keys.len());
            self.keys.push(Vec::new());
            self.keys.len() - 1
        });
        self.keys[number].push(Step::Invoked(id));
        self.key_of.push(number);
        let outcome = Outcome::Unknown;
        self.operations.push(Operation { process, key, call, outcome, invoked_at: at, completed_at: None });
        id
    }

    /// Records how a call ended. A call ends once: later reports are ignored.
    pub fn complete(&mut self, id: OpId, outcome: Outcome, at: u64) {
        let operation = &mut self.operations[id.index()];
        if operation.completed_at.is_none() {
            operation.outcome = outcome;
            operation.completed_at = Some(at);
            self.keys[self.key_of[id.index()]].push(Step::Completed(id));
        }
    }

    /// Records another call like the one `id`, made at the same instant.
    pub(in crate::kv) fn repeat(&mut self, id: OpId) -> OpId {
        let Operation { process, key, call, invoked_at, .. } = self.operations[id.index()].clone();
        let copy = self.invoke(process, key, call, invoked_at);
        let steps = &mut self.keys[self.key_of[id.index()]];
        let place = steps.iter().rposition(|step| matches!(step, Step::Invoked(called) if *called == id));
        steps[place.expect("each operation was invoked")..].rotate_right(1);
        copy
    }

    /// Every operation, in the order of the calls.
    pub fn operations(&self) -> &[Operation] {
        &self.operations
    }

    /// Checks the history, giving up on a key after about a second.
    pub fn check(&self) -> Verdict {
        self.check_keys(|events| BASE_STEPS + STEPS_PER_EVENT * events)
    }

    /// Checks the history, giving no search of a key more than `steps`. A step takes a few nanoseconds.
    pub fn check_within(&self, steps: u64) -> Verdict {
        self.check_keys(|_| steps)
    }

    /// Like [`Self::check`], with the operations on a key that has no order. It is shared with `harness-cluster`,
    /// and is no part of the API.
    #[doc(hidden)]
    pub fn explain(&self) -> general::Verdict {
        let (key, stuck) = match self.check() {
            Verdict::Linearizable => return general::Verdict::Linearizable,
            Verdict::Undecided => return general::Verdict::Undecided,
            Verdict::Violation { key, operation } => (key, operation.index()),
        };
        let is_on_key = |operation: &&Operation| operation.key == key;
        general::Verdict::Violation(general::Unexplained {
            subject: key.to_string(),
            operations: self.operations.iter().filter(is_on_key).map(Operation::to_text).collect(),
            stuck: self.operations[..stuck].iter().filter(is_on_key).count(),
        })
    }

    /// Searches the keys in rounds of growing effort, so that a hard key does not delay a plain violation on another.
    fn check_keys(&self, limit: impl Fn(u64) -> u64) -> Verdict {
        let mut unsettled: Vec<_> = self.keys.iter().map(|steps| Timeline::new(&self.operations, steps)).collect();
        let mut verdict = Verdict::Linearizable;
        let mut steps_per_event: u64 = 100;
        while !unsettled.is_empty() {
            for timeline in std::mem::take(&mut unsettled) {
                let events = timeline.events.len().max(1) as u64;
                let steps = steps_per_event.saturating_mul(events).min(limit(events));
                let search = |order| search::run(&timeline, order, steps);
                match search(Order::DeepestFirst).or_else(|| search(Order::EarliestFirst)) {
                    Some(Answer::Ordered) => {}
                    Some(Answer::StuckAt(operation)) => {
                        return Verdict::Violation { key: self.operations[operation.index()].key.clone(), operation };
                    }
                    None if steps == limit(events) => verdict = Verdict::Undecided,
                    None => unsettled.push(timeline),
                }
            }
            steps_per_event = steps_per_event.saturating_mul(8);
        }
        verdict
    }
}
