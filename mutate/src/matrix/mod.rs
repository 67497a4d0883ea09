//! What a run found: a verdict for each mutant, and the evidence behind it.
//!
//! A [`Matrix`] is committed, so it holds nothing that depends on the machine, the time or a line number. What does
//! lives in [`Evidence`], and a [`Fingerprint`] says what both were made from.

mod evidence;
mod fingerprint;
mod merge;
mod rate;
mod results;
mod row;
mod shard;
mod store;
mod supplement;
mod table;
mod unmutated;

pub use crate::files::write_atomically;
pub use evidence::{Evidence, Position, Site};
pub use fingerprint::{Fingerprint, Seeds};
pub use rate::{Rate, TOLERATED_MISS};
pub use results::Results;
pub use row::{Cause, Row, Verdict};
pub(crate) use row::{PANIC, is_part_of};
pub use shard::Shard;
pub use store::{EVIDENCE_FILE, FINGERPRINT_FILE, MARKDOWN_FILE, MATRIX_FILE};
pub(crate) use supplement::{Confidence, Crash, Failures, Supplement, add_counts};
pub(crate) use table::ASSERTION;
pub use table::{Baseline, Matrix, Property, VERSION};
pub(crate) use unmutated::Unmutated;
