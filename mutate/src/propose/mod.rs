//! Proposes declarations: from an edit, from a past fix, or from the code itself.
//!
//! `difference` finds where two versions of a body differ and the syntax where a mistake could be made. Either way
//! `draft` words the change as a `find` and a `replace`, which the matcher itself then has to confirm. `history`
//! carries a change from an earlier commit to today's code, for `revert` and for `repair`.

mod declarations;
mod difference;
mod draft;
mod history;
mod infer;
mod proposal;
mod repair;
mod revert;
mod suggestion;
#[cfg(test)]
mod tests;
mod uncommitted;

pub(crate) use draft::pin;
pub(crate) use proposal::Proposal;
pub(crate) use repair::repair;
pub(crate) use revert::revert;
pub(crate) use suggestion::{Focus, Suggestion, suggestion, suggestions};
pub(crate) use uncommitted::uncommitted;
