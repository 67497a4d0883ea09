//! Commands that build and run things, and those that set the tool up.

mod run;

use clap_complete::Shell;

/// The subcommands of this group.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Try the mutants against the harness, and write the matrix
    #[command(after_help = "Examples:
  mutate run --budget 2000
  mutate run figure8 stale_vote --full
  mutate run --shard 0/4 --out shard0
  mutate run --check=verdicts")]
    Run(Box<run::Run>),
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
        /// Further arguments for the harness
        #[arg(last = true)]
        args: Vec<String>,
    },
    /// Write a mutants.toml for the project in this folder
    #[command(after_help = "Examples:\n  mutate init && mutate run\n  mutate init --skill")]
    Init,
    /// Remove this project's worktree, builds, logs and remembered trials
    #[command(after_help = "Example:\n  mutate clean")]
    Clean,
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Example:\n  mutate completions bash > ~/.local/share/bash-completion/completions/mutate")]
    Completions {
        /// The shell to complete in
        shell: Shell,
    },
}
