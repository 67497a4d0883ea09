//! Follows code through git's history, one commit at a time.
//!
//! A single commit changes little, so what became of each item, name and node can be told. Code that a commit did not
//! add is never taken for code that moved.

mod comparison;
mod forest;
mod intact;
mod matching;
mod pairing;
mod place;
mod renames;
mod rewrite;
mod timeline;
mod translation;

pub(super) use place::Place;
pub(super) use rewrite::{Loss, MutatedFile, Rewrite, Strictness, carry, mutated_files};
pub(super) use timeline::Timeline;
pub(super) use translation::renamed;
