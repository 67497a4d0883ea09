//! Mutation testing for distributed systems: plant declared defects and see which ones your simulator catches.
//!
//! The stages are config -> patch -> plan -> build -> run -> confirm -> verdict -> matrix -> report, gate. The [`engine`]
//! has the middle ones, and docs/architecture.md maps them all.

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
