//! The commands that every simulator binary gets.

mod campaign;
mod replay;
mod worker;

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::plan::{PlanError, Technique};
use crate::{Plan, Preset, Simulator, System, history};

/// Runs the system under simulated faults. Every run is a pure function of its seed.
#[derive(Parser)]
#[command(after_help = "Exit codes: 0 all passed, 1 a run did not, 2 bad usage or input.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run many seeds, and report what they did and what failed
    #[command(after_help = "Example: campaign --seeds 10000 --preset classic")]
    Campaign(campaign::Campaign),
    /// Run one seed or a saved plan; explain it, shrink it or draw it
    #[command(after_help = "Example: replay --seed 7 --shrink --html run.html")]
    Replay(replay::Replay),
    /// Serve seeds on standard input, in the jsonl protocol of `mutate`
    #[command(after_help = r#"Example: echo '{"seed":7}' | worker"#)]
    Worker(Search),
    /// Check recorded client histories for linearizability
    #[command(after_help = "Example: check-history run1.jsonl run2.jsonl")]
    CheckHistory {
        /// Histories in JSON Lines
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
}

/// How seeds become plans.
#[derive(Args, Clone)]
struct Search {
    /// How seeds choose their settings and faults
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    preset: Preset,
    /// Inject faults for this many seconds of virtual time
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=3600))]
    duration: Option<u64>,
    /// Leave out parts of the search, to measure their worth
    #[arg(long, value_enum, value_delimiter = ',', value_name = "TECHNIQUE", ignore_case = true)]
    without: Vec<Technique>,
    /// Let some syncs report success without flushing. This breaks correct systems too
    #[arg(long)]
    lying_fsync: bool,
}

impl Search {
    fn plan(&self, simulator: &Simulator, seed: u64) -> Plan {
        let mut plan =
            Plan::draw(simulator, seed, self.preset, self.duration.map(|seconds| seconds * 1_000_000), &self.without);
        if self.lying_fsync {
            plan.settings.hosts.lying_fsync = 250;
        }
        plan
    }
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("line {line} of the input is not a request such as {{\"seed\":7}}: {cause}")]
    Request { line: usize, cause: serde_json::Error },
    #[error("--first-seed and --seeds go past the last seed, {}", u64::MAX)]
    Seeds,
    #[error("cannot start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error(transparent)]
    Stream(#[from] io::Error),
}

/// The whole `main` of a simulator binary for `S`: `campaign`, `replay`, `worker` and `check-history`.
pub fn main<S: System>() -> ExitCode {
    execute(&Simulator::of::<S>())
}

fn execute(simulator: &Simulator) -> ExitCode {
    let passed = match Cli::parse().command {
        Command::Campaign(campaign) => campaign.execute(simulator),
        Command::Replay(replay) => replay.execute(simulator),
        Command::Worker(search) => worker::serve(simulator, &search).map(|()| true),
        Command::CheckHistory { files } => return history::check_files(&files),
    };
    match passed {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(Error::Stream(cause)) if cause.kind() == ErrorKind::BrokenPipe => ExitCode::from(2),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
