//! The command line.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::build::wrapper;
use crate::commands::{declare, execute, review};
use crate::error::{Result, Status};
use crate::process::interrupt;
use crate::terminal;

/// Mutation testing for distributed systems: plant declared defects and see which ones your tests catch.
#[derive(Debug, Parser)]
#[command(name = "mutate", version, after_help = AFTER_HELP)]
pub struct Cli {
    /// The config file [default: the nearest mutants.toml, from here upwards]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Example:
  mutate init
  mutate add stale_vote --why 'Votes for a shorter log.' --in on_vote --find 'up_to_date' --replace true
  mutate run --budget 2000

Exit codes: 0 fine, 1 a finding, 2 bad usage or config, 3 a broken baseline, 130 interrupted.";

#[derive(Debug, clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Execute(execute::Command),
    #[command(flatten)]
    Declare(declare::Command),
    #[command(flatten)]
    Review(review::Command),
}

impl Cli {
    fn execute(self) -> Result<Status> {
        let config = self.config.as_deref();
        match self.command {
            Command::Execute(command) => command.execute(config),
            Command::Declare(command) => command.execute(config),
            Command::Review(command) => command.execute(config),
        }
    }
}

/// Runs the command that the process's arguments name. Builds start this same program again, as a wrapper of rustc.
pub fn main() -> ExitCode {
    let command = || {
        interrupt::install();
        Cli::parse().execute()
    };
    match wrapper::take_over().and_then(|()| command()) {
        Ok(Status::Fine) => ExitCode::SUCCESS,
        Ok(Status::Finding) => ExitCode::FAILURE,
        Err(error) => {
            terminal::note(&error);
            ExitCode::from(error.exit_code())
        }
    }
}
