//! The mistakes that `suggest` tries.

use std::ops::Range;

use super::node::Node;

/// A kind of mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Operator {
    DropClause,
    DropReturn,
    DropCall,
    DropUpdate,
    DropError,
    DropSync,
    DropUnlock,
    DropBranch,
    DropTimeout,
    SwapEffects,
    OneSide,
    OtherEnd,
    OffByOne,
}

impl Operator {
    /// As it appears in names and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::DropClause => "drop_clause",
            Self::DropReturn => "drop_return",
            Self::DropCall => "drop_call",
            Self::DropUpdate => "drop_update",
            Self::DropError => "drop_error",
            Self::DropSync => "drop_sync",
            Self::DropUnlock => "drop_unlock",
            Self::DropBranch => "drop_branch",
            Self::DropTimeout => "drop_timeout",
            Self::SwapEffects => "swap_effects",
            Self::OneSide => "one_side",
            Self::OtherEnd => "other_end",
            Self::OffByOne => "off_by_one",
        }
    }
}

/// One mistake that could be made at one place.
pub(crate) struct Mistake<'t> {
    pub operator: Operator,
    pub nodes: &'t [Node],
    /// The bytes of `nodes` that it gets wrong, such as one clause of a long condition.
    pub at: Range<usize>,
    pub new: String,
    pub why: String,
}
