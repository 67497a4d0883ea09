//! Decides which builds to make: as few as give the verdicts that a build for each mutant would.

use std::collections::{BTreeMap, HashMap};

use super::Search;
use super::baseline::BaselineCheck;
use super::entrant::Entrant;
use super::memory::Memory;
use super::trials::{Built, Trials};
use super::workshop::{Project, Workshop};
use crate::build::Build;
use crate::build::weave::{self, Blame, Id, Plan, Weave};
use crate::error::Result;
use crate::files;
use crate::format::{counted, one_line};
use crate::trial::{SeedList, Stop};

/// For mutants with larger budgets of their own, the baseline grows by this factor at a time.
const GROWTH: u64 = 4;

/// The terms of one search.
#[derive(Clone, Copy)]
pub(super) struct Campaign<'a> {
    pub(super) project: &'a Project<'a>,
    pub(super) memory: &'a Memory,
    pub(super) search: &'a Search,
    pub(super) seeds: &'a SeedList,
    pub(super) stop: Stop,
}

impl Campaign<'_> {
    /// Runs the baseline over its budget, and each entrant to its verdict.
    pub(super) fn run(self, baseline: &mut BaselineCheck, entrants: &mut [Entrant]) -> Result<()> {
        let pending = entrants.iter_mut().filter(|entrant| entrant.is_pending(self.stop, u64::MAX));
        let entrants: HashMap<_, _> = pending.map(|entrant| (entrant.id, entrant)).collect();
        if entrants.is_empty() && baseline.covers(baseline.budget) {
            return Ok(());
        }
        let mut mutations: Vec<_> = entrants.values().map(|entrant| (entrant.id, entrant.mutation)).collect();
        mutations.sort_by_cached_key(|&(id, mutation)| (mutation.site(), id));
        let plans = weave::plan_all(&mutations, |source| self.project.snapshot.locate(source).to_owned());
        let supervisor = self.project.supervisor()?;
        let mutations: Vec<_> = mutations.into_iter().map(|(_, mutation)| mutation).collect();
        let workshop = Workshop::new(self.project, &supervisor, &mutations)?;
        let horizon = baseline.budget;
        let mut round = Round { workshop, baseline, trials: Trials { terms: self, entrants, horizon } };
        loop {
            round.play(&plans)?;
            let Trials { entrants, horizon, .. } = &mut round.trials;
            let unfinished = entrants.values().filter(|entrant| entrant.is_pending(self.stop, u64::MAX));
            let Some(furthest) = unfinished.map(|entrant| entrant.budget).max() else { return Ok(()) };
            round.baseline.require_more()?;
            *horizon = furthest.min(horizon.saturating_mul(GROWTH));
        }
    }
}

/// Takes the baseline and every entrant up to one horizon.
struct Round<'r, 'b, 'e> {
    workshop: Workshop<'r>,
    baseline: &'r mut BaselineCheck<'b>,
    trials: Trials<'r, 'e>,
}

impl Round<'_, '_, '_> {
    fn play(&mut self, plans: &[Plan]) -> Result<()> {
        let may_weave = !self.trials.terms.search.isolated && self.workshop.builder.can_weave();
        let weavable = plans.iter().filter(|plan| may_weave && plan.can_be_woven() && self.trials.wants_weaving(plan));
        let mut batches = weave::batches(&weavable.collect::<Vec<_>>());
        // What the compiler refused. It counts only once it is known that the unmutated code builds.
        let mut refused = Vec::new();
        while let Some(batch) = batches.pop() {
            self.weave(batch, &mut batches, &mut refused)?;
        }
        if !self.baseline.covers(self.trials.horizon) {
            self.establish_baseline()?;
        }
        for (id, log) in refused {
            self.trials.refuse(id, log, true, &self.workshop.progress)?;
        }
        for plan in plans {
            if self.trials.is_pending(plan.id, self.baseline.reference.len()) {
                self.isolate(plan)?;
            }
        }
        Ok(())
    }

    fn establish_baseline(&mut self) -> Result<bool> {
        self.workshop.progress.stage("Building the baseline");
        let build = self.workshop.builder.baseline()?;
        let progress = &self.workshop.progress;
        self.workshop.on_bench(&build, None, |bench| self.baseline.establish(bench, progress, self.trials.horizon))
    }

    /// Builds and tries one batch. What must be built again goes back to `batches`.
    fn weave<'p>(
        &mut self,
        mut batch: Vec<&'p Plan<'p>>,
        batches: &mut Vec<Vec<&'p Plan<'p>>>,
        refused: &mut Vec<(Id, String)>,
    ) -> Result<()> {
        batch.retain(|plan| self.trials.wants_weaving(plan));
        if batch.is_empty() {
            return Ok(());
        }
        self.workshop.progress.stage(format_args!("Building {} in one", counted(batch.len() as u64, "mutant")));
        let woven = Weave::new(&batch, &self.trials.terms.project.home);
        let failure = match self.workshop.builder.woven(&woven.overlay)? {
            Ok(build) => return self.try_woven(&build, batch, batches),
            Err(failure) => failure,
        };
        let (mut certain, mut suspected) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for error in failure.errors {
            match woven.blame(&error) {
                Blame::Certain(id) => certain.entry(id).or_default().push(error.text),
                Blame::Suspected(ids) => suspected.extend(ids),
            }
        }
        if certain.is_empty() && suspected.is_empty() {
            // Halving finds the culprits, unless the fault is not a mutant's at all.
            if !self.baseline.covers(self.trials.horizon) {
                self.establish_baseline()?;
            }
            if batch.len() > 2 {
                batches.push(batch.split_off(batch.len() / 2));
            } else {
                suspected.extend(batch.iter().map(|plan| plan.id));
            }
        } else if !suspected.is_empty() && !self.baseline.covers(self.trials.horizon) {
            // An error in an original body is most likely the user's own.
            self.establish_baseline()?;
        }
        certain.retain(|id, _| !suspected.contains(id));
        self.trials.isolate_later(suspected.into_iter().chain(certain.keys().copied()));
        refused.extend(certain.into_iter().map(|(id, errors)| (id, errors[..errors.len().min(5)].join("\n\n"))));
        batches.push(batch);
        Ok(())
    }

    fn try_woven<'p>(
        &mut self,
        build: &Build,
        mut batch: Vec<&'p Plan<'p>>,
        batches: &mut Vec<Vec<&'p Plan<'p>>>,
    ) -> Result<()> {
        let progress = &self.workshop.progress;
        let is_sound = self.workshop.on_bench(build, None, |bench| {
            if !self.baseline.vouch_for(bench, progress, self.trials.horizon)? {
                return Ok(false);
            }
            batch.retain(|plan| self.trials.wants_weaving(plan));
            progress.stage(format_args!("Trying {}", counted(batch.len() as u64, "mutant")));
            self.trials.search(bench, &batch, Built::Woven, self.baseline, progress).map(|()| true)
        })?;
        if is_sound {
            return Ok(());
        }
        if self.establish_baseline()? {
            batches.push(batch);
        } else if batch.iter().any(|plan| plan.drops_const()) {
            // The run may compile code of its own, such as doc tests, that needs one of these as a `const fn`.
            self.trials.isolate_later(batch.iter().filter(|plan| plan.drops_const()).map(|plan| plan.id));
            batches.push(batch);
        } else {
            self.workshop.progress.note("note: the baseline fails only when woven, so each mutant gets its own build");
            self.trials.isolate_later(batch.iter().map(|plan| plan.id));
        }
        Ok(())
    }

    fn isolate(&mut self, plan: &Plan) -> Result<()> {
        self.workshop.progress.stage(format_args!("Building {} alone", one_line(self.trials.entrants[&plan.id].name)));
        files::remove(&plan.id.reach_mark(&self.trials.terms.project.home))?;
        let (attempt, has_probes) = self.workshop.builder.isolated(plan)?;
        let progress = &self.workshop.progress;
        match attempt {
            Ok(build) => self.workshop.on_bench(&build, Some(plan), |bench| {
                self.trials.search(bench, &[plan], Built::Alone { has_probes }, self.baseline, progress)
            }),
            Err(failure) => self.trials.refuse(plan.id, failure.log, failure.is_lasting, progress),
        }
    }
}
