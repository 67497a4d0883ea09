//! A node's folder, as Raft writes to it.

use super::ballot_file::BallotFile;
use super::log_file::LogFile;
use super::snapshot_files::SnapshotFiles;
use super::{DiskRequest, Ticket};
use crate::Index;
use crate::raft::{Ballot, Log, Saved, Snapshot, Writer};

#[derive(Debug)]
pub(crate) struct Files {
    pub(super) ballot: BallotFile,
    pub(super) log: LogFile,
    pub(super) snapshots: SnapshotFiles,
    /// How many of the syncs after the start are under way.
    pub(super) starting: usize,
    /// For the host to issue.
    pub requests: Vec<DiskRequest>,
}

impl Files {
    /// Returns what this sync has made durable, unless that takes another.
    pub fn synced(&mut self, ticket: Ticket) -> Option<Saved> {
        match ticket {
            Ticket::Start => {
                self.starting = self.starting.checked_sub(1)?;
                if self.starting > 0 {
                    return None;
                }
                self.log.mark_synced(&mut self.requests);
                Some(Saved::Start)
            }
            Ticket::Ballot => Some(Saved::Ballot),
            Ticket::Log => self.log.synced(&mut self.requests).then_some(Saved::Log),
            Ticket::Snapshot => self.snapshots.synced(&mut self.requests).then_some(Saved::Snapshot),
        }
    }
}

impl Writer for Files {
    fn save_ballot(&mut self, ballot: Ballot) {
        self.ballot.write(ballot, &mut self.requests);
    }

    fn append(&mut self, log: &Log, index: Index) {
        self.log.append(log, index, &mut self.requests);
    }

    fn rewrite(&mut self, log: &Log) {
        self.log.rewrite(log, &mut self.requests);
    }

    fn save_snapshot(&mut self, snapshot: &Snapshot) {
        self.snapshots.save(snapshot, &mut self.requests);
    }

    fn prune(&mut self, backups: usize) {
        self.snapshots.prune(backups, &mut self.requests);
    }
}
