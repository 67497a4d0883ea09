//! Decides whether a change may merge, by comparing its verdicts with those at its base.
//!
//! `base` reads what the change started from, and `run` tries the mutants for as long as `doubt` says that luck
//! could explain a miss. `rules` judges each mutant and `settings` the config, and `comment` and `github` say so.

mod base;
mod comment;
mod committed;
mod doubt;
pub(crate) mod github;
mod judgement;
mod remark;
mod rules;
mod run;
mod settings;
mod suggested;
#[cfg(test)]
mod tests;

pub(crate) use base::Base;
pub(crate) use judgement::Judgement;
pub(crate) use run::run;
