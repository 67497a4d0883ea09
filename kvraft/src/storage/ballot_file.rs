//! The term and vote, in two slots that take turns, so that a torn write leaves the previous one whole. Each slot is
//! kept twice, since one copy that has rotted could not be told from a torn write.

use serde::{Deserialize, Serialize};

use super::{Corruption, DiskRequest, File, Ticket, record};
use crate::raft::Ballot;

/// Each copy lies in a sector of its own.
const SECTOR: usize = 512;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Slot {
    /// Counts the writes: tells which slot is newer, and which is next.
    generation: u64,
    ballot: Ballot,
}

impl Slot {
    /// Where its copies lie. Format 1 has only the first.
    fn offsets(&self) -> [usize; 2] {
        let slot = self.generation % 2;
        [slot, slot + 2].map(|sector| sector as usize * SECTOR)
    }

    fn write(&self, offset: usize) -> DiskRequest {
        let mut bytes = Vec::new();
        record::write(&mut bytes, self);
        DiskRequest::Write(File::Ballot, offset, bytes)
    }
}

#[derive(Debug)]
pub(super) struct BallotFile {
    /// That of the latest write.
    generation: u64,
}

impl BallotFile {
    /// Finds the newest ballot, and writes again the copy of it that is missing, if one is.
    pub fn recover(bytes: &[u8], disk: &mut Vec<DiskRequest>) -> Result<(Self, Ballot), Corruption> {
        let read = |sector| record::read::<Slot>(File::Ballot, bytes, &mut (sector * SECTOR));
        let copies = (0..4).map(read).collect::<Result<Vec<_>, _>>()?;
        let newest = copies.iter().flatten().copied().max_by_key(|slot| slot.generation);
        if let Some(slot) = newest {
            let missing = slot.offsets().into_iter().filter(|offset| copies[offset / SECTOR] != newest);
            disk.extend(missing.map(|offset| slot.write(offset)));
        }
        let Slot { generation, ballot } = newest.unwrap_or_default();
        Ok((Self { generation }, ballot))
    }

    pub fn write(&mut self, ballot: Ballot, disk: &mut Vec<DiskRequest>) {
        self.generation += 1;
        let slot = Slot { generation: self.generation, ballot };
        disk.extend(slot.offsets().map(|offset| slot.write(offset)));
        disk.push(DiskRequest::Sync(File::Ballot, Ticket::Ballot));
    }
}
