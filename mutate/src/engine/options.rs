//! What to try, and how hard.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;

use clap::value_parser;

use crate::config::{Config, Mutant, Protocol};
use crate::error::Error;
use crate::matrix::{Row, Seeds};
use crate::mutation::{Mutation, Stale};
use crate::trial::SeedList;
use crate::verdict::Stop;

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
}

/// The flags that choose which tests and seeds run for a mutant.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Selection {
    /// Run every test and seed for every mutant, also those that never reach it
    #[arg(long)]
    pub exhaustive: bool,
    /// End a trial at the first test that kills the mutant, so that the matrix names only that one
    #[arg(long)]
    pub fail_fast: bool,
    /// The test that killed each mutant before, by the mutant's name.
    #[arg(skip)]
    pub first_tests: HashMap<String, String>,
    /// The mutants that a harness which does not repeat tries for longer before it lets them survive.
    #[arg(skip)]
    pub were_caught: HashSet<String>,
}

impl Selection {
    /// The same, trying first the tests that killed the mutants in `rows`.
    pub fn after<'r>(self, rows: impl IntoIterator<Item = (&'r str, &'r Row)>) -> Self {
        let killers = rows.into_iter().filter_map(|(name, row)| Some((name.to_owned(), row.property.clone()?)));
        Self { first_tests: killers.collect(), ..self }
    }
}

/// How one search goes, with the config's defaults filled in.
#[derive(Clone, Debug)]
pub(super) struct Terms {
    pub seeds: SeedList,
    pub budget: u64,
    pub stop: Stop,
    pub jobs: usize,
    pub is_isolated: bool,
    pub is_exhaustive: bool,
    pub fails_fast: bool,
    /// Whether the harness does not repeat, so that trials are compared with controls and not replayed.
    pub is_sampled: bool,
    /// Whether the search gathers what explains a verdict.
    pub explains: bool,
}

impl Terms {
    pub fn new(config: &Config, search: &Search, selection: &Selection) -> Self {
        let Seeds { budget, first_seed, kills, .. } = search.seeds(config);
        let (stop, is_sampled) = (Stop::new(kills, search.impatient), !config.options.is_deterministic);
        Self {
            seeds: SeedList::new(first_seed, &config.skip_seeds),
            budget,
            stop: if is_sampled { stop.sampling() } else { stop },
            is_sampled,
            jobs: search.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
            is_isolated: search.isolated,
            is_exhaustive: selection.exhaustive,
            fails_fast: selection.fail_fast || search.impatient,
            explains: false,
        }
    }

    /// Refuses a search in which a mutant with this `budget` would run out of seeds.
    pub fn check_seeds(&self, budget: u64) -> Result<(), Error> {
        // A search that samples may go past its budget.
        let spare = if self.is_sampled { u64::from(u32::MAX) } else { 0 };
        match self.seeds.has_room_for(budget.max(self.budget).saturating_add(spare)) {
            true => Ok(()),
            false => {
                Err(Error::usage(format_args!("the seeds would run past {}\nhelp: lower `--first-seed`", u64::MAX)))
            }
        }
    }
}

/// Whether runs of the harness can differ. If they cannot, one says all that many would.
pub(crate) fn is_seeded(config: &Config) -> bool {
    let harness = &config.harness;
    harness.protocol == Protocol::Jsonl
        || config.options.is_antithesis
        || !config.options.is_deterministic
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
