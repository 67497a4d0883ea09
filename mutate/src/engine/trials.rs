//! Runs each mutant's search on a build, and keeps what it finds.

use std::collections::HashMap;
use std::fs;

use super::baseline::BaselineCheck;
use super::campaign::Campaign;
use super::entrant::Entrant;
use super::progress::Progress;
use crate::build::weave::{self, Id, Plan};
use crate::error::{Concerning, Result};
use crate::trial::{Bench, Hunt, Lane, Reach, Reference, SeedList, Tally, Target, schedule};

/// How the mutants on a bench got into its build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Built {
    Woven,
    Alone { has_probes: bool },
}

/// The entrants that had work left when the campaign began.
pub(super) struct Trials<'r, 'e> {
    pub(super) terms: Campaign<'r>,
    pub(super) entrants: HashMap<Id, &'r mut Entrant<'e>>,
    /// How many seeds this round goes up to.
    pub(super) horizon: u64,
}

impl<'e> Trials<'_, 'e> {
    fn entrant(&mut self, id: Id) -> &mut Entrant<'e> {
        self.entrants.get_mut(&id).expect("every plan is an entrant's")
    }

    pub(super) fn is_pending(&self, id: Id, covered: u64) -> bool {
        self.entrants[&id].is_pending(self.terms.stop, self.horizon.min(covered))
    }

    pub(super) fn wants_weaving(&self, plan: &Plan) -> bool {
        self.is_pending(plan.id, u64::MAX)
            && !self.entrants[&plan.id].needs_own_build
            && !weave::escapes_switch(plan, &self.terms.project.home)
    }

    pub(super) fn isolate_later(&mut self, ids: impl Iterator<Item = Id>) {
        ids.for_each(|id| self.entrant(id).needs_own_build = true);
    }

    pub(super) fn refuse(&mut self, id: Id, log: String, is_lasting: bool, progress: &Progress) -> Result<()> {
        if is_lasting {
            self.terms.memory.keep_unbuildable(&self.entrants[&id].digest, &log)?;
        }
        self.entrant(id).unbuildable = Some(log);
        progress.finished_mutant();
        Ok(())
    }

    fn target(&self, id: Id, baseline: &BaselineCheck) -> Target {
        Target::mutant(id, self.terms.project.config.harness.timeout, baseline.reference.slowest)
    }

    /// What the probes have said since this was last asked.
    fn take_reach(&mut self, plan: &Plan, built: Built) -> Reach {
        let has_probes = built != Built::Alone { has_probes: false } && plan.is_fully_probed();
        match fs::remove_file(plan.id.reach_mark(&self.terms.project.home)) {
            Ok(()) => Reach::Reached,
            Err(_) if has_probes => Reach::Never,
            Err(_) => Reach::Unknown,
        }
    }

    /// Whether a hunt on this build can be believed. If it can, the output of its witness is kept.
    fn accept(&mut self, plan: &Plan, hunt: &Hunt, built: Built) -> Result<bool> {
        if built == Built::Woven && (hunt.blames_weaving || weave::escapes_switch(plan, &self.terms.project.home)) {
            self.entrant(plan.id).needs_own_build = true;
            return Ok(false);
        }
        if let Some((witness, output)) = hunt.tally.witness().zip(hunt.output.as_ref()) {
            let file = self.terms.memory.output_file(&self.entrants[&plan.id].digest, witness.seed);
            fs::write(&file, output).cannot("write", &file)?;
        }
        Ok(true)
    }

    pub(super) fn search(
        &mut self,
        bench: &Bench,
        plans: &[&Plan],
        built: Built,
        baseline: &BaselineCheck,
        progress: &Progress,
    ) -> Result<()> {
        for plan in plans {
            // A build script or a proc macro may have run the mutated code already.
            let reach = self.take_reach(plan, built);
            let entrant = self.entrant(plan.id);
            (entrant.is_built, entrant.tally.reach) = (true, entrant.tally.reach.max(reach));
        }
        self.try_hints(bench, plans, built, baseline)?;
        let Campaign { search, seeds, stop, memory, .. } = self.terms;
        let covered = self.horizon.min(baseline.reference.len());
        let is_left = |plan: &&Plan| built != Built::Woven || !self.entrants[&plan.id].needs_own_build;
        let (plans, finished): (Vec<_>, Vec<_>) =
            plans.iter().copied().filter(is_left).partition(|plan| self.is_pending(plan.id, covered));
        finished.iter().for_each(|_| progress.finished_mutant());
        let lane = |plan: &&Plan| {
            let entrant = &self.entrants[&plan.id];
            let ledger = Hunt::new(entrant.tally.clone(), &baseline.reference, stop, built == Built::Woven);
            Lane {
                target: self.target(plan.id, baseline),
                seeds: seeds.clone(),
                end: entrant.budget.min(covered),
                ledger,
            }
        };
        let lanes = plans.iter().map(lane).collect();
        schedule(bench, search.jobs(), lanes, &|count| progress.ran_seeds(count), |lane, mut hunt, is_finished| {
            let plan = plans[lane];
            hunt.tally.reach = hunt.tally.reach.max(self.take_reach(plan, built));
            if !self.accept(plan, &hunt, built)? {
                return Ok(());
            }
            let entrant = self.entrant(plan.id);
            entrant.tally = hunt.tally;
            if !entrant.is_pending(stop, u64::MAX) {
                progress.finished_mutant();
            }
            // When a search is cut short, seeds past its prefix may have set off the probes.
            let reach = if is_finished { entrant.tally.runs } else { entrant.budget.min(covered) };
            memory.keep_tally(&entrant.digest, reach, &entrant.tally)
        })
    }

    fn try_hints(&mut self, bench: &Bench, plans: &[&Plan], built: Built, baseline: &BaselineCheck) -> Result<()> {
        let hint = |plan: &Plan| self.entrants[&plan.id].hint.filter(|&seed| baseline.passes(seed));
        let hinted: Vec<_> = plans.iter().filter_map(|&plan| Some((plan, hint(plan)?))).collect();
        let no_reference = Reference::default();
        let lane = |&(plan, seed): &(&Plan, u64)| {
            let ledger = Hunt::new(Tally::default(), &no_reference, self.terms.stop, built == Built::Woven);
            Lane { target: self.target(plan.id, baseline), seeds: SeedList::starting_at(seed), end: 1, ledger }
        };
        let lanes = hinted.iter().map(lane).collect();
        schedule(bench, self.terms.search.jobs(), lanes, &|_| (), |lane, hunt, _| {
            let (plan, _) = hinted[lane];
            // The hint may lie outside the seeds that a survivor's cause speaks of.
            self.take_reach(plan, built);
            if self.accept(plan, &hunt, built)? {
                let entrant = self.entrant(plan.id);
                (entrant.hint, entrant.hinted) = (None, Some(hunt.tally).filter(|tally| tally.kills > 0));
            }
            Ok(())
        })
    }
}
