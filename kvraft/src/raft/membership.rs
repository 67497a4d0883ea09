//! Who belongs to the cluster, and what counts as a quorum (§6).

use std::cmp::Reverse;
use std::fmt;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Index, NodeId, NodeSet};

/// A configuration. While voters change it is joint: every decision needs a majority of the old and of the new.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Membership {
    /// The voters; in a joint configuration, the new ones.
    pub voters: NodeSet,
    /// The old voters of a joint configuration; otherwise empty.
    pub outgoing: NodeSet,
    /// Nodes that receive the log and have no say.
    pub learners: NodeSet,
}

impl Membership {
    pub(crate) fn of(voters: NodeSet) -> Self {
        Self { voters, outgoing: NodeSet::EMPTY, learners: NodeSet::EMPTY }
    }

    /// The first step towards these voters and learners.
    pub(super) fn towards(&self, voters: NodeSet, learners: NodeSet) -> Self {
        let outgoing = if voters == self.voters { NodeSet::EMPTY } else { self.voters };
        Self { voters, outgoing, learners }
    }

    /// The configuration that follows this joint one.
    pub(super) fn completed(&self) -> Self {
        Self { outgoing: NodeSet::EMPTY, ..*self }
    }

    /// Whether a change of voters is under way.
    pub fn is_joint(&self) -> bool {
        !self.outgoing.is_empty()
    }

    /// Whether `node` has a say.
    pub fn is_voter(&self, node: NodeId) -> bool {
        self.voters.contains(node) || self.outgoing.contains(node)
    }

    /// Every node that receives the log.
    pub fn members(&self) -> NodeSet {
        self.voters.union(self.outgoing).union(self.learners)
    }

    /// Whether `nodes` can decide for the cluster.
    pub(super) fn is_quorum(&self, nodes: NodeSet) -> bool {
        is_majority(self.voters, nodes) && (!self.is_joint() || is_majority(self.outgoing, nodes))
    }

    /// The highest index that a quorum has reached, if each node has reached what `held` says.
    pub(super) fn quorum_index(&self, held: impl Fn(NodeId) -> Index) -> Index {
        let index = majority_index(self.voters, &held);
        if self.is_joint() { index.min(majority_index(self.outgoing, &held)) } else { index }
    }
}

fn majority_index(voters: NodeSet, held: impl Fn(NodeId) -> Index) -> Index {
    let mut indexes: SmallVec<[Index; 8]> = voters.iter().map(held).collect();
    indexes.sort_unstable_by_key(|&index| Reverse(index));
    indexes.get(indexes.len() / 2).copied().unwrap_or(0)
}

fn is_majority(voters: NodeSet, nodes: NodeSet) -> bool {
    voters.intersection(nodes).len() > voters.len() / 2
}

impl fmt::Display for Membership {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_joint() {
            write!(f, "{}->", self.outgoing)?;
        }
        write!(f, "{}", self.voters)?;
        if !self.learners.is_empty() {
            write!(f, "+{}", self.learners)?;
        }
        Ok(())
    }
}
