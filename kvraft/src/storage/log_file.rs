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
}

/// One write is under way at a time, and the next takes all that came meanwhile.
#[derive(Debug)]
enum Activity {
    Idle,
    Appending,
    Rewriting(Replacement),
}

#[derive(Debug)]
pub(crate) struct LogFile {
    /// Where the next record goes.
    length: usize,
    /// Up to where the log in memory has been written, or is being written.
    written: Index,
    /// Up to where a crash would keep the log in memory.
    durable: Index,
    /// Whether the file holds entries that the log has dropped from its front.
    outdated: bool,
    activity: Activity,
}

impl LogFile {
    /// Replays the file up to its first torn record. Nothing after that one was synced, so nothing was promised.
    pub(super) fn recover(bytes: &[u8], founding: Membership) -> Result<(Self, Log), Corruption> {
        let mut log = Log::new(Position::default(), founding);
        let mut length = 0;
        while let Some(record) = record::read(File::Log, bytes, &mut length)? {
            match record {
                Record::Base(base) => log = Log::new(base, founding),
                Record::Entry(index, entry) => {
                    if index <= log.base().index || index > log.last().index + 1 {
                        return Err(Corruption::Gap { after: log.last().index, next: index });
                    }
                    if index <= log.last().index {
                        log.truncate(index - 1);
                    }
                    log.push(entry.into_owned());
                }
            }
        }
        let last = log.last().index;
        Ok((Self { length, written: last, durable: last, outdated: false, activity: Activity::Idle }, log))
    }

    pub(super) fn length(&self) -> usize {
        self.length
    }

    pub fn durable(&self) -> Index {
        self.durable
    }

    /// The log has dropped the entries after `index`. A sync under way says nothing of their replacements.
    pub fn truncated(&mut self, index: Index) {
        self.written = self.written.min(index);
        self.durable = self.durable.min(index);
    }

    /// The log has dropped entries from its front.
    pub fn compacted(&mut self) {
        self.outdated = true;
    }

    /// The whole log has given way to a durable snapshot at `index`.
    pub fn replaced(&mut self, index: Index) {
        (self.written, self.durable) = (index, index);
        self.outdated = true;
    }

    pub(super) fn flush(&mut self, log: &Log, disk: &mut Vec<DiskRequest>) {
        if !matches!(self.activity, Activity::Idle) {
            return;
        }
        if self.outdated {
            self.rewrite(log, disk);
        } else if self.written < log.last().index {
            self.append(log, disk);
        }
    }

    pub(super) fn synced(&mut self, disk: &mut Vec<DiskRequest>) {
        if let Activity::Rewriting(replacement) = &mut self.activity
            && !replacement.advance(disk)
        {
            return;
        }
        self.durable = self.written;
        self.activity = Activity::Idle;
    }

    fn append(&mut self, log: &Log, disk: &mut Vec<DiskRequest>) {
        let mut bytes = Vec::with_capacity(128);
        write_entries(&mut bytes, log, self.written);
        let offset = self.length;
        self.length += bytes.len();
        self.written = log.last().index;
        self.activity = Activity::Appending;
        disk.push(DiskRequest::Write(File::Log, offset, bytes));
        disk.push(DiskRequest::Sync(File::Log, Ticket::Log));
    }

    fn rewrite(&mut self, log: &Log, disk: &mut Vec<DiskRequest>) {
        let mut bytes = Vec::new();
        record::write(&mut bytes, &Record::Base(log.base()));
        write_entries(&mut bytes, log, log.base().index);
        self.length = bytes.len();
        self.written = log.last().index;
        self.outdated = false;
        self.activity = Activity::Rewriting(Replacement::begin(File::LogDraft, File::Log, Ticket::Log, bytes, disk));
    }
}

fn write_entries(bytes: &mut Vec<u8>, log: &Log, after: Index) {
    for (index, entry) in (after + 1..).zip(log.after(after)) {
        record::write(bytes, &Record::Entry(index, Cow::Borrowed(entry)));
    }
}
