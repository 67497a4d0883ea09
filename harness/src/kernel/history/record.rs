//! Recording a history, and judging it.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::model::{Decision, Model, Timed};
use super::operation::{Answer, Operation};
use super::search;

/// The positions that one search may visit, plus [`POSITIONS_PER_OPERATION`] for each operation.
const BASE_POSITIONS: usize = 500_000;
const POSITIONS_PER_OPERATION: usize = 40;

/// Calls `C` and their replies `R`. Their real-time order is the order of the calls to `invoke` and `complete`.
#[derive(Clone, Debug)]
pub struct History<C, R> {
    operations: Vec<Operation<C, R>>,
    /// For each operation, how many starts and ends came before its start and before its end.
    places: Vec<(usize, usize)>,
    steps: usize,
}

/// Whether a history is linearizable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Some order explains every answer.
    Linearizable,
    /// No order does.
    Violation(Unexplained),
    /// The search ran out of steps. This is not a pass.
    Undecided,
}

/// Operations that have no order, as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unexplained {
    /// What they act on, to follow "the calls on".
    pub subject: String,
    /// In the order of their calls.
    pub operations: Vec<Operation<String, String>>,
    /// The index of the answer that no order reaches. It need not be the faulty one.
    pub stuck: usize,
}

impl<C, R> Default for History<C, R> {
    fn default() -> Self {
        Self { operations: Vec::new(), places: Vec::new(), steps: 0 }
    }
}

impl<C, R> History<C, R> {
    /// Records that `process` made a call, and returns the operation's index. `at` is only a label for display.
    pub fn invoke(&mut self, process: u64, call: C, at: u64) -> usize {
        let index = self.operations.len();
        self.operations.push(Operation { process, call, answer: Answer::Unknown, invoked_at: at, completed_at: None });
        self.places.push((self.steps, usize::MAX));
        self.steps += 1;
        index
    }

    /// Records how the operation at `index` ended. It ends once: later reports are ignored.
    pub fn complete(&mut self, index: usize, answer: Answer<R>, at: u64) {
        let operation = &mut self.operations[index];
        if operation.completed_at.is_none() {
            (operation.answer, operation.completed_at) = (answer, Some(at));
            self.places[index].1 = self.steps;
            self.steps += 1;
        }
    }

    /// Every operation, in the order of the calls.
    pub fn operations(&self) -> &[Operation<C, R>] {
        &self.operations
    }
}

impl<C: Display, R: Display> History<C, R> {
    /// Checks the history against the model `M`. A violation on any part outranks an undecided one.
    pub fn check<M: Model<Call = C, Reply = R>>(&self) -> Verdict {
        let parts = self.parts::<M>();
        let mut verdict = Verdict::Linearizable;
        for (name, part) in &parts {
            match M::decide(part).or_else(|| search::run(part, BASE_POSITIONS + POSITIONS_PER_OPERATION * part.len())) {
                Some(Decision::Ordered) => {}
                None => verdict = Verdict::Undecided,
                Some(Decision::StuckAt(stuck)) => {
                    let subject = if parts.len() > 1 { format!("part {name}") } else { "the model".to_owned() };
                    let operations = part.iter().map(|timed| timed.operation.to_text()).collect();
                    return Verdict::Violation(Unexplained { subject, operations, stuck });
                }
            }
        }
        verdict
    }

    /// The operations on each part, in the order of their calls, less those that failed.
    fn parts<M: Model<Call = C, Reply = R>>(&self) -> BTreeMap<u64, Vec<Timed<'_, M>>> {
        let mut parts: BTreeMap<u64, Vec<_>> = BTreeMap::new();
        for (operation, &(start, end)) in self.operations.iter().zip(&self.places) {
            let end = match operation.answer {
                Answer::Ok(_) => end,
                Answer::Unknown => usize::MAX,
                Answer::Failed => continue,
            };
            parts.entry(M::part(&operation.call)).or_default().push(Timed { operation, start, end });
        }
        parts
    }
}
