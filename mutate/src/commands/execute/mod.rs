//! Commands that build and run things, and those that set the tool up.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::Cli;
use crate::error::{Result, Status};
use crate::terminal;

/// The subcommands of this group.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Example:\n  mutate completions bash > ~/.local/share/bash-completion/completions/mutate")]
    Completions {
        /// The shell to complete in
        shell: Shell,
    },
}

impl Command {
    /// Runs the command on the project that `config` names, or on the nearest one.
    pub fn execute(self, _config: Option<&Path>) -> Result<Status> {
        match self {
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "mutate", &mut script);
                terminal::print(String::from_utf8_lossy(&script))?;
                Ok(Status::Fine)
            }
        }
    }
}
