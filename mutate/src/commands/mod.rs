//! The subcommands.

pub mod declare;
pub mod execute;
pub(crate) mod explain;
pub mod review;
pub(crate) mod skill;
mod suggestions;
