//! Turns a declaration into edited file text.
//!
//! An edit is a `pattern` to find and a `template` to put in its place, both over the plain trees of `syntax`. A diff
//! goes through `unified`. Either way, [`Sources::apply`] gives a [`Mutation`], or says why the mutant is [`Stale`].

pub(crate) mod edit;
pub(crate) mod files;
pub(crate) mod miss;
mod modules;
mod nearest;
mod pattern;
mod sources;
mod template;
#[cfg(test)]
pub(crate) mod tests;

pub use crate::mutation::{FileChange, Mutation, SourcePath, Splice, Stale};
pub use sources::Sources;
