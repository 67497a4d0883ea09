//! The names of things: terms, log positions and nodes.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A period with at most one leader.
pub type Term = u64;

/// A place in the log. The first entry has index 1.
pub type Index = u64;

/// A duration, or a reading of the node's own monotonic clock, in microseconds.
pub type Micros = u64;

/// Identifies one log entry. The greater position is the more up to date (§5.4.1).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    /// The term of the leader that created the entry.
    pub term: Term,
    /// Where the entry stands.
    pub index: Index,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.index, self.term)
    }
}

/// Identifies a node. An id must never be reused for a node with another disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u8);

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "n{}", self.0)
    }
}

/// A set of nodes, with ids below [`NodeSet::CAPACITY`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NodeSet(u64);

impl NodeSet {
    /// How many ids there are.
    pub const CAPACITY: u8 = 64;

    /// The set with no node.
    pub const EMPTY: Self = Self(0);

    /// Adds `node`.
    ///
    /// # Panics
    /// If its id is not below [`Self::CAPACITY`].
    pub fn insert(&mut self, node: NodeId) {
        assert!(node.0 < Self::CAPACITY, "node ids must be below {}", Self::CAPACITY);
        self.0 |= 1 << node.0;
    }

    /// Whether `node` is in the set.
    pub fn contains(self, node: NodeId) -> bool {
        node.0 < Self::CAPACITY && self.0 >> node.0 & 1 == 1
    }

    /// The number of nodes.
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether there is no node.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The nodes in either set.
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The nodes in both sets.
    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The nodes, by rising id.
    pub fn iter(self) -> impl Iterator<Item = NodeId> {
        let mut left = self.0;
        std::iter::from_fn(move || {
            let lowest = left.trailing_zeros() as u8;
            left &= left.checked_sub(1)?;
            Some(NodeId(lowest))
        })
    }
}

impl FromIterator<NodeId> for NodeSet {
    fn from_iter<I: IntoIterator<Item = NodeId>>(nodes: I) -> Self {
        let mut set = Self::EMPTY;
        nodes.into_iter().for_each(|node| set.insert(node));
        set
    }
}

impl fmt::Display for NodeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter().map(|node| node.to_string()).collect();
        write!(f, "{{{}}}", names.join(" "))
    }
}
