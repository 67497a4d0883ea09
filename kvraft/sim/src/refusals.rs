//! Whoever is refused tries again, or takes the outcome as unknown, and no history can fault that. So each refusal is held
//! to its cause.

use harness::kernel::Event;
use harness::{Address, Findings, Micros, NodeId, Order, Property};
use kvraft::raft::{Body, Message, Poll, Vote};
use kvraft::{Answer, Caller, Index, Limits, Position, Query, Request, Response, Term};

use crate::node::Node;
use crate::queues::{is_full, uncommitted};
use crate::{KvRaft, Packet};

pub const PROPERTY: Property = Property {
    name: "refusal-cause",
    claim: "A node refuses a client or a peer only for a cause that really holds, and a pre-vote whenever one does.",
};

/// What a message asks for, if that can be refused.
#[derive(Clone, Copy)]
enum Plea {
    Read(Caller),
    Change(Caller),
    Vote { term: Term, poll: Poll, last: Position },
    Append { term: Term, prev: Position },
    Chunk { term: Term, is_first: bool },
}

impl Plea {
    fn of(packet: &Packet) -> Option<Self> {
        let &Message { term, ref body } = match packet {
            Packet::Request(Request { caller, query: Query::Get(_) }) => return Some(Self::Read(*caller)),
            Packet::Request(Request { caller, .. }) => return Some(Self::Change(*caller)),
            Packet::Response(_) => return None,
            Packet::Raft(message) => message,
        };
        match body {
            Body::RequestVote(request) => Some(Self::Vote { term, poll: request.poll, last: request.last }),
            Body::Append(append) => Some(Self::Append { term, prev: append.prev }),
            Body::Chunk(chunk) => Some(Self::Chunk { term, is_first: chunk.offset == 0 && !chunk.bytes.is_empty() }),
            _ => None,
        }
    }

    fn is_refused_by(self, packet: &Packet) -> bool {
        match (self, packet) {
            (Self::Read(asker) | Self::Change(asker), Packet::Response(Response { caller, answer })) => {
                asker == *caller && matches!(answer, Answer::Retry(_) | Answer::TooLarge)
            }
            (_, Packet::Raft(Message { body, .. })) => match (self, body) {
                (Self::Vote { .. }, Body::Vote(vote)) => !vote.granted,
                (Self::Append { .. }, Body::Rejected(_)) => true,
                (Self::Append { prev, .. }, Body::Appended(index, _)) => *index < prev.index,
                (Self::Chunk { is_first: true, .. }, Body::ChunkReceived(receipt)) => receipt.offset == 0,
                _ => false,
            },
            _ => false,
        }
    }
}

#[derive(Default)]
struct Step {
    clock: Micros,
    is_woken: bool,
    accepts_transfer: bool,
    plea: Option<(Address, Plea)>,
    is_answered: bool,
    is_refused: bool,
    is_pre_vote_granted: bool,
    /// Where a rejection tells the leader to go back to.
    hint: Option<Position>,
}

/// What may give a node cause to refuse.
#[derive(Default)]
struct Causes {
    syncs: u32,
    /// When it accepted a transfer, until its timer has told it that the transfer's time is up.
    transfer: Option<Micros>,
    /// When it last heard a leader, or started.
    led_at: Option<Micros>,
}

#[derive(Default)]
pub struct Refusals {
    step: Step,
    nodes: [Causes; NodeId::LIMIT as usize],
}

impl Refusals {
    #[inline(always)]
    pub fn notice(&mut self, id: NodeId, event: &Event<KvRaft>) {
        let (step, causes) = (&mut self.step, &mut self.nodes[id.index()]);
        match *event {
            Event::Booting => *causes = Causes::default(),
            Event::Syncing { .. } => causes.syncs += 1,
            Event::Synced { .. } => causes.syncs -= 1,
            Event::Woken => step.is_woken = true,
            Event::Stepped { clock, .. } => step.clock = clock,
            Event::Accepted(Order::Transfer(_)) => step.accepts_transfer = true,
            Event::Received { from, message, .. } => {
                step.plea = Plea::of(message).map(|plea| (from, plea));
            }
            Event::Sent { to, message } => {
                if let Some((_, plea)) = step.plea.filter(|&(from, _)| from == to) {
                    step.is_answered = true;
                    match message {
                        Packet::Raft(Message { body: Body::Vote(Vote { poll: Poll::Pre, granted }), .. }) => {
                            step.is_pre_vote_granted = *granted;
                        }
                        Packet::Raft(Message { body: Body::Rejected(rejection), .. }) => {
                            step.hint = Some(rejection.hint)
                        }
                        _ => {}
                    }
                    step.is_refused |= plea.is_refused_by(message);
                }
            }
            _ => {}
        }
    }

    pub fn check(&mut self, id: NodeId, node: &Node, findings: &mut Findings) {
        let (step, causes) = (std::mem::take(&mut self.step), &mut self.nodes[id.index()]);
        causes.follow(&step, node);
        if let Some((from, plea)) = step.plea {
            if let Plea::Vote { poll: Poll::Pre, .. } = plea
                && step.is_pre_vote_granted
                && causes.flaw(plea, from, node).is_none()
            {
                findings.violate(PROPERTY, format_args!("{id} grants {from} a pre-vote that it has cause to refuse"));
            } else if let Some(flaw) = step.is_refused.then(|| causes.flaw(plea, from, node)).flatten() {
                findings.violate(PROPERTY, format_args!("{id} refuses {from}, though {flaw}"));
            } else if let (Plea::Append { prev, .. }, Some(hint)) = (plea, step.hint)
                && hint.index != last_possible_match(node, prev)
            {
                findings
                    .violate(PROPERTY, format_args!("{id} refuses what follows {prev}, and wrongly points to {hint}"));
            } else if !step.is_answered && !causes.may_keep_silent(plea, step.clock, node) {
                findings.violate(PROPERTY, format_args!("{id} does not answer {from}, though it waits for nothing"));
            }
        }
    }
}

impl Causes {
    fn follow(&mut self, step: &Step, node: &Node) {
        if step.accepts_transfer {
            self.transfer = Some(step.clock);
        }
        let is_over = |since| step.is_woken && step.clock >= since + node.system.settings.election_timeout;
        self.transfer.take_if(|since| is_over(*since) || node.server.raft().leading().is_none());
        if self.led_at.is_none() || matches!(step.plea, Some((_, Plea::Append { .. } | Plea::Chunk { .. }))) {
            self.led_at = Some(step.clock);
        }
    }

    /// Why the node had no cause to refuse, if it had none. No change of the workload is too large.
    fn flaw(&self, plea: Plea, from: Address, node: &Node) -> Option<&'static str> {
        let (raft, limits) = (node.server.raft(), node.system.limits);
        let (leads, log) = (raft.leading().is_some(), raft.log());
        let is_free = raft.vote().is_none_or(|vote| from == NodeId(vote.0).into());
        let is_up_to_date = |last: Position| (last.term, last.index) >= (log.last().term, log.last().index);
        match plea {
            Plea::Read(_) if leads && !limits_reads(limits) => Some("it leads, and has room for a read"),
            Plea::Change(_) if leads && self.transfer.is_none() && !is_full(uncommitted(node), &limits) => {
                Some("it leads, and has room")
            }
            Plea::Vote { term, poll: Poll::Pre, last } => {
                (term > raft.term() && is_up_to_date(last)).then_some("that node's term and log would do")
            }
            Plea::Vote { term, last, .. } if term == raft.term() && is_free && is_up_to_date(last) => {
                Some("its vote is free, and that node's log would do")
            }
            Plea::Append { term, prev } if term == raft.term() && self.syncs == 0 => {
                let fits = prev.index < log.base().index || log.term_at(prev.index) == Some(prev.term);
                fits.then_some("the append fits its log, and that is on its disk")
            }
            Plea::Chunk { term, .. } if term == raft.term() => Some("the chunk begins a snapshot"),
            _ => None,
        }
    }

    /// A client's answer may come later, and is checked when the node is at rest.
    fn may_keep_silent(&self, plea: Plea, now: Micros, node: &Node) -> bool {
        let is_loyal = self.led_at.is_some_and(|then| now < then + node.system.settings.election_timeout);
        match plea {
            Plea::Read(_) | Plea::Change(_) => true,
            Plea::Vote { poll: Poll::Pre | Poll::Real, .. } if is_loyal || node.server.raft().leading().is_some() => {
                true
            }
            _ => self.syncs > 0,
        }
    }
}

/// The last index at which the node's log could agree with one that has `theirs`.
fn last_possible_match(node: &Node, theirs: Position) -> Index {
    let log = node.server.raft().log();
    let mut indexes = log.base().index + 1..=log.last().index.min(theirs.index);
    indexes.rfind(|&index| log.term_at(index) <= Some(theirs.term)).unwrap_or(log.base().index)
}

/// No run has enough reads for the default limits.
fn limits_reads(limits: Limits) -> bool {
    let usual = Limits::default();
    limits.waiting_reads < usual.waiting_reads || limits.waiting_read_bytes < usual.waiting_read_bytes
}
