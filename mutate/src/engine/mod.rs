//! Takes mutants to their verdicts.
//!
//! ```text
//! plan -> build -> baseline -> run -> confirm -> verdict -> results
//! ```
//!
//! `pipeline` calls these stages in order, and is the place to start reading. `alone` does the same for the mutants
//! that need a build of their own. For a harness that does not repeat, `sampling` stands in for `run` and `confirm`.

mod alone;
mod baseline;
mod build;
mod confirm;
mod context;
mod controls;
mod entry;
mod experiment;
mod explain;
mod inclusion;
mod keys;
mod memory;
mod options;
mod parallel;
mod pipeline;
mod plan;
mod prepare;
mod progress;
mod project;
mod replay;
mod results;
mod run;
mod sampling;
mod selection;
mod traces;
mod unsound;
mod weaving;

pub(crate) use entry::run_with;
pub use entry::{fingerprint, run};
pub(crate) use explain::explain;
pub(crate) use options::Selection;
pub use options::{Candidate, Search};
pub(crate) use replay::replay;
pub use results::{keep_results, last_results, logs};
pub(crate) use results::{keep_results_with, last_results_with};
pub(crate) use traces::draw_traces;
