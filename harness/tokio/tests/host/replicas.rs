//! A whole system under drawn faults. It uses each source of chance that a library might.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;
use std::ops::RangeInclusive;
use std::process::Command;
use std::rc::Rc;
use std::time::{Duration, SystemTime};
use std::{env, fmt};

use harness::converge::{Contents, Key, Replicated, Update, Writers};
use harness::kernel::{Io, NodeId, Outcome, Preset, Protocol, Simulator};
use harness_tokio::{AsyncIo, AsyncJournal, AsyncNode, Service};
use rand::seq::IteratorRandom;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tokio::time::interval;

use crate::script::{Stage, report};

/// A map whose latest write wins.
#[derive(Default, Serialize, Deserialize)]
struct LatestWins;

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
struct Stamped((u64, NodeId), Update);

#[derive(Clone, Debug, Hash)]
struct Rumour(Vec<Stamped>, SystemTime);

#[derive(Default)]
struct Table {
    entries: HashMap<Key, Stamped>,
    is_saving: bool,
}

impl Table {
    fn merge(&mut self, new: Stamped) {
        let old = self.entries.entry(new.1.key()).or_insert(new);
        if new.0 > old.0 {
            *old = new;
        }
    }
}

struct Replica {
    table: Rc<RefCell<Table>>,
    updates: mpsc::UnboundedSender<Update>,
}

async fn start(io: AsyncIo<LatestWins>) -> Result<Replica, Infallible> {
    let (records, journal) = AsyncJournal::open(&io, ());
    let mut journal = journal.await;
    let table = Rc::new(RefCell::new(Table::default()));
    records.into_iter().for_each(|record| table.borrow_mut().merge(record));
    let (updates, mut queue) = mpsc::unbounded_channel();
    let replica = Replica { table: table.clone(), updates };
    tokio::task::spawn_local(async move {
        let mut rounds = interval(Duration::from_millis(100));
        loop {
            tokio::select! {
                Some(update) = queue.recv() => {
                    let count = table.borrow().entries.get(&update.key()).map_or(0, |old| old.0.0);
                    let entry = Stamped((count + 1, io.id()), update);
                    journal.append(&entry);
                    journal.sync().await;
                    table.borrow_mut().merge(entry);
                    table.borrow_mut().is_saving = false;
                }
                (_, Rumour(entries, _)) = io.receive() => {
                    entries.into_iter().for_each(|entry| table.borrow_mut().merge(entry));
                }
                _ = rounds.tick() => {
                    let peer = io.settings().all_nodes().iter().choose(&mut rand::rng()).unwrap();
                    io.send(peer, Rumour(table.borrow().entries.values().copied().collect(), SystemTime::now()));
                }
            }
        }
    });
    Ok(replica)
}

impl Protocol for LatestWins {
    type Message = Rumour;
    type File = ();
    type Node = AsyncNode<Self, Replica>;

    const SIZES: RangeInclusive<u8> = 2..=3;

    fn boot(&self, io: &mut Io<Self>, files: &[((), &[u8])]) -> Result<Self::Node, String> {
        AsyncNode::boot(io, files, start)
    }
}

impl Service<LatestWins> for Replica {
    fn describe(&self) -> String {
        format!("replica entries={}", self.table.borrow().entries.len())
    }
}

impl Replicated for LatestWins {
    type Oracle = ();

    fn update(node: &mut Self::Node, io: &mut Io<Self>, update: Update) {
        node.prompt(io, |replica| {
            replica.table.borrow_mut().is_saving = true;
            replica.updates.send(update).unwrap();
        });
    }

    fn has_acknowledged(node: &Self::Node) -> bool {
        node.service().is_some_and(|replica| !replica.table.borrow().is_saving)
    }

    fn contents(node: &Self::Node) -> Option<Contents> {
        let pair = |entry: &Stamped| if let Update::Put(key, value) = entry.1 { Some((key, value)) } else { None };
        Some(node.service()?.table.borrow().entries.values().filter_map(pair).collect())
    }
}

impl fmt::Display for Rumour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} entries", self.0.len())
    }
}

fn digest(seed: u64) -> u64 {
    let simulator = Simulator::new::<Writers<LatestWins>>();
    let run = simulator.run(&simulator.plan(seed, Preset::Aimed));
    assert_eq!(run.outcome, Outcome::Pass, "seed {seed}: {:?} {:?}", run.violations, run.detail);
    assert!(run.counts()["ops"] > 0);
    run.digest
}

#[test]
fn the_replicas_converge_and_each_run_repeats() {
    let simulator = Simulator::new::<Writers<LatestWins>>();
    for seed in 1..=2 {
        simulator.check_determinism(&simulator.plan(seed, Preset::Aimed)).unwrap();
    }
    assert_eq!((1..=10).map(digest).collect::<BTreeSet<_>>().len(), 10);
}

/// What a node makes of a hash map, of both ways to `getrandom`, and of `select!`.
fn draws(seed: u64) -> String {
    Stage { seed, ..Stage::of(1) }.report(async |io| {
        let order: String = ('a'..='z').collect::<std::collections::HashSet<_>>().into_iter().collect();
        let mut branches = String::new();
        for _ in 0..64 {
            branches.push(tokio::select! { () = async {} => '0', () = async {} => '1' });
        }
        let mut bytes = [0; 8];
        getrandom::getrandom(&mut bytes).unwrap();
        report(&io, format!("{order} {} {} {branches}", rand::random::<u64>(), u64::from_le_bytes(bytes)))
    })
}

#[test]
fn each_source_of_chance_repeats_with_the_seed_and_differs_between_seeds() {
    let [first, other, again] = [1, 2, 1].map(draws);
    assert_eq!(first, again);
    assert!(first.split(' ').zip(other.split(' ')).all(|(one, other)| one != other), "{first}\n{other}");
}

#[test]
fn a_run_is_the_same_in_another_process_and_after_other_runs() {
    const CHILD: &str = "HARNESS_TOKIO_CHILD";
    if env::var_os(CHILD).is_some() {
        return println!("{} {}", draws(7), digest(7));
    }
    digest(8);
    let name = "replicas::a_run_is_the_same_in_another_process_and_after_other_runs";
    let child = Command::new(env::current_exe().unwrap()).args([name, "--nocapture"]).env(CHILD, "1").output().unwrap();
    let printed = String::from_utf8(child.stdout).unwrap();
    assert!(printed.contains(&format!("{} {}", draws(7), digest(7))), "{printed}");
}
