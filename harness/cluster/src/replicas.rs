//! What the nodes say of themselves in answer to `status`, and the checks of that.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use harness::{Micros, NodeId, NodeSet};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::journal::Journal;
use crate::properties::{APPLIED_INDEX_MONOTONIC, ELECTION_SAFETY, REPLICA_CONVERGENCE};

/// What systems call the node in charge.
const LEADING_ROLES: [&str; 3] = ["leader", "primary", "master"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Status {
    pub role: Option<String>,
    pub term: Option<u64>,
    pub applied: Option<u64>,
    pub hash: Option<Json>,
}

impl Status {
    fn leads(&self) -> bool {
        self.role.as_ref().is_some_and(|role| LEADING_ROLES.contains(&role.to_lowercase().as_str()))
    }
}

/// As a state in the trace, which begins with the role.
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.leads() { "leader" } else { self.role.as_deref().unwrap_or("up") })?;
        self.term.iter().try_for_each(|term| write!(f, " t{term}"))?;
        self.applied.iter().try_for_each(|applied| write!(f, " applied={applied}"))
    }
}

pub struct Sample {
    pub status: Status,
    pub asked_at: Micros,
}

/// Why the replicas are not at rest.
#[derive(Debug, PartialEq, Eq)]
pub enum Unrest {
    Silent(NodeSet),
    /// The lowest and the highest applied index, each with a node that has it.
    Lagging([(u64, NodeId); 2]),
    Diverged(NodeId, NodeId),
}

#[derive(Default)]
pub struct Replicas {
    /// For each node, the latest answer of its present process.
    latest: BTreeMap<NodeId, Sample>,
    /// When each node last started or stopped.
    restarts: BTreeMap<NodeId, Micros>,
    leaders: HashMap<u64, NodeId>,
    /// The first hash that was seen at each applied index.
    hashes: HashMap<u64, (NodeId, Json)>,
    /// The nodes that have ever answered.
    pub heard: NodeSet,
    /// The highest applied index so far, and when it was first seen.
    pub furthest: Option<(u64, Micros)>,
}

impl Replicas {
    /// Notes that the process of `node` has ended, or that a new one is about to start.
    pub fn restart(&mut self, node: NodeId, now: Micros) {
        self.latest.remove(&node);
        self.restarts.insert(node, now);
    }

    /// Checks an answer, and tells whether it shows a new leader.
    pub fn observe(&mut self, node: NodeId, sample: Sample, journal: &Journal) -> bool {
        let status = &sample.status;
        self.heard = self.heard.union(NodeSet::of(node));
        self.check_election(node, status, journal);
        self.check_hash(node, status, journal);
        if let Some(applied) = status.applied.filter(|&applied| Some(applied) > self.furthest.map(|(index, _)| index)) {
            self.furthest = Some((applied, sample.asked_at));
        }
        // Across a restart, there is no telling which of the two processes has answered.
        if self.restarts.get(&node).is_some_and(|&restart| restart >= sample.asked_at) {
            return false;
        }
        let before = self.latest.remove(&node).map(|sample| sample.status).unwrap_or_default();
        if let Some((old, new)) = before.applied.zip(status.applied).filter(|(old, new)| new < old) {
            journal.violate(APPLIED_INDEX_MONOTONIC, format!("{node}'s applied index went from {old} back to {new}"));
        }
        if (&before.role, before.term) != (&status.role, status.term) {
            journal.change(node, "reports its status", &status.to_string());
        }
        let has_new_term = before.term.zip(status.term).is_some_and(|(old, new)| old != new);
        let is_elected = status.leads() && (!before.leads() || has_new_term);
        self.latest.insert(node, sample);
        is_elected
    }

    fn check_election(&mut self, node: NodeId, status: &Status, journal: &Journal) {
        let Some(term) = status.term.filter(|_| status.leads()) else { return };
        let first = *self.leaders.entry(term).or_insert(node);
        if first != node {
            journal.violate(ELECTION_SAFETY, format!("{first} and {node} both lead term {term}"));
        }
    }

    fn check_hash(&mut self, node: NodeId, status: &Status, journal: &Journal) {
        let (Some(index), Some(hash)) = (status.applied, &status.hash) else { return };
        let (first, known) = self.hashes.entry(index).or_insert_with(|| (node, hash.clone()));
        if known != hash {
            journal.violate(
                REPLICA_CONVERGENCE,
                format!("at index {index} {node} has the hash {hash}, and {first} had {known}"),
            );
        }
    }

    /// Of those that say so, the one with the latest term.
    pub fn leader(&self) -> Option<NodeId> {
        let leaders = self.latest.iter().filter(|(_, sample)| sample.status.leads());
        leaders.max_by_key(|(_, sample)| (sample.status.term, sample.asked_at)).map(|(node, _)| *node)
    }

    /// It goes by what `nodes` were asked after `time`.
    pub fn unrest(&self, nodes: NodeSet, time: Micros) -> Option<Unrest> {
        let fresh = self.latest.iter().filter(|(node, sample)| nodes.contains(**node) && sample.asked_at > time);
        let silent = nodes.without(fresh.clone().map(|(node, _)| *node).collect());
        if !silent.is_empty() {
            return Some(Unrest::Silent(silent));
        }
        let indexes = fresh.clone().filter_map(|(node, sample)| Some((sample.status.applied?, *node)));
        if let Some((lowest, highest)) = indexes.clone().min().zip(indexes.max()).filter(|(low, high)| low.0 < high.0) {
            return Some(Unrest::Lagging([lowest, highest]));
        }
        let mut hashes = fresh.filter_map(|(node, sample)| Some((*node, sample.status.hash.as_ref()?)));
        let (first, hash) = hashes.next()?;
        hashes.find(|(_, other)| *other != hash).map(|(other, _)| Unrest::Diverged(first, other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is the number of a node and its answer. A `restart` comes just after the next line is asked.
    fn watch(lines: &[(u8, &str)]) -> (Replicas, Vec<String>) {
        let (mut replicas, journal) = (Replicas::default(), Journal::new(&[]));
        for (asked_at, &(node, line)) in (1..).zip(lines) {
            if line == "restart" {
                replicas.restart(NodeId(node), asked_at + 1);
            } else {
                let status = toml::from_str(&line.replace(' ', "\n")).unwrap();
                replicas.observe(NodeId(node), Sample { status, asked_at }, &journal);
            }
        }
        (replicas, journal.take().failures.into_iter().map(|failure| failure.property).collect())
    }

    #[test]
    fn two_leaders_are_wrong_only_in_one_term_and_the_later_term_is_in_charge() {
        let (replicas, broken) = watch(&[(1, "role='Leader' term=3"), (0, "role='leader' term=2")]);
        assert_eq!((replicas.leader(), broken), (Some(NodeId(1)), vec![]));
        assert_eq!(watch(&[(1, "role='leader' term=3"), (0, "role='leader' term=3")]).1, ["election-safety"]);
    }

    #[test]
    fn a_leader_is_elected_once_even_if_it_tells_its_term_only_later() {
        let (mut replicas, journal) = (Replicas::default(), Journal::new(&[]));
        let elections = [None, Some(2), Some(2), Some(4)].map(|term| {
            let status = Status { role: Some("leader".into()), term, ..Status::default() };
            replicas.observe(NodeId(0), Sample { status, asked_at: 1 }, &journal)
        });
        assert_eq!(elections, [true, false, false, true]);
    }

    #[test]
    fn an_applied_index_may_go_back_only_across_a_restart() {
        assert_eq!(watch(&[(0, "applied=5"), (0, "applied=4")]).1, ["applied-index-monotonic"]);
        // The second answer was asked of the old process.
        assert!(watch(&[(0, "applied=5"), (0, "restart"), (0, "applied=6"), (0, "applied=1")]).1.is_empty());
    }

    #[test]
    fn hashes_are_compared_at_equal_indexes() {
        assert!(watch(&[(0, "applied=5 hash=1"), (1, "applied=6 hash=2")]).1.is_empty());
        assert_eq!(watch(&[(0, "applied=5 hash=1"), (1, "applied=5 hash=2")]).1, ["replica-convergence"]);
    }

    #[test]
    fn replicas_are_at_rest_once_all_give_the_same_fresh_answer() {
        let unrest = |one, other, time| watch(&[(0, one), (1, other)]).0.unrest(NodeSet::first(2), time);
        let [first, second] = [NodeId(0), NodeId(1)];
        assert_eq!(unrest("applied=5 hash=1", "applied=5 hash=1", 0), None);
        assert_eq!(unrest("applied=5", "applied=5", 1), Some(Unrest::Silent(NodeSet::of(first))));
        assert_eq!(unrest("applied=5", "applied=4", 0), Some(Unrest::Lagging([(4, second), (5, first)])));
        assert_eq!(unrest("hash=1", "hash=2", 0), Some(Unrest::Diverged(first, second)));
    }
}
