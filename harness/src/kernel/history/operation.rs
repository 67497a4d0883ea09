//! One call, and what came of it.

use std::fmt;

use smol_str::SmolStr;

/// What a client was told.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Answer<R> {
    /// The call took effect, with this reply.
    Ok(R),
    /// The call certainly had no effect.
    Failed,
    /// The call may take effect at any later time, or never.
    Unknown,
}

impl<R> Answer<R> {
    /// The same answer, with `change` applied to its reply.
    pub fn map<T>(self, change: impl FnOnce(R) -> T) -> Answer<T> {
        match self {
            Self::Ok(reply) => Answer::Ok(change(reply)),
            Self::Failed => Answer::Failed,
            Self::Unknown => Answer::Unknown,
        }
    }
}

/// One call and its answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation<C, R> {
    /// The client that made it.
    pub process: u64,
    /// What it acts on, if the history has several independent objects. Otherwise this is empty.
    pub object: SmolStr,
    /// What was asked.
    pub call: C,
    /// Unknown until it completes.
    pub answer: Answer<R>,
    /// The label given to its start.
    pub invoked_at: u64,
    /// The label given to its end.
    pub completed_at: Option<u64>,
}

/// An operation, and its place in real time. Places only compare with each other.
pub struct Timed<'a, C, R> {
    /// The call and its answer, which is not [`Answer::Failed`].
    pub operation: &'a Operation<C, R>,
    /// The place of its call.
    pub start: usize,
    /// The place of its reply, or `usize::MAX` if it got none.
    pub end: usize,
}

/// The call or the reply of the operation at this index.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Its call.
    Invoked(usize),
    /// Its reply.
    Completed(usize),
}

impl Step {
    /// The steps of `operations`, in real-time order.
    pub fn all<C, R>(operations: &[Timed<C, R>]) -> Vec<Self> {
        let starts = operations.iter().enumerate().map(|(index, timed)| (timed.start, Self::Invoked(index)));
        let ends = operations.iter().enumerate().map(|(index, timed)| (timed.end, Self::Completed(index)));
        let mut steps: Vec<_> = starts.chain(ends.filter(|&(end, _)| end != usize::MAX)).collect();
        steps.sort_by_key(|&(place, _)| place);
        steps.into_iter().map(|(_, step)| step).collect()
    }
}

/// Whether some operations have an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Some order explains every answer.
    Ordered,
    /// No order explains the answer of the operation at this index.
    StuckAt(usize),
}

impl<C: fmt::Display, R: fmt::Display> Operation<C, R> {
    pub(super) fn to_text(&self) -> Operation<String, String> {
        let Self { process, ref object, invoked_at, completed_at, .. } = *self;
        let answer = match &self.answer {
            Answer::Ok(reply) => Answer::Ok(reply.to_string()),
            Answer::Failed => Answer::Failed,
            Answer::Unknown => Answer::Unknown,
        };
        Operation { process, object: object.clone(), call: self.call.to_string(), answer, invoked_at, completed_at }
    }
}

impl<R: fmt::Display> fmt::Display for Answer<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ok(reply) => reply.fmt(f),
            Self::Failed => f.write_str("failed"),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}
