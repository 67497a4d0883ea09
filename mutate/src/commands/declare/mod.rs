//! Commands that work on the declarations.

mod add;
mod check;
mod list;
mod show;
mod suggest;
mod verdict_line;

use std::path::Path;

use crate::config::Config;
use crate::error::{Result, Status};

/// Commands that read or write `mutants.toml`.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Try a new mutant and declare it in mutants.toml
    #[command(after_help = ADD_EXAMPLES)]
    #[command(mut_arg("kills", |arg| arg.help("Stop at this many kills [default: 20, or the config's if more]")))]
    Add(Box<add::Args>),
    /// Find mistakes that the code could have, try them all, and rank them
    #[command(after_help = "Examples:\n  mutate suggest --in src/raft\n  mutate suggest --in-diff origin/main --json")]
    #[command(mut_arg("budget", |arg| arg.help("Seeds per candidate [default: the config's, up to 100; 50 for exit-status]")))]
    #[command(mut_arg("kills", |arg| arg.help("Stop a candidate at this many kills [default: 5]")))]
    Suggest(suggest::Args),
    /// Check that every mutant still applies, without building anything
    #[command(after_help = "Examples:\n  mutate check\n  mutate check --fix")]
    Check(check::Args),
    /// List the declared mutants
    #[command(after_help = "Examples:\n  mutate list\n  mutate list --tag election --json")]
    List(list::Args),
    /// Show a mutant and its diff
    #[command(after_help = "Examples:\n  mutate show figure8\n  mutate show figure8 | git apply")]
    Show(show::Args),
}

const ADD_EXAMPLES: &str = "\
Examples:
  mutate add stale_vote --why 'Votes for a shorter log.' --in on_vote --find '$_ >= self.log.last()' --replace true
  mutate add early_ack --why 'Acknowledges before the sync.' --from-diff
  mutate add lost_vote --why 'Forgets its vote on stepping down.' --revert 9d2a465
  mutate add --suggestion on_append_drop_call_3fa91c

With no arguments on a terminal, it asks.";

impl Command {
    /// Runs the command with the config at `config`, or the nearest one.
    pub fn execute(self, config: Option<&Path>) -> Result<Status> {
        let config = Config::load(config);
        match self {
            Self::Add(args) => args.execute(config),
            Self::Suggest(args) => args.execute(&config?),
            Self::Check(args) => args.execute(&config?),
            Self::List(args) => args.execute(&config?),
            Self::Show(args) => args.execute(&config?),
        }
    }
}
