//! The kit for replicas that converge, on a map whose latest write wins, with and without a defect.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use harness::converge::{Contents, Key, Replicated, Update, Writers};
use harness::kernel::{
    Address, Breakage, Io, Journal, Node, NodeId, Outcome, Preset, Protocol, Run, Simulator, TIMEOUT,
};

const SOUND: u8 = 0;
const ACKNOWLEDGES_EARLY: u8 = 1;
const SAVES_NO_DELETIONS: u8 = 2;
const BREAKS_NO_TIES: u8 = 3;
const TAKES_ANY_STAMP: u8 = 4;
const KEEPS_THE_FIRST: u8 = 5;
const DELETES_FOR_GOOD: u8 = 6;

#[derive(Default, Serialize, Deserialize)]
struct LatestWins<const DEFECT: u8>;

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
struct Stamped {
    stamp: (u64, NodeId),
    update: Update,
}

impl Stamped {
    fn is_deletion(self) -> bool {
        matches!(self.update, Update::Delete(_))
    }
}

#[derive(Clone, Debug, Hash)]
struct Rumour(Vec<Stamped>);

impl fmt::Display for Rumour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} entries", self.0.len())
    }
}

struct Replica {
    journal: Journal,
    entries: BTreeMap<Key, Stamped>,
}

impl Replica {
    fn merge<const DEFECT: u8>(&mut self, new: Stamped) {
        let old = self.entries.entry(new.update.key()).or_insert(new);
        let wins = match DEFECT {
            BREAKS_NO_TIES => new.stamp.0 > old.stamp.0,
            TAKES_ANY_STAMP => true,
            KEEPS_THE_FIRST => new.stamp < old.stamp,
            DELETES_FOR_GOOD => (new.is_deletion(), new.stamp) > (old.is_deletion(), old.stamp),
            _ => new.stamp > old.stamp,
        };
        if wins {
            *old = new;
        }
    }
}

impl<const DEFECT: u8> Protocol for LatestWins<DEFECT> {
    type Message = Rumour;
    type File = ();
    type Node = Replica;

    const SIZES: RangeInclusive<u8> = 1..=3;

    fn boot(&self, io: &mut Io<Self>, files: &[((), &[u8])]) -> Result<Replica, String> {
        let (journal, records) = Journal::open(io, files);
        let mut replica = Replica { journal, entries: BTreeMap::new() };
        records.into_iter().for_each(|record| replica.merge::<DEFECT>(record));
        io.wake_at(io.now());
        Ok(replica)
    }

    fn tolerates(&self, _: Breakage) -> bool {
        true
    }
}

impl<const DEFECT: u8> Node<LatestWins<DEFECT>> for Replica {
    fn receive(&mut self, _: &mut Io<LatestWins<DEFECT>>, _: Address, rumour: Rumour) {
        rumour.0.into_iter().for_each(|entry| self.merge::<DEFECT>(entry));
    }

    /// Nothing is told before it is durable, since a node that lost it would use its stamp again.
    fn wake(&mut self, io: &mut Io<LatestWins<DEFECT>>) {
        if self.journal.is_durable() {
            for peer in io.settings().all_nodes().iter() {
                io.send(peer, Rumour(self.entries.values().copied().collect()));
            }
        }
        io.wake_at(io.now() + TIMEOUT);
    }

    fn synced(&mut self, _: &mut Io<LatestWins<DEFECT>>, _: u64) {
        self.journal.synced();
    }

    fn describe(&self) -> String {
        format!("replica entries={}", self.entries.len())
    }
}

impl<const DEFECT: u8> Replicated for LatestWins<DEFECT> {
    type Oracle = ();

    fn update(node: &mut Replica, io: &mut Io<Self>, update: Update) {
        let count = node.entries.get(&update.key()).map_or(0, |old| old.stamp.0);
        let entry = Stamped { stamp: (count + 1, io.id()), update };
        if DEFECT != SAVES_NO_DELETIONS || !entry.is_deletion() {
            node.journal.append(io, &entry);
        }
        node.merge::<DEFECT>(entry);
    }

    fn has_acknowledged(node: &Replica) -> bool {
        DEFECT == ACKNOWLEDGES_EARLY || node.journal.is_durable()
    }

    fn contents(node: &Replica) -> Option<Contents> {
        let pair = |entry: &Stamped| match entry.update {
            Update::Put(key, value) => Some((key, value)),
            Update::Delete(_) => None,
        };
        Some(node.entries.values().filter_map(pair).collect())
    }

    /// Without the claim, the defect is left for the checks at rest to find.
    fn is_monotonic(&self) -> bool {
        DEFECT != KEEPS_THE_FIRST
    }
}

fn runs<const DEFECT: u8>() -> impl Iterator<Item = Run> {
    let simulator = Simulator::new::<Writers<LatestWins<DEFECT>>>();
    (1..=100).map(move |seed| simulator.run(&simulator.plan(seed, Preset::Aimed)))
}

/// Whether some run breaks `property`, and says so with these `words`.
fn breaks<const DEFECT: u8>(property: &str, words: &str) -> bool {
    let mut violations = runs::<DEFECT>().flat_map(|run| run.violations);
    violations.any(|violation| violation.property == property && violation.detail.contains(words))
}

#[test]
fn a_sound_map_passes_and_takes_updates() {
    for run in runs::<SOUND>().take(20) {
        assert_eq!(run.outcome, Outcome::Pass, "{:?} {:?}", run.violations, run.detail);
        assert!(run.counts()["ops"] > 0);
    }
}

#[test]
fn an_update_that_is_acknowledged_before_its_sync_is_lost() {
    assert!(breaks::<ACKNOWLEDGES_EARLY>("no-lost-update", "goes back"));
}

#[test]
fn a_deletion_that_is_not_saved_is_undone() {
    assert!(breaks::<SAVES_NO_DELETIONS>("no-resurrection", "goes back"));
}

#[test]
fn replicas_that_break_no_ties_stay_apart() {
    assert!(breaks::<BREAKS_NO_TIES>("convergence", "shows"));
}

#[test]
fn a_replica_that_takes_stale_entries_goes_back() {
    assert!(breaks::<TAKES_ANY_STAMP>("no-lost-update", "goes back"));
}

#[test]
fn replicas_that_agree_on_the_first_update_of_a_key_have_lost_the_later_ones() {
    assert!(breaks::<KEEPS_THE_FIRST>("no-lost-update", "shows the older"));
    assert!(breaks::<KEEPS_THE_FIRST>("no-resurrection", "removed it"));
}

#[test]
fn replicas_that_agree_on_a_deletion_have_lost_the_puts_after_it() {
    assert!(breaks::<DELETES_FOR_GOOD>("no-lost-update", "shows no"));
}
