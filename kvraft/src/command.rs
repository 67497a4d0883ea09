//! What the log holds for the store, and what applying it yields.

use std::fmt;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::{Index, Micros};

/// A key.
pub type Key = SmolStr;

/// A value.
pub type Value = SmolStr;

/// A session, named after the index of the entry that opened it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SessionId(pub Index);

/// A logged request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Command {
    /// The time since this leader logged its previous command. The sum is a clock on which all replicas agree.
    pub elapsed: Micros,
    /// What to do.
    pub action: Action,
}

impl Command {
    /// What it counts for against a limit.
    pub(crate) fn bytes(&self) -> usize {
        match &self.action {
            Action::OpenSession { .. } => 0,
            Action::Change { change, .. } => change.bytes(),
        }
    }
}

/// What a command does.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    /// Opens a session.
    OpenSession {
        /// How long it may be idle. It is logged so that replicas agree even if their settings do not.
        timeout: Option<Micros>,
    },
    /// Makes a change, unless the session has made it already.
    Change {
        /// The client's session.
        session: SessionId,
        /// Tells a new change from a retry.
        sequence: u64,
        /// The change.
        change: Change,
    },
}

/// A change to one key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Change {
    /// Sets the value.
    Put(Key, Value),
    /// Adds to the end of the value. An absent key counts as empty.
    Append(Key, Value),
    /// Sets the value only if it is `expected`.
    Cas {
        /// The key.
        key: Key,
        /// `None` expects an absent key.
        expected: Option<Value>,
        /// The value to set.
        new: Value,
    },
    /// Removes the key.
    Delete(Key),
}

impl Change {
    /// The most bytes of keys and values in one change.
    pub const MAX_BYTES: usize = 1 << 20;

    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Put(key, value) | Self::Append(key, value) => key.len() + value.len(),
            Self::Cas { key, expected, new } => key.len() + expected.as_ref().map_or(0, Value::len) + new.len(),
            Self::Delete(key) => key.len(),
        }
    }
}

/// The result of an operation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Output {
    /// What a get found.
    Value(Option<Value>),
    /// A put, append or delete was made.
    Changed,
    /// Whether a cas found what it expected.
    Swapped(bool),
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "s{}", self.0)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Put(key, value) => write!(f, "put {key} {value:?}"),
            Self::Append(key, value) => write!(f, "append {key} {value:?}"),
            Self::Cas { key, expected: Some(expected), new } => write!(f, "cas {key} {expected:?} {new:?}"),
            Self::Cas { key, expected: None, new } => write!(f, "cas {key} absent {new:?}"),
            Self::Delete(key) => write!(f, "delete {key}"),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(Some(value)) => write!(f, "{value:?}"),
            Self::Value(None) => write!(f, "absent"),
            Self::Changed => write!(f, "ok"),
            Self::Swapped(true) => write!(f, "swapped"),
            Self::Swapped(false) => write!(f, "not swapped"),
        }
    }
}
