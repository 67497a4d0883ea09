//! Weaves many mutants into one program.
//!
//! Each changed function picks one of several bodies by a switch. Nothing is added but on its first and last lines,
//! and each other body is a file of its own, padded so that its lines have the numbers that they would have had:
//!
//! ```text
//! fn half(n: u32) -> u32 { match active() { 0 => include!("probed.rs"), 7 => include!("7.rs"), _ => {
//!     n / 2
//! } } }
//! ```
//!
//! The baseline runs a copy too, with the probes of all the function's mutants. So whatever a test can notice of
//! copying, it notices in the baseline and in every control, and not only in a mutant.

mod changed;
mod condition;
mod constness;
mod context;
mod functions;
mod probe;
mod render;
mod weaver;

pub(super) use context::Context;
pub(super) use weaver::RustWeaver;
