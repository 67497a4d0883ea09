//! A node that depends on the order of a `HashSet`, or on whether it is traced.

use std::cell::Cell;
use std::collections::HashSet;

use harness::kernel::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Gossip {
    sorts: bool,
    minds_tracing: bool,
    was_described: Cell<bool>,
}

impl Protocol for Gossip {
    type Message = String;
    type File = ();
    type Node = Gossip;

    const IGNORED: &[&str] = &["progress"];

    fn boot(&self, io: &mut Io<Self>, _: &[((), &[u8])]) -> Result<Self, String> {
        io.wake_at(1_000 * (1 + u64::from(io.id().0)));
        Ok(self.clone())
    }
}

impl Node<Gossip> for Gossip {
    fn receive(&mut self, _: &mut Io<Gossip>, _: Address, _: String) {}

    fn wake(&mut self, io: &mut Io<Gossip>) {
        let mut rumours: Vec<_> = ('a'..='z').collect::<HashSet<_>>().into_iter().collect();
        if self.sorts || io.id() != NodeId(2) {
            rumours.sort_unstable();
        }
        if self.minds_tracing && self.was_described.get() {
            rumours.pop();
        }
        io.send(NodeId(0), rumours.into_iter().collect());
    }

    fn describe(&self) -> String {
        self.was_described.set(true);
        "gossip".to_owned()
    }
}

impl Calls for Gossip {
    type Protocol = Self;
    type Call = u64;
    type Reply = u64;
    type Oracle = ();

    fn new(protocol: &Self, _: &Settings) -> Self {
        protocol.clone()
    }

    fn call(&mut self, _: ClientId, id: u64, _: &mut Random) -> u64 {
        id
    }

    fn request(&self, _: ClientId, id: u64, _: &u64) -> String {
        id.to_string()
    }

    fn receive(&mut self, _: ClientId, _: u64, _: String) -> Reaction<u64> {
        Reaction::Ignore
    }
}

#[test]
fn the_check_names_the_step_that_used_the_order_and_not_the_delivery_that_follows() {
    let simulator = Simulator::new::<Clients<Gossip>>();
    let check = |sorts| simulator.check_determinism(&simulator.scenario().set("sorts", sorts).build().unwrap());
    assert!(check(true).is_ok());
    let report = check(false).unwrap_err().to_string();
    assert_eq!([report.matches("3.0 ms  n2 timer").count(), report.matches("sends n0 ").count()], [2, 2], "{report}");
}

#[test]
fn the_check_finds_a_describe_that_changes_the_run() {
    let simulator = Simulator::new::<Clients<Gossip>>();
    let plan = simulator.scenario().set("sorts", true).set("minds_tracing", true).build().unwrap();
    let report = simulator.check_determinism(&plan).unwrap_err().to_string();
    assert!(report.starts_with("tracing changes the run"), "{report}");
}

#[test]
fn a_system_that_does_not_claim_progress_passes_without_it() {
    let simulator = Simulator::new::<Clients<Gossip>>();
    let run = simulator.run(&simulator.plan(1, Preset::Aimed));
    assert_eq!((run.outcome, run.counts()["ops"]), (Outcome::Pass, 0));
}
