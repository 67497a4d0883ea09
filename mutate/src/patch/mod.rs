//! Turns a declaration into edited file text.
//!
//! An edit is a `pattern` to find and a `template` to put in its place, both over the plain trees of `syntax`. A diff
//! goes through `unified`. Either way, [`Sources::apply`] gives a [`Mutation`], or says why the mutant is [`Stale`].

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
pub(crate) mod tests;
mod unified;

pub use mutation::{FileChange, Mutation, SourcePath, Splice, Stale};
pub(crate) use mutation::{spliced, unified_diff};
pub use sources::Sources;
