//! One update of a run.

use std::fmt;

use super::system::{Update, Value};
use crate::kernel::NodeId;

/// An update's place among those of its run. A put has it as its value.
pub(super) type UpdateId = Value;

#[derive(Debug)]
pub(super) struct Record {
    pub id: UpdateId,
    pub node: NodeId,
    pub update: Update,
    /// The latest updates of the same key that its node knew of. It takes their place, and that of all they replaced.
    pub replaces: Vec<UpdateId>,
    /// Whether it was acknowledged, and no crash has released the system from that.
    pub is_owed: bool,
}

impl Record {
    pub fn is_deletion(&self) -> bool {
        matches!(self.update, Update::Delete(_))
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` at {}", self.update, self.node)
    }
}
