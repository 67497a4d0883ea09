//! A store on `noraft`, a Raft library that was not written with this simulator in mind.
//!
//! noraft orders positions and leaves the rest to its user, so this example supplies commands, storage and timers, as
//! the documentation of `noraft::Action` asks. It does not use snapshots or changes of members.

mod replica;
mod storage;
mod wire;

use std::ops::RangeInclusive;
use std::process::ExitCode;

use harness::history::Outcome;
use harness::plain::{self, Packet};
use harness::raft::RaftOracle;
use harness::{Breakage, ClientId, Io, Random, Settings, System};
use serde::{Deserialize, Serialize};

use self::replica::Replica;
use self::wire::Envelope;

fn main() -> ExitCode {
    harness::main::<NoRaft>()
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct NoRaft {
    /// The most entries in one message.
    max_batch: usize,
    /// Handle all waiting inputs before taking noraft's actions. Its documentation allows that, but it then merges
    /// appends wrongly (see BUGS.md), so no seed draws it.
    merge_actions: bool,
}

impl Default for NoRaft {
    fn default() -> Self {
        Self { max_batch: 64, merge_actions: false }
    }
}

impl System for NoRaft {
    type Message = Packet<Envelope>;
    type File = ();
    type Node = Replica;
    type Client = plain::Client;
    type Oracle = RaftOracle;

    /// A lone voter leads and commits in memory, ahead of its disk, which the oracle would take for promises.
    const SIZES: RangeInclusive<u8> = 2..=7;

    fn draw(_: &Settings, random: &mut Random) -> Self {
        Self { max_batch: random.pick(&[1, 2, 4, 64]), merge_actions: false }
    }

    fn request_id(packet: &Self::Message) -> Option<u64> {
        packet.request_id()
    }

    fn outcome(packet: &Self::Message) -> Option<Outcome> {
        packet.outcome()
    }

    fn boot(&self, io: &mut Io<Self>, files: &[((), &[u8])]) -> Result<Replica, String> {
        Ok(Replica::boot(*self, io, files))
    }

    fn client(&self, id: ClientId) -> plain::Client {
        plain::Client::new(id)
    }

    /// noraft has no pre-vote, so one cut link can keep it electing.
    fn tolerates(&self, breakage: Breakage) -> bool {
        breakage != Breakage::PartialLinks
    }
}

#[test]
fn noraft_passes_its_seeds_and_serves_clients() {
    let simulator = harness::Simulator::of::<NoRaft>();
    for seed in 1..=30 {
        let run = simulator.run(&simulator.plan(seed, harness::Preset::Aimed));
        assert_eq!(run.outcome, harness::Outcome::Pass, "seed {seed}: {:?} {:?}", run.violations, run.detail);
        assert!(run.counts()["ops"] > 0);
    }
}

#[test]
fn a_load_that_gets_no_answer_does_not_bury_a_slow_leader() {
    let simulator = harness::Simulator::of::<NoRaft>();
    let run = simulator.run(&simulator.load("examples/noraft/bugs/buried_by_the_load.json").unwrap());
    assert_eq!(run.outcome, harness::Outcome::Pass, "{:?}", run.violations);
}

#[test]
fn the_saved_plan_shows_that_merged_appends_lose_a_truncation() {
    let simulator = harness::Simulator::of::<NoRaft>();
    let run = simulator.run(&simulator.load("examples/noraft/bugs/merged_appends.json").unwrap());
    // A debug build of noraft stops at an assertion of its own first.
    let is_asserted = run.detail.as_ref().is_some_and(|panic| panic.contains("noraft-0.7.1"));
    assert!(is_asserted || run.violations[0].property == "ack-durability", "{run:?}");
}
