//! Takes mutants to their verdicts. It decides nothing itself: `verdict` says what to run, and what follows from that.
//!
//! `search` is the place to start reading. For each harness it opens a `session`, which has `setup` make the shared
//! build and run the baseline, and then has `executor` carry out the steps that the evidence on each mutant calls for, in the order that `schedule` gives.

mod baseline;
mod build;
mod build_dir;
mod compiling;
mod copies;
mod executor;
mod inclusion;
mod keys;
mod memory;
mod options;
mod plan;
mod progress;
mod project;
mod replay;
mod results;
mod schedule;
mod search;
mod session;
mod setup;
mod signs;
mod task;
mod throttle;
mod traces;
mod unsound;
mod weaving;

pub(crate) use compiling::build_errors;
pub(crate) use keys::mismatch;
pub(crate) use memory::Memory;
pub(crate) use options::{Candidate, Effort, Search, Terms};
pub(crate) use project::Project;
pub(crate) use replay::replay;
pub(crate) use results::{keep_results, known_row, last_results, logs};
pub(crate) use search::{run, run_further};
pub(crate) use session::Session;
pub(crate) use setup::Setup;
pub(crate) use task::{Goal, Task};
pub(crate) use traces::draw_traces;
