//! A system, ready to be simulated.

use std::ops::RangeInclusive;
use std::path::Path;

use serde_json::Value;

use crate::oracles::{BuiltIn, LINEARIZABILITY, PROGRESS, RECOVERABILITY, ledger};
use crate::{Moment, Oracle, Plan, PlanError, Preset, Property, Random, Run, Settings, System, Violation, sim};

/// Hears of a run's first violation at once, in case the process does not live to the end of the run.
pub(crate) type Alert<'a> = &'a mut dyn FnMut(&Violation);

/// Makes and runs the plans of one [`System`].
///
/// The system's type ends here, so planning, shrinking and the commands are compiled once and not for each mutant.
#[derive(Clone, Debug)]
pub struct Simulator {
    pub(crate) sizes: RangeInclusive<u8>,
    pub(crate) reconfigures: bool,
    pub(crate) transfers: bool,
    pub(crate) moments: Vec<Moment>,
    pub(crate) properties: Vec<Property>,
    /// The system's own settings: drawn, or without a stream its defaults.
    pub(crate) draw_system: fn(&Settings, Option<&mut Random>) -> Value,
    pub(crate) check_system: fn(&Value) -> serde_json::Result<()>,
    play: fn(&Self, &Plan, bool, Alert) -> Run,
}

impl Simulator {
    /// The simulator of `S`.
    pub fn of<S: System>() -> Self {
        Self {
            sizes: S::SIZES,
            reconfigures: S::RECONFIGURES,
            transfers: S::TRANSFERS,
            moments: [BuiltIn::ALL, S::Oracle::MOMENTS, S::MOMENTS].concat(),
            properties: [
                S::Oracle::PROPERTIES,
                &[LINEARIZABILITY, ledger::NO_LOST_ACK, ledger::EXACTLY_ONCE, RECOVERABILITY, PROGRESS],
                S::PROPERTIES,
            ]
            .concat(),
            draw_system: |settings, random| {
                let system = random.map_or_else(S::default, |random| S::draw(settings, random));
                serde_json::to_value(system).expect("a system's settings can be written as JSON")
            },
            check_system: |system| S::deserialize(system).map(drop),
            play: |simulator, plan, traced, alert| {
                let system = S::deserialize(&plan.system).expect("the plan is one of this system");
                sim::play(&system, &simulator.moments, plan, traced, alert)
            },
        }
    }

    /// The plan of a seed. Which plan a seed gives may change between releases; a saved plan does not.
    pub fn plan(&self, seed: u64, preset: Preset) -> Plan {
        Plan::draw(self, seed, preset, None, &[])
    }

    /// Reads a plan that `replay` saved.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Plan, PlanError> {
        Plan::load(self, path.as_ref())
    }

    /// Plays a plan that this simulator made or loaded. The result is the same every time.
    pub fn run(&self, plan: &Plan) -> Run {
        self.play(plan, false, &mut |_| {})
    }

    pub(crate) fn play(&self, plan: &Plan, traced: bool, alert: Alert) -> Run {
        (self.play)(self, plan, traced, alert)
    }
}
