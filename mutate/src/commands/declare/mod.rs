//! Commands that work on the declarations.

mod check;
mod list;
mod show;

use std::path::Path;

use crate::config::Config;
use crate::error::{Result, Status};

/// Commands that read or write `mutants.toml`.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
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

impl Command {
    /// Runs the command with the config at `config`, or the nearest one.
    pub fn execute(self, config: Option<&Path>) -> Result<Status> {
        let config = Config::load(config)?;
        match self {
            Self::Check(args) => args.execute(&config),
            Self::List(args) => args.execute(&config),
            Self::Show(args) => args.execute(&config),
        }
    }
}

/// `text` on one line, with nothing that a terminal would obey.
fn one_line(text: &str) -> String {
    let printable = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().map(printable).collect()
}

/// `1 mutant`, `2 mutants`.
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
