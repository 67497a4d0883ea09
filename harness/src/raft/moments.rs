//! The turning points of Raft, as they show from outside.

use super::node::{Index, Promise, Term};
use super::shadow::{Change, Shadow};
use crate::kernel::{Moment, NodeId, Stake};

pub(super) const CANDIDACY: Moment = Moment::new("raft.candidacies", "asks for votes");
const VOTE: Moment = Moment::new("raft.votes", "grants a vote").times(2).risks(Stake::Vote);
const ELECTION: Moment = Moment::new("elections", "is elected").times(10).risks(Stake::Leadership);
const FIRST_COMMIT: Moment =
    Moment::new("raft.first-commits", "makes its first commit as leader").risks(Stake::Leadership);
const NEW_TERM: Moment = Moment::new("raft.term-changes", "enters a new term");
pub(super) const TRUNCATION: Moment = Moment::new("raft.truncations", "drops entries").risks(Stake::Data);
pub(super) const COMPACTION: Moment = Moment::new("raft.compactions", "compacts its log").risks(Stake::Data);
pub(super) const INSTALL: Moment = Moment::new("raft.snapshot-installs", "installs a snapshot").risks(Stake::Data);
pub(super) const RECONFIGURATION: Moment = Moment::new("raft.membership-changes", "takes on a membership").times(2);
const SETTLEMENT: Moment =
    Moment::new("raft.membership-commits", "commits a membership as leader").risks(Stake::Membership);

pub(super) const ALL: &[Moment] =
    &[CANDIDACY, VOTE, ELECTION, FIRST_COMMIT, NEW_TERM, TRUNCATION, COMPACTION, INSTALL, RECONFIGURATION, SETTLEMENT];

/// What a node's next moments depend on.
#[derive(Debug, Default)]
struct Pending {
    /// The newest term in which it has sent a vote, or asked for them.
    voted_in: Term,
    /// The terms that it has won.
    won: Vec<Term>,
    awaits_first_commit: bool,
    /// Where the log ended when it took on a membership that it has yet to commit.
    changed_members_at: Option<Index>,
}

#[derive(Debug, Default)]
pub(super) struct Turns {
    pending: [Pending; NodeId::LIMIT as usize],
    /// The moments of the step in hand.
    pub reached: Vec<Moment>,
}

impl Turns {
    pub fn change(&mut self, node: &Shadow, change: &Change) {
        if change.booted {
            return;
        }
        let (status, before, pending) = (node.status, change.before, &mut self.pending[node.id.index()]);
        pending.won.extend(change.elected.then_some(status.term));
        pending.awaits_first_commit |= change.elected;
        let commits = status.leads && status.commit > before.commit;
        let settled = pending.changed_members_at.take_if(|index| status.commit >= *index).is_some();
        if !change.left.is_empty() {
            pending.changed_members_at = Some(status.last.index);
        }
        let installed = change.replaced_after.is_some();
        let mut reach = |moment, happened: bool| self.reached.extend(happened.then_some(moment));
        reach(ELECTION, change.elected);
        reach(FIRST_COMMIT, commits && std::mem::take(&mut pending.awaits_first_commit));
        reach(NEW_TERM, status.term > before.term);
        reach(TRUNCATION, change.dropped_after.is_some());
        reach(COMPACTION, status.base != before.base && !installed);
        reach(INSTALL, installed);
        reach(RECONFIGURATION, !change.left.is_empty());
        reach(SETTLEMENT, settled && status.leads);
    }

    pub fn promise(&mut self, id: NodeId, to: NodeId, promise: Promise) {
        let (term, moment) = match promise {
            Promise::Candidacy(term) => (term, CANDIDACY),
            // A vote for the winner comes too late to matter.
            Promise::Vote(term) if self.pending.get(to.index()).is_some_and(|to| to.won.contains(&term)) => return,
            Promise::Vote(term) => (term, VOTE),
            Promise::Entries(..) => return,
        };
        let voted_in = &mut self.pending[id.index()].voted_in;
        if term > *voted_in {
            *voted_in = term;
            self.reached.push(moment);
        }
    }
}
