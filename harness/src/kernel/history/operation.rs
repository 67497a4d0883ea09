//! One call, and what came of it.

use std::fmt;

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

    fn as_ref(&self) -> Answer<&R> {
        match self {
            Self::Ok(reply) => Answer::Ok(reply),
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
    /// What was asked.
    pub call: C,
    /// Unknown until it completes.
    pub answer: Answer<R>,
    /// The label given to its start.
    pub invoked_at: u64,
    /// The label given to its end.
    pub completed_at: Option<u64>,
}

impl<C: fmt::Display, R: fmt::Display> Operation<C, R> {
    pub(super) fn to_text(&self) -> Operation<String, String> {
        let Self { process, invoked_at, completed_at, .. } = *self;
        let answer = self.answer.as_ref().map(R::to_string);
        Operation { process, call: self.call.to_string(), answer, invoked_at, completed_at }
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
