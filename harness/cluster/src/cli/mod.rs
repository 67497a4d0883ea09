//! The command line.

mod archive;
mod campaign;
mod launch;
mod output;
mod pool;
mod replay;
mod shrink;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::config::Config;
use crate::disk::writeback;
use crate::error::Result;
use crate::group;
use crate::trial::Request;

/// Starts unmodified programs as a cluster, injects faults while clients call it, and checks what they were told.
#[derive(Parser)]
#[command(name = "harness-cluster", version)]
#[command(after_help = "Exit codes: 0 every trial passed, 1 one did not, 2 the trials could not be run.")]
struct Cli {
    /// The cluster's commands and faults
    #[arg(long, global = true, value_name = "FILE", default_value = "cluster.toml")]
    cluster: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run many seeds, and sum up what they did
    #[command(after_help = "Example: harness-cluster campaign --seeds 20 --out failures")]
    Campaign(campaign::Campaign),
    /// Run one seed, and tell or draw what happened
    #[command(after_help = "Example: harness-cluster replay --seed 7 --html run.html")]
    Replay(replay::Replay),
    /// Serve mutate's `jsonl` protocol on standard input and output
    Worker(worker::Worker),
    #[command(name = launch::SANDBOX, hide = true)]
    Sandbox(Request),
    #[command(name = launch::TRIAL, hide = true)]
    Trial {
        #[command(flatten)]
        request: Request,
        #[arg(long)]
        scratch: PathBuf,
    },
    #[command(name = group::COMMAND, hide = true)]
    Group {
        #[arg(required = true)]
        words: Vec<String>,
    },
    #[command(name = writeback::COMMAND, hide = true)]
    Writeback,
}

impl Cli {
    fn execute(self) -> Result<u8> {
        let file = &self.cluster;
        // Each trial reads the file again, but a mistake in it should stop us before any starts.
        let check = || Config::load(file);
        let has_passed = match self.command {
            Command::Campaign(mut campaign) => check().and_then(|_| campaign.execute(file))?,
            Command::Replay(mut replay) => check().and_then(|_| replay.execute(file))?,
            Command::Worker(mut worker) => check().and_then(|config| worker.serve(file, &config)).map(|()| true)?,
            Command::Sandbox(request) => launch::in_sandbox(&request, file).map(|()| true)?,
            Command::Trial { request, scratch } => launch::carry_out(&request, file, &scratch).map(|()| true)?,
            Command::Writeback => writeback::carry_out().map(|()| true)?,
            Command::Group { words } => return group::lead(&words),
        };
        Ok(u8::from(!has_passed))
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let code = Cli::parse().execute().unwrap_or_else(|error| {
        eprintln!("error: {}", output::visible(&error.0));
        2
    });
    ExitCode::from(code)
}
