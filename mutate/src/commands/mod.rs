//! The subcommands.

pub mod declare;
pub mod execute;
pub(crate) mod explain;
pub mod review;
mod suggestions;
