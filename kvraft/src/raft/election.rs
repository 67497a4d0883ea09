//! Standing for election, and voting (§5.2, §5.4.1).

use super::core::Core;
use super::{Body, Message, Poll, Vote, VoteRequest};
use crate::{NodeId, NodeSet, Term};

/// A node that collects votes or pre-votes.
#[derive(Debug)]
pub(super) struct Candidate {
    pub poll: Poll,
    /// The term that the votes are for.
    term: Term,
    supporters: NodeSet,
}

impl Candidate {
    pub fn begin(core: &mut Core, poll: Poll) -> Self {
        let term = core.term + 1;
        if poll != Poll::Pre {
            core.set_ballot(term, Some(core.id));
        }
        core.reset_election_timer();
        let request = VoteRequest { poll, last: core.log.last() };
        let membership = *core.log.membership();
        for peer in membership.members().iter() {
            if peer != core.id && membership.is_voter(peer) {
                core.post(peer, Message { term, body: Body::RequestVote(request) });
            }
        }
        Self { poll, term, supporters: NodeSet::EMPTY }
    }

    pub fn on_vote(&mut self, from: NodeId, term: Term, vote: Vote) {
        if vote.granted && vote.poll == self.poll && term == self.term {
            self.supporters.insert(from);
        }
    }

    pub fn has_won(&self, core: &Core) -> bool {
        let mut supporters = self.supporters;
        supporters.insert(core.id);
        // Like any vote, its own counts only once it is durable.
        core.storage.is_ballot_durable() && core.log.membership().is_quorum(supporters)
    }
}

impl Core {
    /// A voter that is being removed may hold the only copy of its removal, and be the only one that can win (thesis
    /// 4.2.2). So it stands until it knows that entry to be committed.
    pub fn may_campaign(&self) -> bool {
        let since = self.log.membership_index();
        self.log.membership().is_voter(self.id)
            || (since > self.commit && self.log.membership_at(since - 1).is_voter(self.id))
    }

    /// Whether a node that knows of a live leader ignores this request, term and all.
    pub fn shields_leader_from(&self, candidate: NodeId, poll: Poll) -> bool {
        match poll {
            Poll::Pre => true,
            // A removed node hears no more heartbeats, and would otherwise depose every leader (thesis 4.2.3).
            Poll::Real => {
                self.settings.check_quorum
                    || self.settings.lease.is_some()
                    || !self.log.membership().is_voter(candidate)
            }
            Poll::Transfer => false,
        }
    }

    pub fn on_pre_vote_request(&mut self, candidate: NodeId, term: Term, request: VoteRequest) {
        let granted = term > self.term && self.is_up_to_date(request);
        let term = if granted { term } else { self.term };
        self.post(candidate, Message { term, body: Body::Vote(Vote { poll: Poll::Pre, granted }) });
    }

    /// Answers a request for a vote in the current term.
    pub fn on_vote_request(&mut self, candidate: NodeId, request: VoteRequest) {
        let free = self.vote.is_none_or(|vote| vote == candidate);
        let granted = free && self.is_up_to_date(request);
        if granted {
            self.set_ballot(self.term, Some(candidate));
            self.reset_election_timer();
        }
        self.send(candidate, Body::Vote(Vote { poll: request.poll, granted }));
    }

    fn is_up_to_date(&self, request: VoteRequest) -> bool {
        request.last >= self.log.last()
    }
}
