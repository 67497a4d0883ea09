//! A candidate that applies, and how far its search has got.

use super::Candidate;
use super::memory::Memory;
use super::search::is_seeded;
use crate::build::weave::Id;
use crate::config::Config;
use crate::matrix::Seeds;
use crate::mutation::Mutation;
use crate::trial::{Stop, Tally};

pub(super) struct Entrant<'a> {
    pub(super) name: &'a str,
    pub(super) mutation: &'a Mutation,
    pub(super) digest: String,
    pub(super) id: Id,
    /// Its number of seeds; 0 if it is only to be built.
    pub(super) budget: u64,
    pub(super) tally: Tally,
    /// Why it does not build.
    pub(super) unbuildable: Option<String>,
    pub(super) is_built: bool,
    /// Weaving it went wrong, or might have.
    pub(super) needs_own_build: bool,
    /// A seed that is yet to be tried out of turn.
    pub(super) hint: Option<u64>,
    /// The kill that the hint gave.
    pub(super) hinted: Option<Tally>,
}

impl<'a> Entrant<'a> {
    /// The candidates that apply, each with what is remembered of it.
    pub(super) fn enter_all(candidates: &'a [Candidate], config: &Config, seeds: &Seeds, memory: &Memory) -> Vec<Self> {
        let enter = |candidate: &'a Candidate| {
            let (name, mutation) = (&*candidate.mutant.name, candidate.mutation.as_ref().ok()?);
            let digest = mutation.digest();
            let budget = match candidate.mutant.budget {
                _ if candidate.build_only => 0,
                Some(own) if is_seeded(config) => own,
                _ => seeds.budget,
            };
            let record = memory.record(&digest);
            let is_usable = |seed: &u64| budget > 0 && is_seeded(config) && !config.skip_seeds.contains(seed);
            Some(Self {
                name,
                mutation,
                id: Id::new(name, &digest),
                digest,
                budget,
                tally: record.tally_within(budget),
                unbuildable: record.unbuildable,
                is_built: false,
                needs_own_build: false,
                hint: candidate.hint.filter(is_usable),
                hinted: None,
            })
        };
        candidates.iter().filter_map(enter).collect()
    }

    /// Whether it has work left within the first `horizon` seeds.
    pub(super) fn is_pending(&self, stop: Stop, horizon: u64) -> bool {
        let has_stopped =
            self.tally.has_stopped(stop) || self.hinted.as_ref().is_some_and(|kill| kill.has_stopped(stop));
        let has_work = if self.budget == 0 { !self.is_built } else { self.tally.runs < self.budget.min(horizon) };
        self.unbuildable.is_none() && !has_stopped && has_work
    }

    /// The tally that its verdict rests on, and whether that is the hint's.
    pub(super) fn deciding_tally(&self) -> (&Tally, bool) {
        self.hinted.as_ref().filter(|_| self.tally.kills == 0).map_or((&self.tally, false), |kill| (kill, true))
    }
}
