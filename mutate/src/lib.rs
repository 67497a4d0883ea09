//! Mutation testing for distributed systems: plant declared defects and see which ones your simulator catches.
//!
//! Data flows one way: config -> patch -> worktree -> build -> trial -> matrix -> report, gate.

pub mod build;
pub mod cli;
pub mod commands;
pub mod config;
pub mod engine;
pub mod error;
pub mod gate;
pub mod git;
pub mod matrix;
pub mod patch;
pub mod propose;
pub mod report;
mod terminal;
