//! The turning points of Raft, as they show from outside.

use super::shadow::{Change, Shadow};
use crate::{Moment, Stake, Witness};

pub(super) const CANDIDACY: Moment = Moment::new("raft.candidacies", "asks for votes");
pub(super) const VOTE: Moment = Moment::new("raft.votes", "grants a vote").times(2).risks(Stake::Vote);
const ELECTION: Moment = Moment::new("elections", "is elected").times(10).risks(Stake::Leadership);
const FIRST_COMMIT: Moment =
    Moment::new("raft.first-commits", "makes its first commit as leader").risks(Stake::Leadership);
const NEW_TERM: Moment = Moment::new("raft.term-changes", "enters a new term");
const TRUNCATION: Moment = Moment::new("raft.truncations", "drops entries").risks(Stake::Data);
const COMPACTION: Moment = Moment::new("raft.compactions", "compacts its log");
const INSTALL: Moment = Moment::new("raft.snapshot-installs", "installs a snapshot").risks(Stake::Data);
const RECONFIGURATION: Moment = Moment::new("raft.membership-changes", "takes on a membership").times(2);
const SETTLEMENT: Moment =
    Moment::new("raft.membership-commits", "commits a membership as leader").risks(Stake::Membership);

pub(super) const ALL: &[Moment] =
    &[CANDIDACY, VOTE, ELECTION, FIRST_COMMIT, NEW_TERM, TRUNCATION, COMPACTION, INSTALL, RECONFIGURATION, SETTLEMENT];

/// Whether the node's next commit may be a moment.
#[inline]
pub(super) fn awaits_commit(node: &Shadow) -> bool {
    (node.awaits_first_commit && node.status.leads) || node.changed_members_at.is_some()
}

pub(super) fn announce(node: &mut Shadow, change: &Change, elected: bool, witness: &mut Witness) {
    if change.booted {
        return;
    }
    let (status, before) = (node.status, change.before);
    node.awaits_first_commit |= elected;
    let first_commit = status.leads && status.commit > before.commit && std::mem::take(&mut node.awaits_first_commit);
    let settled = node.changed_members_at.take_if(|index| status.commit >= *index).is_some();
    if change.left.is_some() {
        node.changed_members_at = Some(status.last.index);
    }
    let installed = change.replaced_after.is_some();
    let mut announce_if = |happened: bool, moment| {
        if happened {
            witness.announce(moment);
        }
    };
    announce_if(elected, ELECTION);
    announce_if(first_commit, FIRST_COMMIT);
    announce_if(status.term > before.term, NEW_TERM);
    announce_if(change.dropped_after.is_some(), TRUNCATION);
    announce_if(status.base != before.base && !installed, COMPACTION);
    announce_if(installed, INSTALL);
    announce_if(change.left.is_some(), RECONFIGURATION);
    announce_if(settled && status.leads, SETTLEMENT);
}
