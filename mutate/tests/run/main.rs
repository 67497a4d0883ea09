//! `mutate run` and the commands around it, on throwaway projects.

mod fixtures;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;
