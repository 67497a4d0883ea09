//! What a node must remember, and how much of that a crash would keep. How it is kept is up to a [`Writer`].

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::log::{Log, Snapshot};
use crate::{Index, NodeId, Term};

/// The term, and the vote in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ballot {
    pub term: Term,
    pub vote: Option<NodeId>,
}

/// What a node finds when it starts. None of it is durable before [`Saved::Start`].
#[derive(Debug)]
pub(crate) struct Recovered {
    pub ballot: Ballot,
    /// It begins at the snapshot.
    pub log: Log,
    /// Whether the stored log is another, and must be rewritten.
    pub is_log_outdated: bool,
    pub snapshot: Option<Arc<Snapshot>>,
}

/// Makes state durable. It is given one ballot, one write of the log and one snapshot at a time, each until that is
/// [`Saved`].
pub(crate) trait Writer {
    fn save_ballot(&mut self, ballot: Ballot);

    /// Saves the entries after `index`, in place of any that are stored there.
    fn append(&mut self, log: &Log, index: Index);

    /// Saves the whole log, in place of the stored one.
    fn rewrite(&mut self, log: &Log);

    fn save_snapshot(&mut self, snapshot: &Snapshot);

    /// Drops all snapshots but the newest and this many before it. Nothing waits for that.
    fn prune(&mut self, backups: usize);
}

/// What has become durable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Saved {
    /// All that was [`Recovered`].
    Start,
    Ballot,
    Log,
    Snapshot,
}

#[derive(Debug)]
pub(super) struct Storage {
    pub ballot: StoredBallot,
    pub log: StoredLog,
    pub snapshots: StoredSnapshots,
    has_started: bool,
    /// How many backups to keep, if old snapshots are to be dropped.
    backups: Option<usize>,
}

impl Storage {
    pub fn new(Recovered { ballot, log, is_log_outdated, snapshot }: &Recovered) -> Self {
        let last = log.last().index;
        let newest = snapshot.as_ref().map_or(0, |snapshot| snapshot.last.index);
        Self {
            ballot: StoredBallot { wanted: *ballot, written: *ballot, is_saving: false },
            log: StoredLog { written: last, durable: last, outdated: *is_log_outdated, is_saving: false },
            snapshots: StoredSnapshots { saving: None, waiting: None, newest },
            has_started: false,
            backups: None,
        }
    }

    pub fn is_ballot_durable(&self) -> bool {
        self.has_started && self.ballot.is_durable()
    }

    pub fn prune_snapshots(&mut self, backups: usize) {
        self.backups = Some(backups);
    }

    /// Begins the writes that are due.
    pub fn flush(&mut self, log: &Log, writer: &mut impl Writer) {
        if let Some(backups) = self.backups.take() {
            writer.prune(backups);
        }
        if self.has_started {
            self.ballot.flush(writer);
        }
        // The term goes first. A node that recovered a term's entries without the term would obey an older leader.
        if self.is_ballot_durable() {
            self.log.flush(log, writer);
            self.snapshots.flush(writer);
        }
    }

    /// Returns the snapshot that has become durable, if one has.
    pub fn saved(&mut self, saved: Saved) -> Option<Arc<Snapshot>> {
        match saved {
            Saved::Start => self.has_started = true,
            Saved::Ballot => self.ballot.is_saving = false,
            Saved::Log => self.log.saved(),
            Saved::Snapshot => return self.snapshots.saving.take(),
        }
        None
    }
}

#[derive(Debug)]
pub(super) struct StoredBallot {
    wanted: Ballot,
    written: Ballot,
    is_saving: bool,
}

impl StoredBallot {
    pub fn save(&mut self, ballot: Ballot) {
        self.wanted = ballot;
    }

    fn is_durable(&self) -> bool {
        !self.is_saving && self.wanted == self.written
    }

    fn flush(&mut self, writer: &mut impl Writer) {
        if self.wanted != self.written && !self.is_saving {
            (self.written, self.is_saving) = (self.wanted, true);
            writer.save_ballot(self.written);
        }
    }
}

/// Each write takes all the entries that came during the one before.
#[derive(Debug)]
pub(super) struct StoredLog {
    /// Up to where the log in memory has been written, or is being written.
    written: Index,
    /// Up to where a crash would keep the log in memory.
    durable: Index,
    /// Whether entries are stored that the log has dropped from its front.
    outdated: bool,
    is_saving: bool,
}

impl StoredLog {
    pub fn durable(&self) -> Index {
        self.durable
    }

    /// The log has dropped the entries after `index`. A write under way says nothing of their replacements.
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

    fn flush(&mut self, log: &Log, writer: &mut impl Writer) {
        if self.is_saving || (!self.outdated && self.written >= log.last().index) {
            return;
        }
        if std::mem::take(&mut self.outdated) {
            writer.rewrite(log);
        } else {
            writer.append(log, self.written);
        }
        (self.written, self.is_saving) = (log.last().index, true);
    }

    fn saved(&mut self) {
        (self.durable, self.is_saving) = (self.written, false);
    }
}

#[derive(Debug)]
pub(super) struct StoredSnapshots {
    saving: Option<Arc<Snapshot>>,
    /// The one to save next.
    waiting: Option<Arc<Snapshot>>,
    /// The index of the newest snapshot that is stored or will be.
    newest: Index,
}

impl StoredSnapshots {
    pub fn newest(&self) -> Index {
        self.newest
    }

    pub fn save(&mut self, snapshot: Arc<Snapshot>) {
        assert!(snapshot.last.index > self.newest, "snapshot {} is not the newest", snapshot.last);
        self.newest = snapshot.last.index;
        self.waiting = Some(snapshot);
    }

    fn flush(&mut self, writer: &mut impl Writer) {
        if let Some(snapshot) = self.waiting.take_if(|_| self.saving.is_none()) {
            writer.save_snapshot(&snapshot);
            self.saving = Some(snapshot);
        }
    }
}
