//! Puts many mutants in one build.
//!
//! Each mutant gets a copy of each function that it changes, at the end of the file. The function itself keeps its
//! lines, gains the baseline's probes, and starts by handing its arguments to the copy of the mutant that is on. Since a
//! copy is a whole function, its scopes, labels, `defer`s and named results are those of the mutant built alone.

mod changed;
mod embedded;
mod function;
mod render;
mod site;
mod weaver;

pub(super) use weaver::GoWeaver;
