//! The commands that every simulator binary gets.

mod campaign;
mod commands;
mod determinism;
mod options;
mod output;
mod replay;
mod worker;

pub use self::commands::main;
