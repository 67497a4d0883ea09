//! The state machine.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::sessions::Sessions;
use super::{Action, Change, Command, Key, Output, SessionId, Value};
use crate::{Answer, Index, Micros};

/// Everything that applying the log builds. It depends on the commands alone, so all replicas hold the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Store {
    values: BTreeMap<Key, String>,
    sessions: Sessions,
}

impl Store {
    /// The value of `key` on this replica, which may be behind.
    pub fn get(&self, key: &str) -> Option<Value> {
        self.values.get(key).map(Value::new)
    }

    /// How many sessions are stored. Expired ones go when that has doubled.
    pub fn session_count(&self) -> usize {
        self.sessions.len()
    }

    /// For how long, in logged time, a stored session has been idle.
    pub fn session_age(&self, id: SessionId) -> Option<Micros> {
        self.sessions.age(id)
    }

    /// Applies the command at `index`. There is no answer to a change that its client has moved on from.
    pub(crate) fn apply(&mut self, index: Index, command: &Command) -> Option<Answer> {
        self.sessions.advance(command.elapsed);
        match &command.action {
            Action::OpenSession { timeout } => {
                self.sessions.open(SessionId(index), *timeout);
                Some(Answer::Opened(SessionId(index)))
            }
            Action::Change { session, sequence, change } => self.change_once(*session, *sequence, change),
        }
    }

    fn change_once(&mut self, id: SessionId, sequence: u64, change: &Change) -> Option<Answer> {
        let Some(session) = self.sessions.resume(id) else {
            return Some(Answer::Expired);
        };
        let sequence = Some(sequence);
        if sequence > session.sequence {
            session.sequence = sequence;
            session.output = execute(&mut self.values, change);
        }
        (sequence == session.sequence).then(|| Answer::Done(session.output.clone()))
    }

    /// The bytes that a snapshot holds.
    pub(crate) fn save(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("what is stored has a known length")
    }

    pub(crate) fn restore(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

fn execute(values: &mut BTreeMap<Key, String>, change: &Change) -> Output {
    match change {
        Change::Put(key, value) => {
            values.insert(key.clone(), value.as_str().into());
            Output::Changed
        }
        Change::Append(key, suffix) => {
            values.entry(key.clone()).or_default().push_str(suffix);
            Output::Changed
        }
        Change::Cas { key, expected, new } => {
            let swapped = values.get(key.as_str()).map(String::as_str) == expected.as_deref();
            if swapped {
                values.insert(key.clone(), new.as_str().into());
            }
            Output::Swapped(swapped)
        }
        Change::Delete(key) => {
            values.remove(key.as_str());
            Output::Changed
        }
    }
}
