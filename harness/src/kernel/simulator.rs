//! A system and its workload, ready to be simulated.

use std::path::Path;

use serde::Deserialize;

use super::engine::{self, Alert, Run};
use super::moment;
use super::oracle::Oracle;
use super::plan::{Plan, PlanError, Preset, Scenario, Search, Space, Stories, Technique, themes};
use super::property::{PROGRESS, RECOVERABILITY};
use super::protocol::{Node, Protocol};
use super::workload::Workload;

/// Makes and runs the plans of one system.
///
/// The system's type ends here, so planning, shrinking and the commands are compiled once and not for each mutant.
#[derive(Clone, Debug)]
pub struct Simulator {
    pub(super) space: Space,
    play: fn(&Space, &Plan, bool, Alert) -> Run,
}

impl Simulator {
    /// The simulator of the workload `W` and its protocol.
    ///
    /// # Panics
    /// If the protocol [ignores](Protocol::IGNORED) a property that there is not.
    pub fn new<W: Workload>() -> Self {
        let properties =
            [W::Oracle::PROPERTIES, &W::properties(), &[RECOVERABILITY, PROGRESS], W::Protocol::PROPERTIES].concat();
        for name in W::Protocol::IGNORED {
            assert!(properties.iter().any(|property| property.name == *name), "IGNORED names no property: `{name}`");
        }
        let space = Space {
            sizes: W::Protocol::SIZES,
            has_spares: W::HAS_SPARES,
            chief: W::CHIEF,
            moments: [moment::BUILT_IN, W::MOMENTS, W::Oracle::MOMENTS, &W::Protocol::moments()].concat(),
            properties,
            ignored: W::Protocol::IGNORED,
            techniques: [Technique::BUILT_IN, W::TECHNIQUES].concat(),
            stories: Stories::default(),
            simpler: W::SIMPLER,
            draw_workload: W::draw,
            draw_system: |settings, random| {
                let system = random.map_or_else(W::Protocol::default, |random| W::Protocol::draw(settings, random));
                serde_json::to_value(system).expect("a system's settings can be written as JSON")
            },
            check_workload: W::check,
            check_system: |system| W::Protocol::deserialize(system).map(drop),
            check_action: |action| W::check_action(&W::Action::deserialize(action).map_err(|cause| cause.to_string())?),
        };
        let simulator = Self {
            space,
            play: |space, plan, traced, alert| {
                <W::Protocol as Protocol>::Node::enclose(plan.seed, || {
                    let protocol = W::Protocol::deserialize(&plan.system).expect("the plan is one of this system");
                    engine::play::<W>(&protocol, space, plan, traced, alert)
                })
            },
        };
        simulator.with_stories(themes::general(W::CHIEF, W::Protocol::DETECTS_ROT))
    }

    /// This simulator, with these stories of faults beside the general ones.
    #[must_use]
    pub fn with_stories(mut self, stories: Stories) -> Self {
        self.space.techniques.extend(stories.themes.iter().map(|theme| theme.technique));
        self.space.stories.themes.extend(stories.themes);
        self.space.stories.actions.extend(stories.actions);
        self.space.stories.companions.extend(stories.companions);
        self
    }

    /// The plan of a seed. Which plan a seed gives may change between releases; a saved plan does not.
    ///
    /// # Panics
    /// If the system's `SIZES` are not within 1 to 7.
    pub fn plan(&self, seed: u64, preset: Preset) -> Plan {
        Search::new(&self.space, preset).plan(seed).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Begins a plan that is written by hand.
    pub fn scenario(&self) -> Scenario<'_> {
        Scenario::new(&self.space)
    }

    /// Reads a plan that `replay` saved.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Plan, PlanError> {
        Plan::load(&self.space, path.as_ref())
    }

    /// Plays a plan that this simulator made or loaded. The result is the same every time.
    pub fn run(&self, plan: &Plan) -> Run {
        self.play(plan, false, &mut |_| {})
    }

    /// Plays a plan, and returns its events as `replay --trace` prints them.
    pub fn trace(&self, plan: &Plan) -> String {
        self.play(plan, true, &mut |_| {}).trace.unwrap_or_default().to_string()
    }

    pub(super) fn play(&self, plan: &Plan, traced: bool, alert: Alert) -> Run {
        (self.play)(&self.space, plan, traced, alert)
    }
}
