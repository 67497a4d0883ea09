//! Rust, and its tools.

mod cargo;
mod config;
mod diagnostics;
mod doctests;
mod init;
mod language;
mod libtest;
mod metadata;
mod packaging;
mod panics;
mod programs;
mod recording;
mod shim;
mod steps;
pub(crate) mod syntax;
mod test_list;
mod toolchain;
mod weave;

pub(super) use packaging::Rust;
pub(super) use shim::stand_in;
