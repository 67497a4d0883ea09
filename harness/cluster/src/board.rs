//! What the clients and the trial tell each other.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use harness::{Micros, NodeId, NodeSet};

use crate::config::CallKind;
use crate::error::Error;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// The clients read, until that succeeds.
    #[default]
    Start,
    Faults,
    /// They make one write, and read every key at every node.
    End,
    /// They finish their calls and begin no others. Only `status` is still asked.
    Rest,
    Over,
}

#[derive(Default)]
pub struct Board {
    pub stage: Stage,
    pub error: Option<Error>,
    /// Whether the clients call without a break.
    pub is_rushing: bool,
    /// The nodes that must outlive a fault of another, and take a write.
    pub in_checkup: NodeSet,
    /// For each node in a checkup, the earliest time for its next write.
    pub turns: BTreeMap<NodeId, Instant>,
    /// Whether the healed cluster has yet to take a write.
    pub owes_write: bool,
    /// How many clients have not come to rest, with the user's workload.
    pub callers: usize,
    /// The nodes at which a call has succeeded.
    pub answering: NodeSet,
    /// The kinds of call that have succeeded.
    pub working: BTreeSet<CallKind>,
    /// For each node, when the latest write that succeeded there was begun.
    pub last_writes: BTreeMap<NodeId, Micros>,
    /// For each node, the last thing that went wrong with a call.
    pub troubles: BTreeMap<NodeId, String>,
}

impl Board {
    /// Whether one of `nodes` has taken a write that was begun after `time`.
    pub fn has_written(&self, nodes: NodeSet, time: Micros) -> bool {
        self.last_writes.iter().any(|(&node, &begun)| nodes.contains(node) && begun > time)
    }
}
