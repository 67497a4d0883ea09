//! Starting from whatever a crash left.

use std::sync::Arc;

use super::ballot_file::BallotFile;
use super::log_file::LogFile;
use super::snapshot_files::SnapshotFiles;
use super::{Corruption, DiskRequest, File, Files, Ticket};
use crate::raft::{Log, Membership, Recovered, Snapshot};

pub(crate) fn recover(files: &[(File, &[u8])], founding: Membership) -> Result<(Files, Recovered), Corruption> {
    let content = |wanted| files.iter().find(|(file, _)| *file == wanted).map_or(&[][..], |&(_, bytes)| bytes);
    // What follows a torn record must go for good, or new records could line up with it and bring it back.
    let (log_file, stored) = LogFile::recover(content(File::Log), founding)?;
    let mut requests = vec![
        DiskRequest::SetLength(File::Log, log_file.length()),
        DiskRequest::SetLength(File::Ballot, content(File::Ballot).len()),
    ];
    let (ballot_file, ballot) = BallotFile::recover(content(File::Ballot), &mut requests)?;
    let (snapshots, snapshot) = SnapshotFiles::recover(files)?;

    let covered = snapshot.as_ref().map_or(0, |snapshot| snapshot.last.index);
    if stored.base().index > covered {
        return Err(Corruption::Gap { after: covered, next: stored.base().index + 1 });
    }
    let is_log_outdated = snapshot.as_ref().is_some_and(|snapshot| !stored.contains(snapshot.last));
    let log = match &snapshot {
        Some(snapshot) => continue_from(snapshot, &stored),
        None => stored,
    };
    // A term is durable before any of its entries is written.
    if ballot.term < log.last().term {
        return Err(Corruption::Record { file: File::Ballot, offset: 0 });
    }

    // What was read may come from the page cache of a process that died, so it is synced before it is relied on.
    let syncs = [
        DiskRequest::Sync(File::Log, Ticket::Start),
        DiskRequest::Sync(File::Ballot, Ticket::Start),
        DiskRequest::SyncFolder(Ticket::Start),
    ];
    let starting = syncs.len();
    requests.extend(syncs);
    let files = Files { ballot: ballot_file, log: log_file, snapshots, starting, requests };
    Ok((files, Recovered { ballot, log, is_log_outdated, snapshot: snapshot.map(Arc::new) }))
}

/// The log after `snapshot`. A crash during an install leaves one that ends before it, or contradicts it.
fn continue_from(snapshot: &Snapshot, stored: &Log) -> Log {
    let mut log = Log::new(snapshot.last, snapshot.membership);
    if stored.contains(snapshot.last) {
        stored.after(snapshot.last.index).iter().for_each(|entry| log.push(entry.clone()));
    }
    log
}
