//! The command line, and a module for each subcommand. They parse arguments and print.

mod add;
mod budgets;
mod check;
mod cli;
mod explain;
mod gate;
mod init;
mod list;
mod merge;
mod report;
mod run;
mod show;
mod suggest;
mod suggestions;
mod verdict_line;

pub use cli::main;
