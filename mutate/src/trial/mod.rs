//! Runs the harness on one build, and reports what it saw.
//!
//! A [`Runner`] starts a process of some shape, apart from what other trials write. `exit_status`, `jsonl` and
//! `antithesis` read the protocols.

mod antithesis;
mod exit_status;
mod jsonl;
mod launcher;
mod origin;
mod request;
mod runner;
mod sharing;
mod worker;

pub(crate) use antithesis::{Assertions, OUTPUT_VARIABLE};
pub(crate) use jsonl::is_failure_line;
pub(crate) use launcher::Launcher;
pub(crate) use origin::Origins;
pub(crate) use request::{BASELINE_NAME, Observed, Request};
pub(crate) use runner::{DEFAULT_MEMORY, Runner, Tools};
