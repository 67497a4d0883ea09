//! What is left to do for each mutant, and how it gets into a build.

use std::collections::BTreeMap;

use super::options::{Candidate, Selection, Terms, is_seeded};
use crate::config::Config;
use crate::language::{Id, Mode, Weaver};
use crate::mutation::Mutation;
use crate::trial::SeedList;
use crate::verdict::{Failure, Stop, Tally};

/// How many budgets a mutant gets before a kill counts as lost, if the harness does not repeat.
const RETRIED_BUDGETS: u64 = 4;

/// A mutant that applies, and how far its search has got.
#[derive(Clone)]
pub(super) struct Task<'a> {
    pub id: Id,
    pub name: &'a str,
    pub mutation: &'a Mutation,
    pub digest: String,
    pub seeds: SeedList,
    /// Its number of seeds; 0 if it is only to be built.
    pub budget: u64,
    /// The test that killed it before.
    pub first_test: Option<&'a str>,
    /// A seed that is yet to be tried out of turn.
    pub hint: Option<u64>,
    /// The most of it that a shared build may have, by what is known so far.
    pub mode: Mode,
    pub is_built: bool,
    pub tally: Tally,
    /// The kill that the hint gave.
    pub hinted: Option<Tally>,
    /// Every failure on each seed that its verdict may rest on, if it is to be explained.
    pub failures: BTreeMap<u64, Vec<Failure>>,
}

impl<'a> Task<'a> {
    /// `None` for a candidate that does not apply.
    pub fn new(candidate: &'a Candidate, config: &Config, terms: &Terms, selection: &'a Selection) -> Option<Self> {
        let (name, mutation) = (&*candidate.mutant.name, candidate.mutation.as_ref().ok()?);
        let digest = mutation.digest();
        let budget = match candidate.mutant.budget {
            _ if candidate.build_only => 0,
            Some(own) if is_seeded(config) => own,
            _ => terms.budget,
        };
        let is_retried = terms.is_sampled && selection.were_caught.contains(name);
        let budget = if is_retried { budget.saturating_mul(RETRIED_BUDGETS) } else { budget };
        let is_usable =
            |seed: &u64| budget > 0 && is_seeded(config) && !terms.is_sampled && !config.skip_seeds.contains(seed);
        Some(Self {
            id: Id::new(name, &digest),
            name,
            mutation,
            digest,
            seeds: terms.seeds.clone(),
            budget,
            first_test: selection.first_tests.get(name).map(String::as_str),
            hint: candidate.hint.filter(is_usable),
            mode: if terms.is_isolated { Mode::Probed } else { Mode::Woven },
            is_built: false,
            tally: Tally::default(),
            hinted: None,
            failures: BTreeMap::new(),
        })
    }

    /// Whether it has work left within the first `horizon` seeds.
    pub fn is_pending(&self, stop: Stop, horizon: u64) -> bool {
        let end = self.tally.allowance(self.budget).min(horizon);
        let has_work = if self.budget == 0 { !self.is_built } else { self.tally.runs < end };
        has_work && !self.tallies().any(|tally| tally.has_stopped(stop))
    }

    pub fn is_done(&self, stop: Stop) -> bool {
        !self.is_pending(stop, u64::MAX)
    }

    pub fn tallies(&self) -> impl Iterator<Item = &Tally> {
        [&self.tally].into_iter().chain(&self.hinted)
    }

    /// Notes that the control has passed all that the mutant failed.
    pub fn control_passed(&mut self) {
        [&mut self.tally].into_iter().chain(&mut self.hinted).for_each(|tally| tally.awaits_control = false);
    }
}

/// How much of each mutant one shared build has. A mutant that is not here waits for another.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Plan {
    pub modes: BTreeMap<Id, Mode>,
    /// Whether the baseline gets the probes that explain a survivor.
    pub has_landmarks: bool,
}

impl Plan {
    /// Mutants that are done stay in the plan if there is room, so that the build does not change when they finish.
    pub fn new(tasks: &[Task], weaver: Option<&dyn Weaver>, terms: &Terms, horizon: u64) -> Self {
        let mut tasks: Vec<_> = tasks.iter().filter(|task| task.tally.unbuildable.is_none()).collect();
        tasks.sort_by_key(|task| !task.is_pending(terms.stop, horizon));
        let mode = |task: &Task| weaver.map_or(Mode::Plain, |weaver| weaver.best_mode(task.id).min(task.mode));
        let (woven, others): (Vec<_>, Vec<_>) =
            tasks.iter().map(|it| (it.id, mode(it))).partition(|it| it.1 == Mode::Woven);
        let ids: Vec<_> = woven.into_iter().map(|(id, _)| id).collect();
        let fitting = weaver.map(|weaver| weaver.fitting(&ids)).unwrap_or_default();
        let modes = fitting.into_iter().map(|id| (id, Mode::Woven)).chain(others).collect();
        Self { modes, has_landmarks: terms.explains }
    }

    pub fn with(&self, mode: Mode) -> Vec<Id> {
        self.modes.iter().filter(|(_, own)| **own == mode).map(|(id, _)| *id).collect()
    }

    /// The same plan, with at most `mode` for the `chosen` mutants.
    pub fn lowered(&self, mode: Mode, chosen: impl Fn(Id) -> bool) -> Self {
        let modes = self.modes.iter().map(|(&id, &own)| (id, if chosen(id) { own.min(mode) } else { own }));
        Self { modes: modes.collect(), ..*self }
    }

    /// Whether the build would be the user's code as it is.
    pub fn is_plain(&self) -> bool {
        self.modes.values().all(|mode| *mode == Mode::Plain)
    }

    /// The next thing to try when the baseline fails with this plan and might not without it.
    pub fn with_less_weaving(&self, weaver: Option<&dyn Weaver>) -> Option<Self> {
        let weaver = weaver.filter(|_| !self.is_plain())?;
        // The run may compile code of its own, such as doc tests, that needs a signature as it was.
        let less = self.lowered(Mode::Plain, |id| weaver.changes_signature(id));
        Some(match less {
            _ if self.has_landmarks => Self { has_landmarks: false, ..self.clone() },
            less if less != *self => less,
            _ => self.lowered(Mode::Plain, |_| true),
        })
    }
}
