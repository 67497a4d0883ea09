//! What the checks are shown.

use crate::raft::log::Committed;
use crate::raft::node::Index;
use crate::raft::shadow::{Change, Shadow};

/// A step that changed a node.
pub(in crate::raft) struct Step<'a> {
    pub shadows: &'a [Shadow],
    /// The node's own, after the step.
    pub shadow: &'a Shadow,
    pub change: &'a Change,
    /// With what the node has committed in this step.
    pub committed: &'a Committed,
    /// How much was committed before it.
    pub known: Index,
}
