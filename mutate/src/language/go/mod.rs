//! Go, and its tools.

mod command;
mod init;
mod language;
mod modules;
mod packaging;
mod recorder;
pub(crate) mod syntax;
mod test_output;
mod test_runner;
mod toolchain;
mod weave;

pub(super) use init::has_modules;
pub(super) use packaging::Go;
pub(super) use recorder::stand_in;
