//! `mutate explain`.

use std::num::NonZeroUsize;
use std::path::Path;

use clap::value_parser;

use crate::config::Config;
use crate::engine::Search;
use crate::error::{Concerning, Result, Status};
use crate::explain::explain;
use crate::terminal;

/// The arguments of `mutate explain`.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The mutant
    name: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Seeds to try [default: the config's `budget`]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    budget: Option<u64>,
    /// Where the seeds start [default: 1]
    #[arg(long, value_name = "S")]
    first_seed: Option<u64>,
    /// Harness processes to run at once [default: one a core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Use only the harness with this name; may be repeated
    #[arg(long = "harness", value_name = "NAME")]
    harnesses: Vec<String>,
    /// Try it in every harness, even after one has killed it
    #[arg(long)]
    every_harness: bool,
}

impl Args {
    pub fn execute(self, file: Option<&Path>) -> Result<Status> {
        let Self { name, json, budget, first_seed, jobs, harnesses, every_harness } = self;
        let config = Config::load(file)?;
        let mutant = config.mutant(&name)?;
        let search = Search { budget, first_seed, jobs, harnesses, every_harness, kills: Some(1), ..Search::default() };
        let explanation = explain(&config, &[mutant], &search, &replay_words(file))?.remove(0);
        terminal::print(if json {
            serde_json::to_string_pretty(&explanation).cannot("write", Path::new("standard output"))?
        } else {
            explanation.to_string()
        })?;
        Ok(Status::Fine)
    }
}

/// The command that replays a mutant of the config in `file`, up to the mutant's name.
pub(super) fn replay_words(file: Option<&Path>) -> Vec<String> {
    let option = file.into_iter().flat_map(|file| ["--config".to_owned(), file.display().to_string()]);
    ["mutate".to_owned()].into_iter().chain(option).chain(["replay".to_owned()]).collect()
}
