//! The command line.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use super::{add, check, explain, gate, init, list, merge, report, run, show, suggest};
use crate::config::Config;
use crate::error::{Concerning, Result, Status};
use crate::process::{interrupt, sandbox};
use crate::worktree::Cache;
use crate::{engine, language, terminal};

/// Mutation testing for distributed systems: plant declared defects and see which ones your tests catch.
#[derive(Debug, Parser)]
#[command(name = "mutate", version, after_help = AFTER_HELP)]
struct Cli {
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
    /// Try the mutants against the harness, and write the matrix
    #[command(after_help = run::EXAMPLES)]
    Run(Box<run::Args>),
    /// Build one mutant alone, and show a failing seed on the terminal
    #[command(
        after_help = "Examples:\n  mutate replay figure8\n  mutate replay figure8 --seed 12 -- --shrink --html run.html"
    )]
    Replay {
        /// The mutant
        name: String,
        /// The seed [default: the first that fails]
        #[arg(long, value_name = "N")]
        seed: Option<u64>,
        /// The harness [default: the one that gave the mutant its verdict]
        #[arg(long, value_name = "NAME")]
        harness: Option<String>,
        /// Further arguments for the harness
        #[arg(last = true)]
        args: Vec<String>,
    },
    /// Write a mutants.toml for the project in this folder
    #[command(after_help = "Examples:\n  mutate init && mutate run\n  mutate init --skill")]
    Init(init::Args),
    /// Remove this project's worktree, builds, logs and remembered trials
    #[command(after_help = "Example:\n  mutate clean")]
    Clean,
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Example:\n  mutate completions bash > ~/.local/share/bash-completion/completions/mutate")]
    Completions {
        /// The shell to complete in
        shell: Shell,
    },
    /// Say why a mutant has its verdict, and what would catch a survivor
    #[command(after_help = "Examples:\n  mutate explain figure8\n  mutate explain figure8 --json")]
    Explain(explain::Args),
    /// Try a new mutant and declare it in mutants.toml
    #[command(after_help = add::EXAMPLES)]
    #[command(mut_arg("kills", |arg| arg.help("Stop at this many kills [default: 20, or the config's if more]")))]
    Add(Box<add::Args>),
    /// Find mistakes that the code could have, try them all, and rank them
    #[command(after_help = "Examples:\n  mutate suggest --in src/raft\n  mutate suggest --in-diff origin/main --json")]
    #[command(mut_arg("budget", |arg| arg.help("Seeds per candidate [default: the config's, up to 100; 50 for exit-status]")))]
    #[command(mut_arg("kills", |arg| arg.help("Stop a candidate at this many kills [default: 5]")))]
    Suggest(suggest::Args),
    /// Check that every mutant still applies and, with `--build`, compiles
    #[command(after_help = "Examples:\n  mutate check\n  mutate check --fix --build")]
    Check(check::Args),
    /// List the declared mutants
    #[command(after_help = "Examples:\n  mutate list\n  mutate list --tag election --json")]
    List(list::Args),
    /// Show a mutant and its diff
    #[command(after_help = "Examples:\n  mutate show figure8\n  mutate show figure8 | git apply")]
    Show(show::Args),
    /// Decide whether a change may merge, by comparing its verdicts with those at its base
    #[command(after_help = gate::EXAMPLES)]
    Gate(gate::Args),
    /// Join the results of `run --shard` into the reports of a whole run
    #[command(after_help = merge::EXAMPLES)]
    Merge(merge::Args),
    /// Export the last results as a web page or for another tool
    #[command(after_help = report::EXAMPLES)]
    Report(report::Args),
    /// Print the manual page
    #[command(after_help = "Examples:\n  mutate man | man -l -\n  mutate man --out ~/.local/share/man/man1")]
    Man {
        /// Write a page for each command into this folder
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

fn man(folder: Option<&Path>) -> Result<Status> {
    if let Some(folder) = folder {
        fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))
            .cannot("write", folder)?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command()).render(&mut page).cannot("write", Path::new("standard output"))?;
        terminal::print(String::from_utf8_lossy(&page))?;
    }
    Ok(Status::Fine)
}

fn completions(shell: Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "mutate", &mut script);
    terminal::print(String::from_utf8_lossy(&script))?;
    Ok(Status::Fine)
}

fn clean(config: &Config) -> Result<Status> {
    let mut removed = String::new();
    for layer in config.layers(&[])? {
        removed.extend(Cache::of(&layer)?.remove()?.iter().map(|folder| format!("Removed {}\n", folder.display())));
    }
    terminal::print(if removed.is_empty() { "Nothing to remove" } else { &removed })?;
    Ok(Status::Fine)
}

impl Cli {
    fn execute(self) -> Result<Status> {
        let file = self.config.as_deref();
        let config = || Config::load(file);
        match self.command {
            Command::Run(args) => args.execute(&config()?),
            Command::Replay { name, seed, harness, args } => {
                let config = config()?;
                let mutant = config.mutant(&name)?;
                let known = || engine::known_row(&config, mutant).map(|row| row.harness);
                let harness = harness.or_else(|| {
                    known().filter(|name| config.harnesses.iter().any(|it| it.name == *name && !name.is_empty()))
                });
                engine::replay(&config.layers(harness.as_slice())?[0], mutant, seed, &args)
            }
            Command::Init(args) => args.execute(file),
            Command::Clean => clean(&config()?),
            Command::Completions { shell } => completions(shell),
            Command::Explain(args) => args.execute(file),
            Command::Add(args) => args.execute(config()),
            Command::Suggest(args) => args.execute(&config()?),
            Command::Check(args) => args.execute(&config()?),
            Command::List(args) => args.execute(&config()?),
            Command::Show(args) => args.execute(&config()?),
            Command::Gate(args) => args.execute(file),
            Command::Merge(args) => args.execute(file),
            Command::Report(args) => args.execute(file),
            Command::Man { out } => man(out.as_deref()),
        }
    }
}

/// Runs the command that the process's arguments name. Builds start this same program again, in place of their tools.
pub fn main() -> ExitCode {
    let command = || {
        interrupt::install();
        Cli::parse().execute()
    };
    match sandbox::stand_in().and_then(|()| language::stand_in()).and_then(|()| command()) {
        Ok(Status::Fine) => ExitCode::SUCCESS,
        Ok(Status::Finding) => ExitCode::FAILURE,
        Err(error) => {
            terminal::note(&error);
            ExitCode::from(error.exit_code())
        }
    }
}
