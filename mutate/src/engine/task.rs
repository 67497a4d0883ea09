//! A mutant that applies, and how far its search has got.

use super::options::{Candidate, Effort, Terms};
use crate::config::Config;
use crate::matrix::{Rate, Row, Verdict};
use crate::mutation::Mutation;
use crate::verdict::{Facts, Reach, Stop, Tally};
use crate::weave::Id;

/// How far the search of a mutant goes on, once it has had its budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Goal {
    /// It ends at the first of these, each counted from its start.
    pub seeds: u64,
    pub kills: u64,
    pub crashes: u64,
}

pub(crate) struct Task<'a> {
    pub id: Id,
    pub name: &'a str,
    pub mutation: &'a Mutation,
    pub digest: String,
    pub facts: Facts,
    /// About how many seeds its search will take, by its earlier row.
    pub likely_seeds: u64,
    pub tally: Tally,
    /// The kill that its hint gave.
    pub hinted: Option<Tally>,
}

impl<'a> Task<'a> {
    /// `None` for a candidate that does not apply.
    pub fn new(candidate: &'a Candidate, config: &Config, terms: &Terms) -> Option<Self> {
        let (mutant, mutation) = (candidate.mutant, candidate.mutation.as_ref().ok()?);
        let own = mutant.budget_in(&config.harness);
        let budget = if candidate.effort == Effort::Build { 0 } else { own.unwrap_or(terms.budget) };
        let mut stop = match own {
            None => Stop { seeds: u64::MAX, ..terms.stop },
            Some(_) if terms.rules.is_sampled => terms.stop,
            // A budget of its own says how long a kill may take, whatever crashes on the way.
            Some(_) => Stop { crashes: u64::MAX, ..terms.stop },
        };
        if let Effort::Crashes(enough) = candidate.effort {
            stop.crashes = stop.crashes.min(enough);
        }
        let earlier =
            candidate.earlier.and_then(|row| row.in_harness(&config.harness.name, config.is_at_first_harness()));
        let kill = earlier.filter(|row| row.verdict == Verdict::Killed);
        let has_hint = terms.has_hints && config.harness.is_seeded() && !terms.rules.is_sampled;
        let hint = kill.and_then(|row| row.seed).filter(|seed| has_hint && !config.skip_seeds.contains(seed));
        let seeds_a_kill = kill.and_then(Row::kill_rate).map_or(f64::INFINITY, Rate::seeds_per_catch);
        let likely_seeds = budget.min((seeds_a_kill * stop.kills as f64) as u64);
        let (digest, killer) = (mutation.digest(), kill.and_then(|row| row.property.clone()));
        let id = Id::new(&mutant.name, &digest);
        let facts = Facts { id, budget, stop, promised: budget, hint, killer, is_woven: false, reach: Reach::Never };
        Some(Self {
            id,
            name: &mutant.name,
            mutation,
            digest,
            facts,
            likely_seeds,
            tally: Tally::default(),
            hinted: None,
        })
    }

    /// The most seeds that its search is expected to take, once it has had so many `runs`. It is never zero.
    pub fn most_seeds(&self, runs: u64) -> f64 {
        self.likely_seeds.max(runs).saturating_mul(2).min(self.facts.budget).max(1) as f64
    }

    /// Whether what is known of it leaves anything to build or run.
    pub fn is_pending(&self) -> bool {
        let Facts { budget, stop, .. } = self.facts;
        self.tally.unbuildable.is_none() && (budget == 0 || !self.tally.is_complete(budget, stop))
    }

    /// Has its search go on to `goal`, and tells whether that lies any further.
    pub fn aim_at(&mut self, Goal { seeds, kills, crashes }: Goal) -> bool {
        self.facts.stop = Stop { kills, crashes, seeds: u64::MAX, ..self.facts.stop };
        self.facts.budget = self.facts.budget.max(seeds);
        self.facts.hint = None;
        self.is_pending()
    }

    /// Its name, verdict and counts so far.
    pub fn row(&self) -> Row {
        Row { name: self.name.to_owned(), ..self.deciding().row() }
    }

    /// The tally that its verdict rests on.
    pub fn deciding(&self) -> &Tally {
        self.hinted.as_ref().filter(|_| !self.tally.is_killed()).unwrap_or(&self.tally)
    }
}
