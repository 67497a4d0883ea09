//! What the simulator and the Raft oracle see of a node.
//!
//! openraft decides ahead of its storage, and its metrics lag while it waits for that. So the node is read where the two
//! meet: its log, vote and commit index are those that it has handed to the storage.

use harness::plain::Packet;
use harness::raft::{Entry, Index, Promise, RaftNode, Status, TakesEffect};
use harness::{Membership, fingerprint};
use harness_tokio::{CallId, Service};
use openraft::async_runtime::WatchReceiver;
use openraft::{EntryPayload, LogIdOptionExt, RaftMetrics, ServerState};

use crate::replica::Replica;
use crate::types::{Types, position};
use crate::wire::{Answer, Question, Wire};
use crate::{OpenRaft, members};

impl Service<OpenRaft> for Replica {
    fn describe(&self) -> String {
        let Status { term, base, last, commit, applied, .. } = self.status();
        let role = self.reported(|metrics| Some(format!("{:?}", metrics.state).to_lowercase()));
        let role = role.as_deref().unwrap_or("starting");
        format!("{role} t{term} log={base}..{last} commit={commit} applied={applied}")
    }

    fn reply_to(packet: &Packet<Wire>) -> Option<CallId> {
        if let Packet::Peer(Wire::Answer(id, _)) = packet { Some(*id) } else { None }
    }
}

impl RaftNode<Packet<Wire>> for Replica {
    const CONFIGURATIONS: Option<TakesEffect> = Some(TakesEffect::OnAppend);

    fn status(&self) -> Status {
        let (log, applied) = (self.log.lock(), self.state.lock().applied);
        let term = log.vote.map_or(0, |vote| vote.leader_id.term);
        let has_won = log.vote.is_some_and(|vote| vote.committed && vote.leader_id.voted_for == self.id().0);
        let led_term = self.reported(|metrics| (metrics.state == ServerState::Leader).then_some(metrics.current_term));
        // A snapshot from the leader stands for the log from when it is installed, though the purge comes later.
        let is_logged = applied.is_none_or(|id| log.entries.get(&id.index).is_some_and(|entry| entry.log_id == id));
        let is_replaced = !is_logged && applied > log.purged;
        Status {
            term,
            has_voted: log.vote.is_some(),
            leads: has_won && led_term == Some(term),
            base: position(if is_replaced { applied } else { log.purged }),
            last: position(if is_replaced { applied } else { log.last() }),
            commit: log.committed.max(applied).next_index(),
            applied: applied.next_index(),
        }
    }

    fn entry(&self, index: Index) -> Entry {
        let log = self.log.lock();
        let Some(entry) = log.entries.get(&(index - 1)) else { return Entry { term: 0, payload: 0 } };
        let payload = match &entry.payload {
            EntryPayload::Blank => 0,
            EntryPayload::Normal(request) => fingerprint(request),
            EntryPayload::Membership(members) => fingerprint(&members::membership(members)),
        };
        Entry { term: entry.log_id.leader_id.term, payload }
    }

    fn configuration(&self, index: Index, _: Membership) -> Option<Membership> {
        let log = self.log.lock();
        let EntryPayload::Membership(members) = &log.entries.get(&(index - 1))?.payload else { return None };
        Some(members::membership(members))
    }

    /// openraft's own word, whenever that is about the log in the storage.
    fn membership(&self) -> Membership {
        let Status { base, last, .. } = self.status();
        let is_current =
            self.raft.get().is_some_and(|raft| position(raft.data_metrics().borrow_watched().last_log) == last);
        let claimed =
            self.reported(|metrics| is_current.then(|| members::membership(metrics.membership_config.membership())));
        let logged =
            || (base.index + 1..=last.index).rev().find_map(|at| self.configuration(at, Membership::default()));
        claimed.or_else(logged).unwrap_or_else(|| members::membership(self.state.lock().members.membership()))
    }

    fn state(&self) -> u64 {
        let state = self.state.lock();
        fingerprint(&(&state.table, members::membership(state.members.membership())))
    }

    fn promise(packet: &Packet<Wire>) -> Option<Promise> {
        let Packet::Peer(wire) = packet else { return None };
        match wire {
            Wire::Ask(_, Question::Vote(ask)) => Some(Promise::Candidacy(ask.vote.leader_id.term)),
            Wire::Answer(_, Answer::Vote(vote)) if vote.vote_granted => Some(Promise::Vote(vote.vote.leader_id.term)),
            Wire::Answer(_, Answer::Append { term, result: Ok(last) }) => {
                Some(Promise::Entries(*term, last.next_index()))
            }
            Wire::Answer(_, Answer::Snapshot { installed: Some(last), response }) => {
                Some(Promise::Entries(response.vote.leader_id.term, last.index + 1))
            }
            _ => None,
        }
    }
}

impl Replica {
    fn reported<T>(&self, read: impl FnOnce(&RaftMetrics<Types>) -> Option<T>) -> Option<T> {
        read(&self.raft.get()?.metrics().borrow_watched())
    }
}
