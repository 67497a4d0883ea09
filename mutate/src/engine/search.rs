//! What to try, and how hard.

use std::num::NonZeroUsize;

use clap::value_parser;

use crate::config::{Config, Mutant, Protocol};
use crate::matrix::Seeds;
use crate::mutation::{Mutation, Stale};

/// The flags that shape a search. What is left unset comes from the config.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Search {
    /// Seeds per mutant [default: the config's `budget`]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub budget: Option<u64>,
    /// Where the seeds start [default: 1]
    #[arg(long, value_name = "S")]
    pub first_seed: Option<u64>,
    /// Stop a mutant at this many kills [default: the config's `kills`]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), conflicts_with = "full")]
    pub kills: Option<u64>,
    /// Run the whole budget, however often a mutant is killed
    #[arg(long)]
    pub full: bool,
    /// Harness processes to run at once [default: one a core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Give every mutant a build of its own instead of weaving them into one
    #[arg(long)]
    pub isolated: bool,
    /// Forget remembered trials; the build stays warm
    #[arg(long)]
    pub fresh: bool,
    /// Give a mutant up after a few crashes or one timeout, for a survey of many rough candidates.
    #[arg(skip)]
    pub impatient: bool,
}

impl Search {
    /// The flags that can change a result, with the config's defaults filled in.
    pub(super) fn seeds(&self, config: &Config) -> Seeds {
        Seeds {
            budget: if is_seeded(config) { self.budget.unwrap_or(config.budget) } else { 1 },
            first_seed: self.first_seed.unwrap_or(1),
            kills: (!self.full).then(|| self.kills.unwrap_or(config.kills)),
            skip_seeds: config.skip_seeds.iter().copied().collect(),
        }
    }

    pub(super) fn jobs(&self) -> usize {
        self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }
}

/// Whether the harness is told a seed. If it is not, one run says all that many would.
pub(super) fn is_seeded(config: &Config) -> bool {
    let harness = &config.harness;
    harness.protocol == Protocol::Jsonl
        || harness.run.iter().chain(harness.env.values()).any(|word| word.contains("{seed}"))
}

/// A mutant to try. It need not be declared in the config.
#[derive(Clone, Debug)]
pub struct Candidate<'a> {
    /// Its declaration. Names are unique within a search.
    pub mutant: &'a Mutant,
    /// What it does to the sources, or why it does not apply.
    pub mutation: Result<Mutation, Stale>,
    /// A seed to try first, which may lie outside the budget.
    pub hint: Option<u64>,
    /// Build it but run no seed, so that it is either invalid or a survivor of no runs.
    pub build_only: bool,
}

impl<'a> Candidate<'a> {
    /// A candidate for an ordinary search.
    pub fn new(mutant: &'a Mutant, mutation: Result<Mutation, Stale>) -> Self {
        Self { mutant, mutation, hint: None, build_only: false }
    }
}
