//! What to try, and how hard.

use std::num::NonZeroUsize;

use clap::value_parser;

use crate::config::{Config, Mutant};
use crate::error::{Error, Result};
use crate::matrix::{Row, Seeds};
use crate::mutation::{Mutation, Stale};
use crate::verdict::{Rules, SeedList, Stop};

/// The flags that shape a search. What is left unset comes from the config.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Search {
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
    /// Use only the harness with this name; may be repeated
    #[arg(long = "harness", value_name = "NAME")]
    pub harnesses: Vec<String>,
    /// Try each mutant in every harness, even after one has killed it
    #[arg(long)]
    pub every_harness: bool,
    /// Try first the seed that killed a mutant before, even if it lies outside the budget.
    #[arg(skip)]
    pub hints: bool,
    /// Give a mutant up after a few crashes or one timeout, for a survey of many rough candidates.
    #[arg(skip)]
    pub impatient: bool,
    /// These two are flags of `run` alone.
    #[arg(skip)]
    pub exhaustive: bool,
    #[arg(skip)]
    pub fail_fast: bool,
}

impl Search {
    /// The flags that can change a result, with the config's defaults filled in.
    pub(super) fn seeds(&self, config: &Config) -> Seeds {
        Seeds {
            budget: if config.harness.is_seeded() { self.budget.unwrap_or(config.harness_budget()) } else { 1 },
            first_seed: self.first_seed.unwrap_or(1),
            kills: (!self.full).then(|| self.kills.unwrap_or(config.kills)),
            skip_seeds: config.skip_seeds.iter().copied().collect(),
            harnesses: self.harness_flags(config),
        }
    }

    fn harness_flags(&self, config: &Config) -> String {
        let budget = self.budget.map(|budget| format!(" --budget {budget}"));
        let names = self.harnesses.iter().map(|name| format!(" --harness {name}"));
        let flags = budget.into_iter().chain(names).chain(self.every_harness.then(|| " --every-harness".to_owned()));
        if config.harnesses.len() > 1 { flags.collect() } else { String::new() }
    }
}

/// How one search goes, with the config's defaults filled in.
#[derive(Clone, Debug)]
pub(crate) struct Terms {
    pub rules: Rules,
    pub budget: u64,
    pub stop: Stop,
    pub has_hints: bool,
    pub jobs: usize,
    pub is_isolated: bool,
    /// Whether the search gathers what explains a verdict.
    pub explains: bool,
}

impl Terms {
    pub fn new(config: &Config, search: &Search) -> Result<Self> {
        let Seeds { budget, first_seed, kills, .. } = search.seeds(config);
        let (is_impatient, is_sampled) = (search.impatient, !config.harness.is_deterministic);
        let rules = Rules {
            seeds: SeedList::new(first_seed, &config.skip_seeds),
            timeout: config.harness.timeout,
            is_exhaustive: search.exhaustive,
            fails_fast: search.fail_fast || is_impatient,
            is_sampled,
            is_impatient,
        };
        let largest = config.mutants.iter().filter_map(|it| it.budget_in(&config.harness)).fold(budget, u64::max);
        // A search that samples may go past its budget.
        if !rules.seeds.has_room_for(largest.saturating_add(if is_sampled { u32::MAX.into() } else { 0 })) {
            return Err(Error::usage(format_args!(
                "the seeds would run past {}\nhelp: lower `--first-seed`",
                u64::MAX
            )));
        }
        let jobs = search.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let stop = Stop::new(kills, budget, is_impatient, is_sampled);
        Ok(Self { rules, budget, stop, has_hints: search.hints, jobs, is_isolated: search.isolated, explains: false })
    }
}

/// A mutant to try. It need not be declared in the config.
#[derive(Clone, Debug)]
pub(crate) struct Candidate<'a> {
    /// Its declaration. Names are unique within a search.
    pub mutant: &'a Mutant,
    /// What it does to the sources, or why it does not apply.
    pub mutation: std::result::Result<Mutation, Stale>,
    /// Its row in an earlier matrix, which says what to try first.
    pub earlier: Option<&'a Row>,
    pub effort: Effort,
}

/// How much has to be found out about a candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// That it applies and builds.
    Build,
    /// That it crashes so many times. A kill would be no more use.
    Crashes(u64),
    Search,
}

impl<'a> Candidate<'a> {
    /// A candidate for an ordinary search.
    pub fn new(mutant: &'a Mutant, mutation: std::result::Result<Mutation, Stale>) -> Self {
        Self { mutant, mutation, earlier: None, effort: Effort::Search }
    }
}
