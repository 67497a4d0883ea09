//! What Raft must remember, as bytes.
//!
//! The ballot, the log and the snapshots each have a writer that keeps one sync under way. A crash may keep, lose or
//! tear whatever is not synced, names included; each writer is built so that recovery still finds all that it had
//! reported durable. Damage to synced data is outside this model: in the log it looks like a torn tail.

mod ballot_file;
mod disk;
mod log_file;
mod record;
mod recovery;
mod snapshot_files;

use std::sync::Arc;

pub(crate) use self::ballot_file::Ballot;
use self::ballot_file::BallotFile;
pub use self::disk::{DiskRequest, File, ForeignFile, Ticket};
use self::log_file::LogFile;
pub use self::recovery::Corruption;
pub(crate) use self::recovery::{Recovered, recover};
use self::snapshot_files::SnapshotFiles;
use crate::raft::{Log, Snapshot};

#[derive(Debug)]
pub(crate) struct Storage {
    pub ballot: BallotFile,
    pub log: LogFile,
    pub snapshots: SnapshotFiles,
    /// How many of the syncs after the start are under way.
    starting: usize,
    requests: Vec<DiskRequest>,
}

impl Storage {
    /// Whether all that recovery read is durable.
    pub fn has_started(&self) -> bool {
        self.starting == 0
    }

    pub fn is_ballot_durable(&self) -> bool {
        self.has_started() && self.ballot.is_durable()
    }

    /// Begins the writes that are due, and returns the requests for the host.
    pub fn flush(&mut self, log: &Log) -> &mut Vec<DiskRequest> {
        if self.has_started() {
            self.ballot.flush(&mut self.requests);
        }
        // The term goes first. A node that recovered a term's entries without the term would obey an older leader.
        if self.is_ballot_durable() {
            self.log.flush(log, &mut self.requests);
            self.snapshots.flush(&mut self.requests);
        }
        &mut self.requests
    }

    /// Returns the snapshot that this sync has made durable, if any.
    pub fn synced(&mut self, ticket: Ticket) -> Option<Arc<Snapshot>> {
        match ticket {
            Ticket::Start => self.starting = self.starting.saturating_sub(1),
            Ticket::Ballot => self.ballot.synced(),
            Ticket::Log => self.log.synced(&mut self.requests),
            Ticket::Snapshot => return self.snapshots.synced(&mut self.requests),
        }
        None
    }

    pub fn prune_snapshots(&mut self, backups: usize) {
        self.snapshots.prune(backups, &mut self.requests);
    }
}
