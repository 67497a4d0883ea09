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
mod hash;
pub mod matrix;
pub mod patch;
mod process;
pub mod propose;
pub mod report;
mod terminal;
mod trial;
mod worktree;
