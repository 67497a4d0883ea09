//! A primary and a backup. The primary logs each request and ships it; it answers once the backup has it on disk.
//! There is no failover, so the pair works only while both are up. docs/simulating.md walks through this file.

use std::fmt;
use std::ops::RangeInclusive;
use std::process::ExitCode;

use harness::plain::{self, Journal, Packet, Request, Table};
use harness::{Address, ClientId, Io, Node, NodeId, Oracle, Property, Random, Settings, System, Witness};
use serde::{Deserialize, Serialize};

const PRIMARY: NodeId = NodeId(0);
const BACKUP: NodeId = NodeId(1);

fn main() -> ExitCode {
    harness::main::<Pair>()
}

/// The system's own settings for one run.
#[derive(Serialize, Deserialize)]
struct Pair {
    batch: usize,
}

impl Default for Pair {
    fn default() -> Self {
        Self { batch: 64 }
    }
}

impl System for Pair {
    type Message = Packet<Message>;
    type File = ();
    type Node = Replica;
    type Client = plain::Client;
    type Oracle = BackupOracle;

    const SIZES: RangeInclusive<u8> = 2..=2;

    fn draw(_: &Settings, random: &mut Random) -> Self {
        Self { batch: random.pick(&[4, 64]) }
    }

    fn boot(&self, io: &mut Io<Self>, files: &[((), &[u8])]) -> Result<Replica, String> {
        let (journal, log) = Journal::open(io, files);
        io.wake_at(io.now());
        Ok(Replica { id: io.id(), batch: self.batch, journal, log, durable: 0, applied: 0, table: Table::default() })
    }

    fn client(&self, id: ClientId) -> plain::Client {
        plain::Client::new(id)
    }
}

#[derive(Clone, Hash)]
enum Message {
    /// Requests, to stand in the log from this place on.
    Ship(usize, Vec<Request>),
    /// The backup has this many on disk.
    Stored(usize),
}

struct Replica {
    id: NodeId,
    batch: usize,
    journal: Journal,
    log: Vec<Request>,
    /// How much of the log a crash would keep.
    durable: usize,
    /// On the primary: how much of it both have on disk, and `table` reflects.
    applied: usize,
    table: Table,
}

impl Replica {
    fn append(&mut self, io: &mut Io<Pair>, request: Request) {
        self.journal.append(io, &request);
        self.log.push(request);
    }

    /// The primary ships only what it cannot lose, so the backup's log is always a prefix of its own.
    fn tell_peer(&self, io: &mut Io<Pair>) {
        if self.id == BACKUP {
            io.send(PRIMARY, Packet::Peer(Message::Stored(self.durable)));
        } else if self.applied < self.durable {
            let batch = &self.log[self.applied..self.durable.min(self.applied + self.batch)];
            io.send(BACKUP, Packet::Peer(Message::Ship(self.applied, batch.to_vec())));
        }
    }
}

impl Node<Pair> for Replica {
    fn receive(&mut self, io: &mut Io<Pair>, _: Address, packet: Packet<Message>) {
        match packet {
            Packet::Request(request) if self.id == PRIMARY => self.append(io, request),
            Packet::Request(request) => io.send(request.client, Packet::Redirect(request.sequence, Some(PRIMARY))),
            Packet::Peer(Message::Ship(from, requests)) if from <= self.log.len() => {
                requests.into_iter().skip(self.log.len() - from).for_each(|request| self.append(io, request));
            }
            Packet::Peer(Message::Stored(count)) if count > self.applied => {
                for request in &self.log[self.applied..count] {
                    if let Some(reply) = self.table.apply(request) {
                        io.send(request.client, reply);
                    }
                }
                self.applied = count;
                self.tell_peer(io);
            }
            _ => {}
        }
    }

    /// Messages get lost, so each side repeats itself.
    fn wake(&mut self, io: &mut Io<Pair>) {
        self.tell_peer(io);
        io.wake_at(io.now() + io.settings().timeout() / 2);
    }

    fn synced(&mut self, io: &mut Io<Pair>, _: u64) {
        self.journal.synced();
        if self.journal.is_durable() {
            self.durable = self.log.len();
            self.tell_peer(io);
        }
    }

    fn describe(&self) -> String {
        let role = if self.id == PRIMARY { "primary" } else { "backup" };
        format!("{role} logged={} durable={} applied={}", self.log.len(), self.durable, self.applied)
    }
}

const BACKED_UP: Property = Property { name: "backed-up", claim: "The backup holds every request that was answered." };

/// Clients cannot see whether the backup does its job, so this looks inside.
#[derive(Default)]
struct BackupOracle {
    answered: usize,
    backed_up: usize,
}

impl Oracle<Pair> for BackupOracle {
    const PROPERTIES: &[Property] = &[BACKED_UP];

    fn new(_: &Settings) -> Self {
        Self::default()
    }

    fn observe(&mut self, id: NodeId, node: &Replica, witness: &mut Witness) {
        match id {
            PRIMARY => self.answered = self.answered.max(node.applied),
            _ => self.backed_up = node.log.len(),
        }
        if self.backed_up < self.answered {
            witness.violate(BACKED_UP, format_args!("{} answered, {} backed up", self.answered, self.backed_up));
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ship(from, requests) => write!(f, "ship {from}..{}", from + requests.len()),
            Self::Stored(count) => write!(f, "stored {count}"),
        }
    }
}

#[test]
fn the_pair_passes_its_seeds_and_serves_clients() {
    let simulator = harness::Simulator::of::<Pair>();
    for seed in 1..=50 {
        let run = simulator.run(&simulator.plan(seed, harness::Preset::Aimed));
        assert_eq!(run.outcome, harness::Outcome::Pass, "seed {seed}: {:?} {:?}", run.violations, run.detail);
        assert!(run.counts()["ops"] > 0);
    }
}

#[test]
fn a_write_waits_for_the_backup_and_outlasts_a_power_cut() -> Result<(), harness::PlanError> {
    use harness::history::{Call, Value};
    use harness::kernel::{Fault, Kind, Target};
    use harness::kv::Action;

    let call = |call| Fault::instant(Action::Call { client: ClientId(0), node: PRIMARY, key: "x".into(), call });
    let simulator = harness::Simulator::of::<Pair>();
    let plan = simulator
        .scenario()
        .set("duration", 1_000_000)
        .fault(Fault::new(Target::All, Kind::Quiet, 1_000_000))
        .fault(Fault::new(Target::Node(BACKUP), Kind::ISOLATE, 300_000))
        .fault(call(Call::Write(Value::Text("a".into()))).at(100_000))
        .fault(Fault::new(Target::All, Kind::Crash, 10_000).aimed("replies").after(20_000))
        .fault(call(Call::Read).at(700_000))
        .build()?;
    assert_eq!(simulator.run(&plan).outcome, harness::Outcome::Pass);
    let trace = simulator.trace(&plan);
    let at = |text| trace.find(text).unwrap_or_else(|| panic!("no `{text}` in {trace}"));
    assert!([at("n0 -> n1 ship"), at("c0 returns ok"), at("cut the power"), at("c0 returns \"a\"")].is_sorted());
    Ok(())
}
