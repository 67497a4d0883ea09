//! The log on disk. The file only grows: a record for an index that is already there replaces it and all after it.
//! Compaction writes a new file.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::disk::Replacement;
use super::{Corruption, DiskRequest, File, Ticket, record};
use crate::raft::{Entry, Log, Membership};
use crate::{Index, Position};

#[derive(Serialize, Deserialize)]
enum Record<'a> {
    /// Opens a compacted file.
    Base(Position),
    Entry(Index, Cow<'a, Entry>),
    /// All before this record was synced before it was written. It holds its own offset, by which it can be found.
    Synced(usize),
}

#[derive(Debug)]
pub(super) struct LogFile {
    /// Where the next record goes.
    length: usize,
    replacement: Option<Replacement>,
}

impl LogFile {
    /// Replays the file up to its first torn record. Nothing after that one was synced, so nothing was promised.
    pub fn recover(bytes: &[u8], founding: Membership) -> Result<(Self, Log), Corruption> {
        let mut log = Log::new(Position::default(), founding);
        let mut length = 0;
        while let (offset, Some(record)) = (length, record::read(File::Log, bytes, &mut length)?) {
            match record {
                Record::Base(base) => log = Log::new(base, founding),
                Record::Entry(index, entry) => {
                    if index <= log.base().index || index > log.last().index + 1 {
                        return Err(Corruption::Gap { after: log.last().index, next: index });
                    }
                    log.truncate(index - 1);
                    if entry.term < log.last().term {
                        return Err(Corruption::Record { file: File::Log, offset });
                    }
                    log.push(entry.into_owned());
                }
                Record::Synced(_) => {}
            }
        }
        if is_synced(bytes, length) {
            return Err(Corruption::Record { file: File::Log, offset: length });
        }
        Ok((Self { length, replacement: None }, log))
    }

    pub fn length(&self) -> usize {
        self.length
    }

    pub fn append(&mut self, log: &Log, after: Index, disk: &mut Vec<DiskRequest>) {
        let mut bytes = Vec::with_capacity(128);
        write_entries(&mut bytes, log, after);
        self.extend(bytes, disk);
        disk.push(DiskRequest::Sync(File::Log, Ticket::Log));
    }

    pub fn rewrite(&mut self, log: &Log, disk: &mut Vec<DiskRequest>) {
        let mut bytes = Vec::with_capacity(512);
        record::write(&mut bytes, &Record::Base(log.base()));
        write_entries(&mut bytes, log, log.base().index);
        self.length = bytes.len();
        self.replacement = Some(Replacement::begin(File::LogDraft, File::Log, Ticket::Log, bytes, disk));
    }

    /// Returns whether the write is now durable.
    pub fn synced(&mut self, disk: &mut Vec<DiskRequest>) -> bool {
        if self.replacement.as_mut().is_some_and(|replacement| !replacement.advance(disk)) {
            return false;
        }
        self.replacement = None;
        self.mark_synced(disk);
        true
    }

    /// Notes that no crash can tear what the file now holds. Nothing waits for the note itself to be durable.
    pub fn mark_synced(&mut self, disk: &mut Vec<DiskRequest>) {
        self.extend(mark(self.length), disk);
    }

    fn extend(&mut self, bytes: Vec<u8>, disk: &mut Vec<DiskRequest>) {
        let offset = self.length;
        self.length += bytes.len();
        disk.push(DiskRequest::Write(File::Log, offset, bytes));
    }
}

fn write_entries(bytes: &mut Vec<u8>, log: &Log, after: Index) {
    for (index, entry) in (after + 1..).zip(log.after(after)) {
        record::write(bytes, &Record::Entry(index, Cow::Borrowed(entry)));
    }
}

fn mark(offset: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    record::write(&mut bytes, &Record::Synced(offset));
    bytes
}

/// Whether a later mark shows that the record at `offset` was synced, and so is damaged and not torn.
fn is_synced(bytes: &[u8], offset: usize) -> bool {
    (offset + 1..bytes.len()).any(|at| bytes[at..].starts_with(&mark(at)))
}
