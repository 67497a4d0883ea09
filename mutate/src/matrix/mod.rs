//! What a run found: a verdict for each mutant, and the evidence behind it.
//!
//! A [`Matrix`] is committed, so it holds nothing that depends on the machine, the time or a line number. What does
//! lives in [`Evidence`], and a [`Fingerprint`] says what both were made from.

mod evidence;
mod fingerprint;
mod layers;
mod luck;
mod merge;
mod news;
mod rate;
mod results;
mod row;
mod shard;
mod store;
mod table;

pub(crate) use evidence::{Crash, Evidence, Position, Site};
pub(crate) use fingerprint::{Fingerprint, Seeds};
pub(crate) use luck::Luck;
pub(crate) use news::{Comparer, Depth, News};
pub(crate) use rate::{Rate, TOLERATED_MISS};
pub(crate) use results::{Results, Unmutated};
pub(crate) use row::{Cause, Confidence, PANIC, Row, Verdict, is_part_of};
pub(crate) use shard::Shard;
pub(crate) use store::{EVIDENCE_FILE, FINGERPRINT_FILE, MARKDOWN_FILE, MATRIX_FILE};
pub(crate) use table::{ASSERTION, Baseline, Matrix, Property, add_counts};
