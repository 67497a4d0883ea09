//! The subcommands.

pub mod declare;
pub mod review;
