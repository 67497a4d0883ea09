//! The model of a lock.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::model::Model;

/// A lock that one owner holds at a time. Each call replies whether it succeeded, and none waits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lock {
    holder: Option<u64>,
}

/// What an owner can ask of a [`Lock`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LockCall {
    /// Succeeds if the lock is free, or this owner's already.
    Acquire(u64),
    /// Succeeds if the lock is this owner's.
    Release(u64),
}

impl Model for Lock {
    type Call = LockCall;
    type Reply = bool;

    fn apply(&mut self, call: &LockCall) -> bool {
        match *call {
            LockCall::Acquire(owner) => *self.holder.get_or_insert(owner) == owner,
            LockCall::Release(owner) => self.holder.take_if(|holder| *holder == owner).is_some(),
        }
    }
}

impl fmt::Display for LockCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Acquire(owner) => write!(f, "acquire for {owner}"),
            Self::Release(owner) => write!(f, "release for {owner}"),
        }
    }
}
