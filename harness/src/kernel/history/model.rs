//! The specification that a history is held to.

use std::hash::Hash;

use super::operation::Operation;

/// How one copy of the data behaves when it takes calls one at a time. The default value is its state at the start.
pub trait Model: Default + Clone + Eq + Hash {
    /// What a client can ask.
    type Call: PartialEq;
    /// What it is told.
    type Reply: PartialEq;

    /// Carries out a call.
    fn apply(&mut self, call: &Self::Call) -> Self::Reply;

    /// Carries out a call that got `reply`, and says whether it may have. Override this if several replies are right.
    fn allows(&mut self, call: &Self::Call, reply: &Self::Reply) -> bool {
        self.apply(call) == *reply
    }

    /// Names the part of the data that a call is about. Each part is checked alone, against a model of its own, which
    /// is much faster than checking all together. No call may depend on another part.
    fn part(_call: &Self::Call) -> u64 {
        0
    }

    /// Decides a part without the search, if the model has a quicker method that applies to these operations.
    fn decide(_operations: &[Timed<Self>]) -> Option<Decision> {
        None
    }
}

/// An operation, and its place in real time. Places only compare with each other.
pub struct Timed<'a, M: Model> {
    /// The call and its answer.
    pub operation: &'a Operation<M::Call, M::Reply>,
    /// The place of its call.
    pub start: usize,
    /// The place of its reply, or `usize::MAX` if it got none.
    pub end: usize,
}

/// Whether the operations on one part have an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Some order explains every answer.
    Ordered,
    /// No order explains the answer of the operation at this index.
    StuckAt(usize),
}
