//! Two-phase commit with presumed abort. Node 0 coordinates, and each other node may vote no. docs/own-protocol.md walks
//! through this example.

mod checks;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::process::ExitCode;

use harness::kernel::{
    self, Address, ClientId, Clients, Io, Journal, Node, NodeId, NodeSet, Protocol, Random, Settings,
};
use serde::{Deserialize, Serialize};

const COORDINATOR: NodeId = NodeId(0);

/// Names a transaction.
type Txn = u64;

fn main() -> ExitCode {
    kernel::main::<Clients<checks::Transactions>>()
}

/// The system's own settings for one run.
#[derive(Default, Serialize, Deserialize)]
struct TwoPhaseCommit {
    /// How many votes in a thousand are no.
    refusals: u16,
}

impl Protocol for TwoPhaseCommit {
    type Message = Message;
    type File = ();
    type Node = Site;

    const SIZES: RangeInclusive<u8> = 2..=5;

    fn draw(_: &Settings, random: &mut Random) -> Self {
        Self { refusals: random.pick(&[0, 100, 300]) }
    }

    fn boot(&self, io: &mut Io<Self>, files: &[((), &[u8])]) -> Result<Site, String> {
        let (journal, records) = Journal::open(io, files);
        io.wake_at(io.now());
        let (states, polls, outbox) = (records.into_iter().collect(), BTreeMap::new(), Vec::new());
        Ok(Site { id: io.id(), refusals: self.refusals, journal, states, polls, outbox })
    }
}

#[derive(Clone, Copy, Debug, Hash)]
enum Message {
    /// From a client.
    Begin(Txn),
    Prepare(Txn),
    Vote(Txn, bool),
    /// A prepared node asks what became of it.
    Inquire(Txn),
    /// To the nodes and the client.
    Decided(Txn, State),
    /// To a client.
    NotCoordinator(Txn),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum State {
    /// It has voted yes, and may no longer decide alone.
    Prepared,
    Committed,
    Aborted,
}

struct Site {
    id: NodeId,
    refusals: u16,
    journal: Journal,
    states: BTreeMap<Txn, State>,
    /// On the coordinator: who waits for each undecided transaction, and whose yes it lacks.
    polls: BTreeMap<Txn, (ClientId, NodeSet)>,
    /// Messages wait here until the journal is durable, so none promises what a crash could undo.
    outbox: Vec<(Address, Message)>,
}

impl Site {
    fn record(&mut self, io: &mut Io<TwoPhaseCommit>, txn: Txn, state: State) {
        self.states.insert(txn, state);
        self.journal.append(io, &(txn, state));
    }

    fn coordinate(&mut self, io: &mut Io<TwoPhaseCommit>, from: Address, message: Message) {
        let participants = io.settings().founders().without(NodeSet::of(COORDINATOR));
        match (from, message) {
            (_, Message::Begin(txn) | Message::Inquire(txn)) if let Some(&state) = self.states.get(&txn) => {
                self.outbox.push((from, Message::Decided(txn, state)));
            }
            (Address::Client(client), Message::Begin(txn)) => {
                let (_, missing) = *self.polls.entry(txn).or_insert((client, participants));
                self.outbox.extend(missing.iter().map(|node| (node.into(), Message::Prepare(txn))));
            }
            (Address::Node(node), Message::Vote(txn, true)) if let Some((_, missing)) = self.polls.get_mut(&txn) => {
                *missing = missing.without(NodeSet::of(node));
                if missing.is_empty() {
                    self.decide(io, txn, State::Committed, participants);
                }
            }
            // A node has waited too long, or a crash has made the coordinator forget the poll.
            (_, Message::Vote(txn, false) | Message::Inquire(txn)) if !self.states.contains_key(&txn) => {
                self.decide(io, txn, State::Aborted, participants);
            }
            _ => {}
        }
    }

    fn decide(&mut self, io: &mut Io<TwoPhaseCommit>, txn: Txn, state: State, participants: NodeSet) {
        self.record(io, txn, state);
        let client = self.polls.remove(&txn).map(|(client, _)| client.into());
        let told = participants.iter().map(Address::from).chain(client);
        self.outbox.extend(told.map(|to| (to, Message::Decided(txn, state))));
    }

    fn participate(&mut self, io: &mut Io<TwoPhaseCommit>, from: Address, message: Message) {
        match message {
            Message::Begin(txn) => io.send(from, Message::NotCoordinator(txn)),
            Message::Prepare(txn) => {
                if !self.states.contains_key(&txn) {
                    let state = if io.random().chance(self.refusals) { State::Aborted } else { State::Prepared };
                    self.record(io, txn, state);
                }
                self.outbox.push((from, Message::Vote(txn, self.states[&txn] != State::Aborted)));
            }
            Message::Decided(txn, state) if self.states.get(&txn).is_none_or(|&own| own == State::Prepared) => {
                self.record(io, txn, state);
            }
            _ => {}
        }
    }

    fn in_doubt(&self) -> impl Iterator<Item = Txn> {
        self.states.iter().filter(|&(_, &state)| state == State::Prepared).map(|(&txn, _)| txn)
    }

    fn flush(&mut self, io: &mut Io<TwoPhaseCommit>) {
        if self.journal.is_durable() {
            self.outbox.drain(..).for_each(|(to, message)| io.send(to, message));
        }
    }
}

impl Node<TwoPhaseCommit> for Site {
    fn receive(&mut self, io: &mut Io<TwoPhaseCommit>, from: Address, message: Message) {
        if self.id == COORDINATOR {
            self.coordinate(io, from, message);
        } else {
            self.participate(io, from, message);
        }
        self.flush(io);
    }

    fn wake(&mut self, io: &mut Io<TwoPhaseCommit>) {
        self.in_doubt().for_each(|txn| io.send(COORDINATOR, Message::Inquire(txn)));
        io.wake_at(io.now() + io.settings().timeout());
    }

    fn synced(&mut self, io: &mut Io<TwoPhaseCommit>, _: u64) {
        self.journal.synced();
        self.flush(io);
    }

    fn describe(&self) -> String {
        let role = if self.id == COORDINATOR { "coordinator" } else { "participant" };
        format!("{role} known={} in-doubt={}", self.states.len(), self.in_doubt().count())
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

#[test]
fn two_phase_commit_passes_its_seeds_and_serves_clients() {
    let simulator = kernel::Simulator::new::<Clients<checks::Transactions>>();
    for seed in 1..=30 {
        let run = simulator.run(&simulator.plan(seed, kernel::Preset::Aimed));
        assert_eq!(run.outcome, kernel::Outcome::Pass, "seed {seed}: {:?} {:?}", run.violations, run.detail);
        assert!(run.counts()["ops"] > 0);
    }
}
