//! What a system of replicas implements.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::kernel::{Io, Oracle, Protocol};

/// A key of the map.
pub type Key = u16;

/// A value of the map. No two updates of a run put the same one.
pub type Value = u64;

/// What a replica shows its application.
pub type Contents = BTreeMap<Key, Value>;

/// A change that an application makes at its replica. It takes the place of what that replica shows for the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Update {
    /// Gives the key this value.
    Put(Key, Value),
    /// Removes the key, which the replica shows.
    Delete(Key),
}

impl Update {
    /// The key that it changes.
    pub fn key(self) -> Key {
        match self {
            Self::Put(key, _) | Self::Delete(key) => key,
        }
    }
}

impl fmt::Display for Update {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Put(key, value) => write!(f, "put k{key} = {value}"),
            Self::Delete(key) => write!(f, "delete k{key}"),
        }
    }
}

/// A protocol whose nodes each hold a copy of one map.
pub trait Replicated: Protocol {
    /// Checks more of the nodes' inner state: your own, or `()` for none.
    type Oracle: Oracle<Self>;

    /// Whether each key is only ever updated at one node. If not, updates of a key may be concurrent.
    const OWNS_KEYS: bool = false;
    /// Whether replicas come to hide the keys of an owner that stays down, as with a failure detector.
    const DETECTS_FAILURES: bool = false;
    /// Whether an acknowledged update outlives a crash of the node that took it. If not, it may then be lost, as long
    /// as all replicas agree on that.
    const DURABLE: bool = true;

    /// Begins an update at a node. The node gets no other until it has [acknowledged](Self::has_acknowledged) this one.
    fn update(node: &mut Self::Node, io: &mut Io<Self>, update: Update);

    /// Whether the node has finished its latest update. A node that first syncs it says no until then.
    fn has_acknowledged(_node: &Self::Node) -> bool {
        true
    }

    /// What the node shows, or `None` while it is still starting. This must not change the node.
    fn contents(node: &Self::Node) -> Option<Contents>;

    /// Whether, with these settings, a node that stays up never goes back to a value once it has seen that replaced. If
    /// not, only the state in which the replicas come to rest is checked for such values.
    fn is_monotonic(&self) -> bool {
        true
    }
}
