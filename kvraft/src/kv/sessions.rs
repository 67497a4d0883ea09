//! What the store remembers of each client (thesis 6.3).

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Output, SessionId};
use crate::Micros;

/// The open sessions, and the logged time by which they expire.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Sessions {
    clock: Micros,
    open: BTreeMap<SessionId, Session>,
    /// How many sessions the last sweep left. Sweeping when that has doubled keeps opening cheap.
    swept_to: u64,
}

/// One client's latest change. It has one outstanding at a time, so no earlier result is needed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Session {
    /// `None` until it has made one.
    #[serde(with = "sequence")]
    pub sequence: Option<u64>,
    pub output: Output,
    last_active: Micros,
    timeout: Option<Micros>,
}

impl Session {
    fn is_alive(&self, clock: Micros) -> bool {
        self.timeout.is_none_or(|timeout| clock - self.last_active <= timeout)
    }
}

impl Sessions {
    pub fn len(&self) -> usize {
        self.open.len()
    }

    pub fn age(&self, id: SessionId) -> Option<Micros> {
        self.open.get(&id).map(|session| self.clock - session.last_active)
    }

    pub fn advance(&mut self, elapsed: Micros) {
        self.clock = self.clock.saturating_add(elapsed);
    }

    pub fn open(&mut self, id: SessionId, timeout: Option<Micros>) {
        if self.open.len() as u64 >= 2 * self.swept_to {
            self.open.retain(|_, session| session.is_alive(self.clock));
            self.swept_to = self.open.len() as u64;
        }
        self.open.insert(id, Session { sequence: None, output: Output::Changed, last_active: self.clock, timeout });
    }

    /// Renews the session, unless it has expired.
    pub fn resume(&mut self, id: SessionId) -> Option<&mut Session> {
        let session = self.open.get_mut(&id).filter(|session| session.is_alive(self.clock))?;
        session.last_active = self.clock;
        Some(session)
    }
}

/// Format 1 writes 0 for no change, so the number 0 itself is written as one past the largest.
mod sequence {
    use serde::{Deserialize, Deserializer, Serializer};

    const ZERO: u128 = 1 << u64::BITS;

    pub fn serialize<S: Serializer>(sequence: &Option<u64>, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u128(sequence.map_or(0, |number| if number == 0 { ZERO } else { number.into() }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
        let written = u128::deserialize(from)?;
        Ok((written != 0).then_some((written % ZERO) as u64))
    }
}
