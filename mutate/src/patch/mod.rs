//! Turns a declaration into edited file text.
//!
//! An edit is a `pattern` to find and a `template` to put in its place, both over the plain trees of `syntax`. A diff
//! goes through `unified`. Either way, [`Sources::apply`] gives a [`Mutation`], or says why the mutant is [`Stale`].

#![allow(dead_code, reason = "`propose` is about to use the rest")]

pub(crate) mod edit;
pub(crate) mod files;
pub(crate) mod layout;
pub(crate) mod miss;
mod modules;
mod mutation;
mod nearest;
mod pattern;
mod sources;
pub(crate) mod syntax;
mod template;
#[cfg(test)]
mod tests;
mod unified;

pub use mutation::{FileChange, Mutation, SourcePath, Splice, Stale};
pub use sources::Sources;
