//! Every rule of a verdict. Nothing here starts a process or reads a clock.
//!
//! The reference is what a person would do: apply the mutant's diff, build, and run the tests. Weaving, selection and
//! short limits may find a verdict sooner, and never decide one.
//!
//! | to say | all of this was seen |
//! |---|---|
//! | `killed`, `crashed` | A process failed. It then passed with the mutant off, and then failed again with it on |
//! | `survived` | Each program that the mutant could change ran whole, on every seed of the budget |
//! | `invalid` | It did not build, where the control did; or nothing ever read its text |
//!
//! [`Evidence::next`] looks at all that has been seen of one mutant, and says what to do next. It builds on these:
//!
//! | file | question |
//! |---|---|
//! | `selection` | Which processes try the mutant on a seed, and in what order? |
//! | `baseline` | What did the unmutated code do, and how long may a process therefore take? |
//! | `confirm` | Is the mutant to blame for the failure of one process? |
//! | `origin` | Did a check object, or did the mutable code panic first? |
//! | `trial` | What do the processes of one seed amount to? |
//! | `sets` | If the harness does not repeat, which controls belong to a trial? |
//! | `comparison` | Does the mutant then fail more often than the control, and which seeds deserve a revisit? |
//! | `tally` | What do the seeds amount to, and are they enough? |

mod baseline;
mod comparison;
mod confirm;
mod evidence;
mod origin;
mod rules;
mod run;
mod sampling;
mod seeds;
mod selection;
mod sets;
mod tally;
#[cfg(test)]
mod tests;
mod trial;

pub(crate) use baseline::{Baseline, Program, Test, Usual};
pub(crate) use evidence::{Build, Evidence, Step};
pub(crate) use rules::{Facts, MOST_CRASHES, Rules, Stop};
pub(crate) use run::{Failure, Fault, Panic, Probe, Role, Run, Shape, Want};
pub(crate) use sampling::Sampling;
pub(crate) use seeds::SeedList;
pub(crate) use tally::{Reach, Tally};
pub(crate) use trial::{Halt, Witness};
