//! The reports, the gate and shards, through the command line.

mod exports;
mod fixture;
mod gate;
mod github;
mod harnesses;
mod luck;
mod moves;
mod reports;
mod settings;
mod shards;
#[path = "../support/mod.rs"]
mod support;
