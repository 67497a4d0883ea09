//! The rules of a verdict. Nothing here starts a process or reads a file: observations go in, and a verdict comes out.
//!
//! A verdict must blame the mutant and nothing else, so each is the end of an experiment:
//!
//! | to say | all of this was seen |
//! |---|---|
//! | `killed`, `crashed` | A trial failed, and failed again in a new process with no other running. Any probe fired. The control, the unmutated code, then passed the same trial |
//! | `survived` | The mutated text was in what ran, and the whole budget ran |
//! | `invalid` | It did not build, and the control then did; or nothing ever read its text |
//!
//! `finding` judges the runs of one seed, a [`Tally`] adds up the findings, and [`verdict`] judges the tally.
//!
//! A harness that does not repeat has no replays. There a mutant is `killed` or `crashed` once its `comparison` shows
//! that it fails more often than the control.

mod comparison;
mod finding;
mod rules;
mod tally;
#[cfg(test)]
mod tests;
mod trial;

pub(crate) use finding::{Finding, finding, is_repeated};
pub(crate) use rules::verdict;
pub(crate) use tally::{Reach, Stop, Tally, Unmutated, Witness};
pub(crate) use trial::{Failure, Fault, Trial};
