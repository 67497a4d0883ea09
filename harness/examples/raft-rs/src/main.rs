//! A store on raft-rs, the Raft library of TiKV, with snapshots, changes of members, ReadIndex and pre-vote.
//!
//! raft-rs does no I/O. This crate is its host, as the documentation of `RawNode` asks: it ticks the node, saves each
//! `Ready`, sends its messages and applies its entries.

mod members;
mod observe;
mod replica;
mod store;
mod wire;

use std::process::ExitCode;

use harness::history::Outcome;
use harness::plain::{self, Packet};
use harness::raft::{CHECK_QUORUM, ELECTION_TIMER, LEASE_EXCLUSION, LEASE_PROMISE, READ_QUORUM, RaftOracle};
use harness::{Breakage, ClientId, Io, Links, Property, Random, Settings, System};
use serde::{Deserialize, Serialize};

use self::replica::Replica;
use self::wire::Wire;

fn main() -> ExitCode {
    harness::main::<RaftRs>()
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct RaftRs {
    links: Links,
    pre_vote: bool,
    check_quorum: bool,
    /// Followers serve reads, at an index that the leader confirms.
    follower_reads: bool,
    /// Even a change of one member goes through a joint configuration.
    always_joint: bool,
    /// Take a snapshot after this many entries.
    snapshot_every: Option<u64>,
    /// Keep this many entries behind it.
    trailing_entries: u64,
    /// In bytes. An append with entries has at least one.
    max_size_per_msg: u64,
    max_inflight_msgs: usize,
    batch_append: bool,
    /// What the host does to keep clear of the library's bugs. No seed switches one off.
    guards: Guards,
}

/// BUGS.md says what goes wrong without each.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Guards {
    drop_repeated_reads: bool,
    save_term_before_sending: bool,
    step_down_when_removed: bool,
    save_before_campaigning: bool,
    answer_stale_terms: bool,
    #[serde(default)]
    keep_timer_after_denial: bool,
}

impl Default for RaftRs {
    fn default() -> Self {
        Self {
            links: Links::Datagrams,
            pre_vote: true,
            check_quorum: true,
            follower_reads: true,
            always_joint: false,
            snapshot_every: Some(100),
            trailing_entries: 20,
            max_size_per_msg: 1 << 20,
            max_inflight_msgs: 256,
            batch_append: false,
            guards: Guards {
                drop_repeated_reads: true,
                save_term_before_sending: true,
                step_down_when_removed: true,
                save_before_campaigning: true,
                answer_stale_terms: true,
                keep_timer_after_denial: true,
            },
        }
    }
}

impl System for RaftRs {
    type Message = Packet<Wire>;
    type File = ();
    type Node = Replica;
    type Client = plain::Client;
    type Oracle = RaftOracle;

    const PROPERTIES: &[Property] = &[LEASE_PROMISE, LEASE_EXCLUSION, READ_QUORUM, ELECTION_TIMER, CHECK_QUORUM];
    const RECONFIGURES: bool = true;
    const TRANSFERS: bool = true;
    /// A removed node that has not heard of its removal keeps campaigning, and raft-rs leaves it to its user.
    const STOPS_REMOVED: bool = true;

    fn draw(run: &Settings, random: &mut Random) -> Self {
        // Without pre-vote, a stale node whose clock is much faster can keep the others a term behind for ever.
        let pre_vote = run.max_drift_ppm() > 100_000 || random.one_in(5);
        Self {
            links: random.pick(&[Links::Datagrams, Links::Datagrams, Links::Connections]),
            pre_vote,
            check_quorum: pre_vote != random.one_in(4),
            follower_reads: random.one_in(2),
            always_joint: random.one_in(2),
            snapshot_every: Some(random.spread(2, 32)).filter(|_| !random.one_in(3)),
            trailing_entries: random.pick(&[0, 0, 2, 8]),
            max_size_per_msg: random.pick(&[0, 0, 0, 256, 1 << 20]),
            // Each rejection may have the whole window sent again, so a larger one outgrows the budget of events.
            max_inflight_msgs: random.pick(&[1, 2, 8, 16]),
            batch_append: random.one_in(4),
            ..Self::default()
        }
    }

    fn links(&self) -> Links {
        self.links
    }

    fn request_id(packet: &Self::Message) -> Option<u64> {
        packet.request_id()
    }

    fn outcome(packet: &Self::Message) -> Option<Outcome> {
        packet.outcome()
    }

    fn boot(&self, io: &mut Io<Self>, files: &[((), &[u8])]) -> Result<Replica, String> {
        Replica::boot(*self, io, files).map_err(|error| error.to_string())
    }

    fn client(&self, id: ClientId) -> plain::Client {
        plain::Client::new(id)
    }

    /// A leader applies only what is on its own disk, and keeps leading while that hangs.
    fn tolerates(&self, breakage: Breakage) -> bool {
        match breakage {
            Breakage::Down | Breakage::Isolated => true,
            Breakage::StalledDisk => false,
            Breakage::PartialLinks => self.pre_vote && self.check_quorum,
        }
    }
}

#[cfg(test)]
mod tests {
    use harness::{Outcome, Preset, Simulator};

    use super::RaftRs;

    #[test]
    fn raft_rs_passes_its_seeds_and_gives_the_same_run_twice() {
        let simulator = Simulator::of::<RaftRs>();
        for seed in 1..=30 {
            let run = simulator.run(&simulator.plan(seed, Preset::Aimed));
            assert_eq!(run.outcome, Outcome::Pass, "seed {seed}: {:?} {:?}", run.violations, run.detail);
            assert!(run.counts()["ops"] > 0);
        }
        simulator.check_determinism(&simulator.plan(1, Preset::Aimed)).unwrap();
    }

    #[test]
    fn each_saved_plan_shows_its_bug() {
        let simulator = Simulator::of::<RaftRs>();
        for (bug, symptom) in [
            ("repeated_read_index", "linearizability"),
            ("removed_leader_reads", "linearizability"),
            ("removed_leader_panics", "on a `None` value"),
            ("term_sent_before_saved", "log-matching"),
            ("campaign_during_snapshot", "unexpected error getting unapplied entries"),
            ("stale_term_ignored", "progress"),
            ("denial_resets_timer", "progress"),
        ] {
            let run = simulator.run(&simulator.load(format!("bugs/{bug}.json")).unwrap());
            let first = run.violations.first().map(|violation| violation.property).or(run.detail.as_deref());
            assert!(first.is_some_and(|first| first.contains(symptom)), "{bug}: {first:?}");
        }
    }
}
