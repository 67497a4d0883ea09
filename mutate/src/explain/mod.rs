//! Why a mutant has its verdict, and what to do about it.
//!
//! `gather` has the engine try the mutant again. For a survivor, `probes` reads what the baseline saw at its sites, and
//! `contrast` compares its runs with the baseline's. `advice` says what follows, and `text` words the evidence.

mod advice;
mod contrast;
mod excerpt;
mod explanation;
mod gather;
mod probes;
mod survivor;
mod text;

pub(crate) use advice::{Advice, NextStep, is_blatant};
pub(crate) use gather::explain;
