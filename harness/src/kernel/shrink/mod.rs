//! Reducing a failing plan to a minimal one.
//!
//! A step is kept only if the same property still fails first, and the run is no larger. Any change shifts the timing
//! of all that follows, so a step that does not work at once is also tried with other small choices, that is, with
//! other seeds. The result fails in the same way, which need not mean by the identical bug.

mod steps;

use serde::Serialize;

use super::counts::Counter;
use super::engine::{Outcome, Run};
use super::plan::{Pin, Plan};
use super::random::{Concern, Random};
use super::simulator::Simulator;

/// Simulated events that shrinking may spend. A count and not a time, so that the result is always the same.
const BUDGET: u64 = 2_400_000;

/// Setting up a run costs about as much as this many events.
const RUN_COST: u64 = 100;

/// The most seeds with which one step is tried.
const MOST_TRIES: u64 = 64;

/// How much there is to read in a run. Fewer faults count for more than fewer events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Size {
    pub faults: u64,
    pub events: u64,
}

impl Size {
    pub fn of(run: &Run) -> Self {
        Self { faults: run.counters.get(Counter::Faults), events: run.counters.get(Counter::Events) }
    }
}

pub struct Shrunk {
    pub plan: Plan,
    pub size: Size,
    /// The property that fails first, or `panic`.
    pub failure: &'static str,
    /// How many runs it took.
    pub runs: u64,
}

/// Returns `None` if `run`, the run of `plan`, does not fail.
pub fn shrink(simulator: &Simulator, plan: &Plan, run: &Run) -> Option<Shrunk> {
    let best = Shrunk { plan: plan.clone(), size: Size::of(run), failure: failure(run)?, runs: 0 };
    let mut shrinker =
        Shrinker { simulator, best, spent: 0, tries: 1, random: Random::new(plan.seed, Concern::Shrinking) };
    shrinker.attempt(|plan| plan.settings.aftermath = 0);
    while shrinker.spent < BUDGET && shrinker.tries <= MOST_TRIES {
        let before = shrinker.best.size;
        shrinker.remove_faults();
        shrinker.hasten();
        steps::simplifications().into_iter().for_each(|step| _ = shrinker.attempt(step));
        for group in simulator.space.simpler {
            let pins: Vec<_> = group.iter().map(|(path, value)| Pin::new(path, value)).collect();
            shrinker.attempt(|plan| _ = plan.pin(&pins));
        }
        let after = shrinker.best.size;
        if after.faults == before.faults && after.events * 10 > before.events * 9 {
            shrinker.tries *= 4;
        }
    }
    Some(shrinker.best)
}

fn failure(run: &Run) -> Option<&'static str> {
    run.violations.first().map(|violation| violation.property).or((run.outcome == Outcome::Crash).then_some("panic"))
}

struct Shrinker<'a> {
    simulator: &'a Simulator,
    best: Shrunk,
    spent: u64,
    /// With how many seeds a step is tried. It rises when a round gains little.
    tries: u64,
    random: Random,
}

impl Shrinker<'_> {
    /// Delta debugging: drops runs of faults, from all of them down to single ones, and closes the gap in time.
    fn remove_faults(&mut self) {
        let mut length = self.best.plan.faults.len();
        while length > 0 {
            let mut from = 0;
            while from < self.best.plan.faults.len() {
                let doomed = from..self.best.plan.faults.len().min(from + length);
                let removed = self.attempt(|plan| steps::cut_out(plan, doomed.clone()))
                    || self.attempt(|plan| steps::remove(plan, doomed.clone()));
                if !removed {
                    from += length;
                }
            }
            length /= 2;
        }
    }

    /// Halves the waits between faults, and the faults themselves.
    fn hasten(&mut self) {
        for index in 0..=self.best.plan.faults.len() {
            while self.attempt(|plan| steps::halve_wait_before(plan, index)) {}
            self.attempt(|plan| {
                plan.faults
                    .iter_mut()
                    .skip(index)
                    .take(1)
                    .for_each(|fault| fault.lasts = fault.lasts.min(100.max(fault.lasts / 2)))
            });
        }
    }

    /// Keeps the step if it changes the plan and the failure stays.
    fn attempt(&mut self, step: impl FnOnce(&mut Plan)) -> bool {
        let mut plan = self.best.plan.clone();
        step(&mut plan);
        if plan == self.best.plan || !self.simulator.space.sizes.contains(&plan.settings.nodes) {
            return false;
        }
        for _ in 0..self.tries {
            if self.spent >= BUDGET {
                break;
            }
            if let Some(run) = self.reproduce(&plan) {
                let (plan, size) = self.trim(plan.clone(), &run);
                if size <= self.best.size {
                    (self.best.plan, self.best.size) = (plan, size);
                    return true;
                }
            }
            plan.seed = self.random.below(1 << 32);
        }
        false
    }

    /// Drops what cannot have mattered: the faults that never struck, and all that came after the failure.
    fn trim(&mut self, plan: Plan, run: &Run) -> (Plan, Size) {
        let failed_at = run.violations.first().map_or(run.end, |violation| violation.at);
        let mut short = plan.clone();
        if failed_at < plan.settings.duration {
            (short.settings.duration, short.settings.ending) = (failed_at + 1, None);
        }
        let struck = |index| run.struck.iter().any(|strike| strike.fault == index && strike.at <= failed_at);
        for index in (0..plan.faults.len()).rev().filter(|&index| !struck(index)) {
            short.faults.remove(index);
        }
        if short == plan {
            return (plan, Size::of(run));
        }
        self.reproduce(&short).map_or((plan, Size::of(run)), |run| (short, Size::of(&run)))
    }

    fn reproduce(&mut self, plan: &Plan) -> Option<Run> {
        let run = self.simulator.run(plan);
        self.best.runs += 1;
        self.spent += Size::of(&run).events + RUN_COST;
        (failure(&run) == Some(self.best.failure)).then_some(run)
    }
}
