//! The term and vote, in two slots that take turns, so that a torn write leaves the previous one whole.

use serde::{Deserialize, Serialize};

use super::{Corruption, DiskRequest, File, Ticket, record};
use crate::{NodeId, Term};

/// Slots lie in different sectors.
const SLOT_SIZE: usize = 512;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ballot {
    pub term: Term,
    pub vote: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Slot {
    /// Counts the writes: tells which slot is newer, and which is next.
    generation: u64,
    ballot: Ballot,
}

#[derive(Debug)]
pub(crate) struct BallotFile {
    /// The latest write.
    written: Slot,
    /// Whether that write is being synced. A second one would put both slots at risk.
    syncing: bool,
    wanted: Ballot,
    /// Whether that has yet to be written.
    unwritten: bool,
}

impl BallotFile {
    pub(super) fn recover(bytes: &[u8]) -> Result<Self, Corruption> {
        let first: Option<Slot> = record::read(File::Ballot, bytes, &mut 0)?;
        let second: Option<Slot> = record::read(File::Ballot, bytes, &mut { SLOT_SIZE })?;
        let written = first.into_iter().chain(second).max_by_key(|slot| slot.generation).unwrap_or_default();
        Ok(Self { written, syncing: false, wanted: written.ballot, unwritten: false })
    }

    pub(super) fn ballot(&self) -> Ballot {
        self.wanted
    }

    pub fn save(&mut self, ballot: Ballot) {
        self.wanted = ballot;
        self.unwritten = ballot != self.written.ballot;
    }

    pub(super) fn is_durable(&self) -> bool {
        !self.syncing && !self.unwritten
    }

    pub(super) fn flush(&mut self, disk: &mut Vec<DiskRequest>) {
        if self.unwritten && !self.syncing {
            self.write(disk);
        }
    }

    fn write(&mut self, disk: &mut Vec<DiskRequest>) {
        self.written = Slot { generation: self.written.generation + 1, ballot: self.wanted };
        (self.syncing, self.unwritten) = (true, false);
        let mut bytes = Vec::new();
        record::write(&mut bytes, &self.written);
        let slot = self.written.generation % 2;
        disk.push(DiskRequest::Write(File::Ballot, slot as usize * SLOT_SIZE, bytes));
        disk.push(DiskRequest::Sync(File::Ballot, Ticket::Ballot));
    }

    pub(super) fn synced(&mut self) {
        self.syncing = false;
    }
}
