//! What clients ask of two-phase commit, and what must hold of it.

use std::collections::BTreeMap;

use harness::kernel::history::Answer;
use harness::kernel::{Calls, ClientId, Event, Findings, NodeId, Oracle, Property, Random, Reaction, Settings};

use crate::{COORDINATOR, Message, Site, State, TwoPhaseCommit, Txn};

/// Each call begins a transaction, and is told whether it committed.
pub(crate) struct Transactions;

impl Calls for Transactions {
    type Protocol = TwoPhaseCommit;
    type Call = Txn;
    type Reply = bool;
    type Oracle = Atomicity;

    fn new(_: &TwoPhaseCommit, _: &Settings) -> Self {
        Self
    }

    fn call(&mut self, _: ClientId, id: u64, _: &mut Random) -> Txn {
        id
    }

    fn request(&self, _: ClientId, _: u64, &txn: &Txn) -> Message {
        Message::Begin(txn)
    }

    fn receive(&mut self, _: ClientId, id: u64, message: Message) -> Reaction<bool> {
        match message {
            Message::Decided(txn, state) if txn == id => Reaction::Finish(Answer::Ok(state == State::Committed)),
            Message::NotCoordinator(txn) if txn == id => Reaction::Retry(Some(COORDINATOR)),
            _ => Reaction::Ignore,
        }
    }

    fn rest(&self, nodes: &[(NodeId, &Site)]) -> Result<(), String> {
        let doubt = nodes.iter().find_map(|(id, site)| Some((id, site.in_doubt().next()?)));
        doubt.map_or(Ok(()), |(id, txn)| Err(format!("{id} is in doubt about {txn}")))
    }
}

const ATOMICITY: Property =
    Property { name: "atomicity", claim: "A transaction that anybody is told has committed commits on every node." };

const ONE_DECISION: Property =
    Property { name: "one-decision", claim: "All who are told of a transaction's fate are told the same." };

/// Remembers the first decision that was sent for each transaction.
#[derive(Default)]
pub(crate) struct Atomicity {
    decisions: BTreeMap<Txn, State>,
    /// Those that were sent in the step in hand.
    sent: Vec<(Txn, State)>,
}

impl Oracle<TwoPhaseCommit> for Atomicity {
    const PROPERTIES: &[Property] = &[ATOMICITY, ONE_DECISION];

    fn new(_: &Settings) -> Self {
        Self::default()
    }

    fn notice(&mut self, _: NodeId, event: Event<TwoPhaseCommit>) {
        if let Event::Sent { message: &Message::Decided(txn, state), .. } = event {
            self.sent.push((txn, state));
        }
    }

    fn observe(&mut self, _: NodeId, _: &Site, findings: &mut Findings) {
        for (txn, state) in self.sent.drain(..) {
            let first = *self.decisions.entry(txn).or_insert(state);
            if first != state {
                findings.violate(ONE_DECISION, format_args!("{txn} was said to be {first:?}, and then {state:?}"));
            }
        }
    }

    fn finish(&mut self, id: NodeId, site: &Site, findings: &mut Findings) {
        let is_committed = |states: &BTreeMap<Txn, State>, txn| states.get(txn) == Some(&State::Committed);
        let mut all = self.decisions.keys().chain(site.states.keys());
        if let Some(txn) = all.find(|txn| is_committed(&self.decisions, *txn) != is_committed(&site.states, *txn)) {
            let (told, own) = (self.decisions.get(txn), site.states.get(txn));
            findings.violate(ATOMICITY, format_args!("{txn} was said to be {told:?}, and on {id} it is {own:?}"));
        }
    }
}
