//! Who takes part in a run.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A node, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u8);

/// A client, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClientId(pub u8);

/// One end of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    /// A node.
    Node(NodeId),
    /// A client.
    Client(ClientId),
}

impl NodeId {
    /// The most nodes in a run, spares included.
    pub const LIMIT: u8 = 8;

    /// Its place in a list that has an item for each.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl ClientId {
    /// The most clients in a run.
    pub const LIMIT: u8 = 8;

    /// Its place in a list that has an item for each.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl From<NodeId> for Address {
    fn from(node: NodeId) -> Self {
        Self::Node(node)
    }
}

impl From<ClientId> for Address {
    fn from(client: ClientId) -> Self {
        Self::Client(client)
    }
}

/// A set of nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NodeSet(u8);

impl NodeSet {
    /// The nodes with the `count` lowest ids.
    pub fn first(count: u8) -> Self {
        Self(((1u16 << count) - 1) as u8)
    }

    /// The set of one node.
    pub fn of(node: NodeId) -> Self {
        Self(1 << node.0)
    }

    /// Whether `node` is in the set.
    pub fn contains(self, node: NodeId) -> bool {
        self.0 >> node.0 & 1 == 1
    }

    /// The number of nodes.
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether there is no node.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The nodes, by rising id.
    pub fn iter(self) -> impl Iterator<Item = NodeId> + Clone {
        (0..NodeId::LIMIT).map(NodeId).filter(move |&node| self.contains(node))
    }

    /// The nodes in either set.
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The nodes in both sets.
    pub fn within(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The nodes that are not in `other`.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<NodeId> for NodeSet {
    fn from_iter<I: IntoIterator<Item = NodeId>>(nodes: I) -> Self {
        nodes.into_iter().map(Self::of).fold(Self::default(), Self::union)
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "n{}", self.0)
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "c{}", self.0)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Node(node) => node.fmt(f),
            Self::Client(client) => client.fmt(f),
        }
    }
}

impl fmt::Display for NodeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter().map(|node| node.to_string()).collect();
        if let [only] = &names[..] { f.write_str(only) } else { write!(f, "{{{}}}", names.join(" ")) }
    }
}
