//! Takes candidates through the worktree, the build and the trials.

mod search;

pub use search::{Candidate, Search};
