//! The command line.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::explain::Explain;
use crate::commands::{declare, execute, review, skill};
use crate::config::Config;
use crate::error::{Concerning, Result, Status};
use crate::process::interrupt;
use crate::worktree::Cache;
use crate::{engine, language, terminal};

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
    /// Say why a mutant has its verdict, and what would catch a survivor
    #[command(after_help = "Examples:\n  mutate explain figure8\n  mutate explain figure8 --json")]
    Explain(Explain),
    #[command(flatten)]
    Declare(declare::Command),
    #[command(flatten)]
    Review(review::Command),
    /// Print the manual page
    #[command(after_help = "Examples:\n  mutate man | man -l -\n  mutate man --out ~/.local/share/man/man1")]
    Man {
        /// Write a page for each command into this folder
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

/// The whole command line. `Init` is public and can gain no field, so its flag is added here.
fn command_line() -> clap::Command {
    Cli::command().mut_subcommand("init", |init| init.arg(skill::flag()))
}

fn man(folder: Option<&Path>) -> Result<Status> {
    if let Some(folder) = folder {
        fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(command_line(), folder))
            .cannot("write", folder)?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command_line()).render(&mut page).cannot("write", Path::new("standard output"))?;
        terminal::print(String::from_utf8_lossy(&page))?;
    }
    Ok(Status::Fine)
}

impl Cli {
    fn execute(self) -> Result<Status> {
        let config = self.config.as_deref();
        match self.command {
            Command::Execute(command) => command.execute(config),
            Command::Explain(command) => command.execute(config),
            Command::Declare(command) => command.execute(config),
            Command::Review(command) => command.execute(config),
            Command::Man { out } => man(out.as_deref()),
        }
    }
}

// This stands here because `completions` needs the whole command line.
impl execute::Command {
    /// Runs the command on the project that `config` names, or on the nearest one.
    pub fn execute(self, config: Option<&Path>) -> Result<Status> {
        match self {
            Self::Run(run) => return run.execute(&Config::load(config)?),
            Self::Replay { name, seed, args } => {
                let config = Config::load(config)?;
                return engine::replay(&config, config.mutant(&name)?, seed, &args);
            }
            Self::Init => language::init(config)?,
            Self::Clean => {
                let cache = Cache::of(&Config::load(config)?)?;
                let removed: String =
                    cache.remove()?.iter().map(|folder| format!("Removed {}\n", folder.display())).collect();
                terminal::print(if removed.is_empty() { "Nothing to remove" } else { &removed })?;
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command_line(), "mutate", &mut script);
                terminal::print(String::from_utf8_lossy(&script))?;
            }
        }
        Ok(Status::Fine)
    }
}

/// Runs the command that the process's arguments name. Builds start this same program again, in place of their tools.
pub fn main() -> ExitCode {
    let command = || {
        interrupt::install();
        let matches = command_line().get_matches();
        let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if skill::is_wanted(&matches) { skill::install(cli.config.as_deref()) } else { cli.execute() }
    };
    match language::stand_in().and_then(|()| command()) {
        Ok(Status::Fine) => ExitCode::SUCCESS,
        Ok(Status::Finding) => ExitCode::FAILURE,
        Err(error) => {
            terminal::note(&error);
            ExitCode::from(error.exit_code())
        }
    }
}
