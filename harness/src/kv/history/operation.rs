//! The vocabulary of a history.

use std::fmt;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::kernel::history::{self as general, Answer};

/// What a key holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Value {
    /// The key is absent.
    Null,
    /// A boolean.
    Bool(bool),
    /// A number.
    Number(serde_json::Number),
    /// A string.
    Text(SmolStr),
}

/// What a client asks of one key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Call {
    /// Returns the value.
    Read,
    /// Replaces the value. Writing [`Value::Null`] deletes the key.
    Write(Value),
    /// Adds a suffix. An absent key counts as empty, and a number or boolean as its JSON text.
    Append(SmolStr),
    /// Replaces the value only if it is the expected one.
    Cas {
        /// The value that the key must hold.
        expected: Value,
        /// Its replacement.
        new: Value,
    },
}

/// What the client was told. An answer of the wrong kind for its call is a violation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Outcome {
    /// A read returned this.
    Read(Value),
    /// A write or an append took effect.
    Done,
    /// Whether a cas found what it expected.
    Swapped(bool),
    /// The call certainly had no effect.
    Failed,
    /// The call may take effect at any later time, or never.
    Unknown,
}

/// Names an operation in its history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpId(u32);

impl OpId {
    pub(super) fn new(index: usize) -> Self {
        Self(index.try_into().expect("memory ends before 2^32 operations"))
    }

    /// Its place in [`History::operations`](super::History::operations).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One call and its outcome.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    /// The client that made it.
    pub process: u64,
    /// The key that it names.
    pub key: SmolStr,
    /// What was asked.
    pub call: Call,
    /// What was answered; unknown until it completes.
    pub outcome: Outcome,
    /// The label given to its start.
    pub invoked_at: u64,
    /// The label given to its end.
    pub completed_at: Option<u64>,
}

impl Operation {
    pub(super) fn to_text(&self) -> general::Operation<String, String> {
        let Self { process, invoked_at, completed_at, .. } = *self;
        let answer = self.outcome.answer().map(ToString::to_string);
        general::Operation { process, call: self.call.to_string(), answer, invoked_at, completed_at }
    }
}

impl Outcome {
    /// This outcome in the kernel's terms.
    pub(in crate::kv) fn answer(&self) -> Answer<&Self> {
        match self {
            Self::Failed => Answer::Failed,
            Self::Unknown => Answer::Unknown,
            Self::Read(_) | Self::Done | Self::Swapped(_) => Answer::Ok(self),
        }
    }
}

/// The start or the end of an operation.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Invoked(OpId),
    Completed(OpId),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Number(value) => write!(f, "{value}"),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read => f.write_str("read"),
            Self::Write(Value::Null) => f.write_str("delete"),
            Self::Write(value) => write!(f, "write {value}"),
            Self::Append(suffix) => write!(f, "append {suffix:?}"),
            Self::Cas { expected, new } => write!(f, "cas {expected} to {new}"),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(value) => write!(f, "{value}"),
            Self::Done => f.write_str("ok"),
            Self::Swapped(true) => f.write_str("swapped"),
            Self::Swapped(false) => f.write_str("not swapped"),
            Self::Failed => f.write_str("failed"),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}
