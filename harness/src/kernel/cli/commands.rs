//! Parsing the command line, and running the command.

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::campaign::Campaign;
use super::determinism::CheckDeterminism;
use super::options::Options;
use super::output::Error;
use super::replay::Replay;
use super::worker;
use crate::kernel::simulator::Simulator;
use crate::kernel::workload::Workload;

/// Runs the system under simulated faults. Every run is a pure function of its seed.
#[derive(Parser)]
#[command(after_help = "Exit codes: 0 all passed, 1 a run did not, 2 bad usage or input.")]
struct Cli<C: Subcommand> {
    #[command(subcommand)]
    command: Either<C>,
}

#[derive(Subcommand)]
enum Either<C: Subcommand> {
    #[command(flatten)]
    BuiltIn(Box<Command>),
    #[command(flatten)]
    Other(C),
}

#[derive(Subcommand)]
enum Command {
    /// Run many seeds, and report what they did and what failed
    #[command(after_help = "Example: campaign --seeds 10000 --set nodes=3")]
    Campaign(Campaign),
    /// Run one seed or a saved plan; explain it, shrink it or draw it
    #[command(after_help = "Example: replay --seed 7 --shrink --html run.html")]
    Replay(Replay),
    /// Serve seeds on standard input, in the jsonl protocol of `mutate`
    #[command(after_help = r#"Example: echo '{"seed":7}' | worker"#)]
    Worker(Options),
    /// Run each seed several times, and show the first event at which two runs differ
    #[command(after_help = "Example: check-determinism --seeds 100")]
    CheckDeterminism(CheckDeterminism),
}

#[derive(Subcommand)]
enum NoCommand {}

/// The whole `main` of a simulator binary for `W`: `campaign`, `replay`, `worker` and `check-determinism`.
pub fn main<W: Workload>() -> ExitCode {
    Simulator::new::<W>().main()
}

impl Simulator {
    /// Runs the command that this process was given.
    pub fn main(&self) -> ExitCode {
        self.main_with(|command: NoCommand| match command {})
    }

    /// Like [`Self::main`], with the commands `C` besides, which `execute` runs.
    pub fn main_with<C: Subcommand>(&self, execute: impl FnOnce(C) -> ExitCode) -> ExitCode {
        let matches = self.with_techniques(Cli::<C>::command()).get_matches();
        match Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command {
            Either::BuiltIn(command) => self.execute(*command),
            Either::Other(command) => execute(command),
        }
    }

    /// Tells the parser which values `--without` takes here.
    fn with_techniques(&self, parser: clap::Command) -> clap::Command {
        let names =
            self.space.techniques.iter().map(|technique| PossibleValue::new(technique.name).help(technique.help));
        let names = PossibleValuesParser::new(names);
        parser.mut_subcommands(|command| {
            command.mut_args(|arg| if arg.get_id() == "without" { arg.value_parser(names.clone()) } else { arg })
        })
    }

    fn execute(&self, command: Command) -> ExitCode {
        let passed = match command {
            Command::Campaign(campaign) => campaign.execute(self),
            Command::Replay(replay) => replay.execute(self),
            Command::Worker(options) => worker::serve(self, &options).map(|()| true),
            Command::CheckDeterminism(check) => check.execute(self),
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
}
