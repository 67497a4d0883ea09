//! Commands that work on results.

mod gate;
mod merge;
mod report;

use std::path::Path;

use crate::error::{Result, Status};

/// The commands that compare, join and export results.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Decide whether a change may merge, by comparing its verdicts with those at its base
    #[command(after_help = gate::EXAMPLE)]
    Gate(gate::Gate),
    /// Join the results of `run --shard` into the reports of a whole run
    #[command(after_help = merge::EXAMPLE)]
    Merge(merge::Merge),
    /// Export the last results as a web page or for another tool
    #[command(after_help = report::EXAMPLE)]
    Report(report::Report),
}

impl Command {
    /// Runs the command on the project of `config`, or the nearest one.
    pub fn execute(self, config: Option<&Path>) -> Result<Status> {
        match self {
            Self::Gate(gate) => gate.execute(config),
            Self::Merge(merge) => merge.execute(config),
            Self::Report(report) => report.execute(config),
        }
    }
}
