//! The runs of a harness that does not repeat, gathered in sets of one trial and its controls.

use std::collections::BTreeMap;

use super::run::{Role, Run, Shape, Want};
use crate::language::Output;

/// So many revisits of one mutant are under way at once. No other mutant shares their controls, so they have few.
const OPEN_REVISITS: usize = 3;
const REVISIT_CONTROLS: usize = 2;

/// One trial of a seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Visit {
    pub seed: u64,
    /// Which of the mutant's revisits it is, or 0 for the first trial of the seed.
    pub revisit: u64,
}

#[derive(Default)]
struct Set {
    /// How many controls it needs.
    controls: usize,
    runs: BTreeMap<Role, Run>,
}

/// The sets of one mutant that are not yet in its tally.
#[derive(Default)]
pub(super) struct Sets {
    open: BTreeMap<Visit, Set>,
    /// The revisits that are planned, in their order.
    pub revisits: Vec<Visit>,
    last_revisit: u64,
}

impl Sets {
    /// The runs that `visit` still lacks. If it has none yet, it gets so many `controls`.
    pub fn wants(&self, visit: Visit, controls: usize) -> Vec<Want> {
        // A failure may not come again to be traced.
        let shape = Shape { output: Output::Stacks, ..Shape::default() };
        let unbegun = Set { controls, ..Set::default() };
        let set = self.open.get(&visit).unwrap_or(&unbegun);
        set.lacking().map(|role| Want { revisit: visit.revisit, ..Want::new(visit.seed, &shape, role) }).collect()
    }

    /// Adds the `run` that was made for `want`. A set keeps the number of `controls` that it began with.
    pub fn add(&mut self, want: &Want, run: Run, controls: usize) {
        let visit = Visit { seed: want.seed, revisit: want.revisit };
        let set = self.open.entry(visit).or_insert_with(|| Set { controls, ..Set::default() });
        if want.role < Role::Control(set.controls) {
            set.runs.insert(want.role, run);
        }
    }

    /// The trial of `visit` and then its controls, once all have run.
    pub fn take(&mut self, visit: Visit) -> Option<Vec<Run>> {
        if self.open.get(&visit)?.lacking().next().is_some() {
            return None;
        }
        self.revisits.retain(|planned| *planned != visit);
        Some(self.open.remove(&visit)?.runs.into_values().collect())
    }

    /// Plans revisits of the first of `suspects`, and drops those of a seed that is no longer among them.
    pub fn plan_revisits(&mut self, suspects: &[u64]) {
        self.revisits.retain(|planned| suspects.contains(&planned.seed));
        while let Some(&seed) = suspects.first()
            && self.revisits.len() < OPEN_REVISITS
        {
            self.last_revisit += 1;
            let visit = Visit { seed, revisit: self.last_revisit };
            self.open.insert(visit, Set { controls: REVISIT_CONTROLS, ..Set::default() });
            self.revisits.push(visit);
        }
    }
}

impl Set {
    fn lacking(&self) -> impl Iterator<Item = Role> {
        let roles = [Role::Trial].into_iter().chain((0..self.controls).map(Role::Control));
        roles.filter(|role| !self.runs.contains_key(role))
    }
}
