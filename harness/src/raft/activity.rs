//! What the oracle saw of one step, besides its effect on the node.

use super::node::{Promise, RaftNode, Term};
use crate::kernel::{Address, Event, Micros, NodeId, Order};
use crate::kv::System;
use crate::kv::history::Outcome;

/// What a node takes in and sends in one step.
#[derive(Clone, Debug, Default)]
pub(super) struct Activity {
    /// The node's own time, and the true one.
    pub clock: Micros,
    pub now: Micros,
    /// Whether its timer was due.
    pub is_woken: bool,
    /// The node whose message it got, and the true time at which that was sent.
    pub peer: Option<NodeId>,
    pub sent_at: Micros,
    /// The term that this peer leads, if the message says so.
    pub leader_term: Option<Term>,
    /// The term in which this peer asks for its vote.
    pub asked_in: Option<Term>,
    /// The term whose leader tells it to campaign.
    pub told_in: Option<Term>,
    /// Whether it tells another node so.
    pub hands_over: bool,
    /// The order that it accepts.
    pub accepted: Option<Order>,
    /// The client whose request it got, and that request's id.
    pub request: Option<(Address, u64)>,
    /// Whether it tells a client that a call took effect.
    pub serves: bool,
    /// The requests that it answers with a value.
    pub reads: Vec<(Address, u64)>,
}

impl Activity {
    #[inline(always)]
    pub fn notice<S: System<Node: RaftNode<S::Message>>>(&mut self, event: &Event<S>) {
        match *event {
            Event::Woken => self.is_woken = true,
            Event::Accepted(order) => self.accepted = Some(order),
            Event::Stepped { clock, now } => (self.clock, self.now) = (clock, now),
            Event::Received { from: Address::Node(peer), sent_at, message } => {
                self.peer = Some(peer);
                self.sent_at = sent_at;
                self.leader_term = S::Node::leader_term(message);
                self.told_in = S::Node::handover_term(message);
                if let Some(Promise::Candidacy(term)) = S::Node::promise(message) {
                    self.asked_in = Some(term);
                }
            }
            Event::Received { from, message, .. } => self.request = S::request_id(message).map(|id| (from, id)),
            Event::Sent { to: Address::Node(_), message } => {
                self.hands_over |= S::Node::handover_term(message).is_some()
            }
            Event::Sent { to, message } => {
                let outcome = S::outcome(message);
                self.serves |= !matches!(outcome, None | Some(Outcome::Unknown | Outcome::Failed));
                if let Some(Outcome::Read(_)) = outcome {
                    self.reads.extend(S::request_id(message).map(|id| (to, id)));
                }
            }
            _ => {}
        }
    }
}
