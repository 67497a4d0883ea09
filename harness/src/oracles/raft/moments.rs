//! The turning points of Raft, as they show from outside.

use super::shadow::{Change, Shadow};
use crate::{Moment, Witness};

pub(super) const CANDIDACY: Moment = Moment { name: "raft.candidacies", phrase: "asks for votes" };
pub(super) const VOTE: Moment = Moment { name: "raft.votes", phrase: "grants a vote" };
const ELECTION: Moment = Moment { name: "elections", phrase: "is elected" };
const FIRST_COMMIT: Moment = Moment { name: "raft.first-commits", phrase: "makes its first commit as leader" };
const NEW_TERM: Moment = Moment { name: "raft.term-changes", phrase: "enters a new term" };
const TRUNCATION: Moment = Moment { name: "raft.truncations", phrase: "drops entries" };
const COMPACTION: Moment = Moment { name: "raft.compactions", phrase: "compacts its log" };
const INSTALL: Moment = Moment { name: "raft.snapshot-installs", phrase: "installs a snapshot" };
const RECONFIGURATION: Moment = Moment { name: "raft.membership-changes", phrase: "takes on a membership" };

pub(super) const ALL: &[Moment] =
    &[CANDIDACY, VOTE, ELECTION, FIRST_COMMIT, NEW_TERM, TRUNCATION, COMPACTION, INSTALL, RECONFIGURATION];

#[inline]
pub(super) fn announce(node: &mut Shadow, change: &Change, elected: bool, witness: &mut Witness) {
    if change.booted {
        return;
    }
    let (status, before) = (node.status, change.before);
    node.awaits_first_commit |= elected;
    let first_commit = status.leads && status.commit > before.commit && std::mem::take(&mut node.awaits_first_commit);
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
    announce_if(change.reconfigured, RECONFIGURATION);
}
