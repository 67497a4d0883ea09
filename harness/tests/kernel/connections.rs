//! Nodes that count to each other, and hold the links to what `Links::Connections` promises.

use std::fmt;
use std::ops::RangeInclusive;

use harness::kernel::history::Answer;
use harness::kernel::*;
use serde::{Deserialize, Serialize};

const IN_ORDER: Property =
    Property { name: "in-order", claim: "A connection delivers a prefix of what was sent on it." };
const ANNOUNCED: Property =
    Property { name: "announced", claim: "Openings and breaks take turns, around all messages." };

#[derive(Default, Serialize, Deserialize)]
struct Counting {
    datagrams: bool,
}

#[derive(Clone, Debug, Hash)]
enum Message {
    /// The sender's count since it heard that the connection opened.
    Count(u64),
    Ping(u64),
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// How many were sent and received on the connection to each peer, if there is one.
struct Counter([Option<(u64, u64)>; NodeId::LIMIT as usize]);

impl Protocol for Counting {
    type Message = Message;
    type File = ();
    type Node = Counter;

    const SIZES: RangeInclusive<u8> = 2..=3;
    const PROPERTIES: &[Property] = &[IN_ORDER, ANNOUNCED];

    fn links(&self) -> Links {
        if self.datagrams { Links::Datagrams } else { Links::Connections }
    }

    fn boot(&self, io: &mut Io<Self>, _: &[((), &[u8])]) -> Result<Counter, String> {
        io.wake_at(io.now());
        Ok(Counter([self.datagrams.then_some((0, 0)); NodeId::LIMIT as usize]))
    }
}

impl Node<Counting> for Counter {
    fn receive(&mut self, io: &mut Io<Counting>, from: Address, message: Message) {
        let (Address::Node(peer), Message::Count(count)) = (from, &message) else { return io.send(from, message) };
        match &mut self.0[peer.index()] {
            Some((_, received)) if *received == *count => *received += 1,
            Some((_, received)) => io.violate(IN_ORDER, format_args!("{count} came in place of {received}")),
            None => io.violate(ANNOUNCED, "a message came with no connection"),
        }
    }

    fn wake(&mut self, io: &mut Io<Counting>) {
        for peer in io.settings().founders().without(NodeSet::of(io.id())).iter() {
            // What is sent with no connection must never arrive.
            let mut spare = (u64::MAX / 2, 0);
            let (sent, _) = self.0[peer.index()].as_mut().unwrap_or(&mut spare);
            for _ in 0..2 {
                io.send(peer, Message::Count(*sent));
                *sent += 1;
            }
        }
        io.wake_at(io.now() + TIMEOUT / 4);
    }

    fn connected(&mut self, io: &mut Io<Counting>, peer: NodeId) {
        if self.0[peer.index()].replace((0, 0)).is_some() {
            io.violate(ANNOUNCED, "a connection opened on top of another");
        }
    }

    fn disconnected(&mut self, io: &mut Io<Counting>, peer: NodeId) {
        if self.0[peer.index()].take().is_none() {
            io.violate(ANNOUNCED, "a connection broke that was not open");
        }
    }

    fn describe(&self) -> String {
        "counter".to_owned()
    }
}

struct Pings;

impl Calls for Pings {
    type Protocol = Counting;
    type Call = &'static str;
    type Reply = &'static str;
    type Oracle = ();

    fn new(_: &Counting, _: &Settings) -> Self {
        Self
    }

    fn call(&mut self, _: ClientId, _: u64, _: &mut Random) -> &'static str {
        "ping"
    }

    fn request(&self, _: ClientId, id: u64, _: &&str) -> Message {
        Message::Ping(id)
    }

    fn receive(&mut self, _: ClientId, id: u64, message: Message) -> Reaction<&'static str> {
        if matches!(message, Message::Ping(to) if to == id) {
            Reaction::Finish(Answer::Ok("pong"))
        } else {
            Reaction::Ignore
        }
    }

    /// Once the faults are over, all nodes must be connected again, and hear each other.
    fn rest(&self, nodes: &[(NodeId, &Counter)]) -> Result<(), String> {
        let hears_all = |node: &Counter| node.0.iter().flatten().filter(|(_, got)| *got > 0).count() == nodes.len() - 1;
        nodes.iter().find(|(_, node)| !hears_all(node)).map_or(Ok(()), |(id, _)| Err(format!("{id} misses a peer")))
    }
}

#[test]
fn connections_keep_order_say_when_they_break_and_come_back() {
    let (simulator, mut breaks) = (Simulator::new::<Clients<Pings>>(), 0);
    for seed in 1..=100 {
        let run = simulator.run(&simulator.plan(seed, Preset::Aimed));
        assert_eq!(run.outcome, Outcome::Pass, "seed {seed}: {:?} {:?}", run.violations, run.detail);
        breaks += run.counts()["net.broken-connections"];
    }
    assert!(breaks > 100);
}

#[test]
fn datagrams_do_not_keep_order() {
    let simulator = Simulator::new::<Clients<Pings>>();
    let run = simulator.run(&simulator.scenario().set("datagrams", true).build().unwrap());
    assert_eq!(run.violations[0].property, IN_ORDER.name);
}

#[test]
fn a_connection_outlasts_a_short_cut_and_breaks_in_a_long_one() {
    let simulator = Simulator::new::<Clients<Pings>>();
    let breaks = |lasts| {
        let cut = Fault::new(Target::Node(NodeId(0)), Kind::ISOLATE, lasts).at(1_000_000);
        let plan = simulator.scenario().set("nodes", 2).set("duration", 2_000_000).fault(cut).build().unwrap();
        simulator.trace(&plan).matches("loses its connection").count()
    };
    assert_eq!([breaks(TIMEOUT / 2), breaks(3 * TIMEOUT)], [0, 2]);
}
