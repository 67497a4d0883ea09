//! The subcommands.

pub mod declare;
pub mod execute;
pub mod review;
