//! Mutation testing for distributed systems: plant declared defects and see which ones your simulator catches.
//!
//! Data flows one way: config -> patch -> worktree -> build -> trial -> matrix -> report, gate.

pub mod build;
pub mod cli;
pub mod commands;
pub mod config;
mod diagnostic;
pub mod engine;
pub mod error;
mod explanation;
mod files;
mod format;
pub mod gate;
pub mod git;
mod hash;
mod language;
pub mod matrix;
mod mutation;
pub mod patch;
mod process;
pub mod propose;
pub mod report;
mod syntax;
mod terminal;
mod trial;
mod verdict;
mod worktree;
