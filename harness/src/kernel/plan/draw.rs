//! From a seed to a plan.

use serde_json::Value;

use super::check;
use super::pins::{self, Pin};
use super::schedule::{self, Schedule};
use super::settings::Settings;
use super::space::Space;
use super::value::{Plan, PlanError, VERSION};
use crate::kernel::random::{Concern, Random};

/// How often a seed draws its settings, until they suit the pinned ones. As many seeds show which settings there are.
const MOST_DRAWS: u64 = 300;

/// How seeds become plans.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Preset {
    /// Fixed settings and uniform faults: 5 nodes, 3 clients, 6 s, a fault every 80 to 400 ms, a 4 ms fsync.
    Classic,
    /// Each seed draws its own settings and kinds of fault.
    Varied,
    /// As varied, with faults aimed at the moments that the system announces.
    #[default]
    Aimed,
}

/// A preset, and what the user has changed of it.
#[derive(Clone, Debug)]
pub struct Search<'a> {
    space: &'a Space,
    preset: Preset,
    /// The names of the techniques that are left out.
    without: Vec<String>,
    pins: Vec<Pin>,
    ignore: Vec<String>,
}

impl<'a> Search<'a> {
    pub fn new(space: &'a Space, preset: Preset) -> Self {
        Self { space, preset, without: Vec::new(), pins: Vec::new(), ignore: Vec::new() }
    }

    pub fn leave_out(&mut self, name: &str) {
        for technique in self.space.techniques.iter().filter(|technique| technique.name.eq_ignore_ascii_case(name)) {
            self.without.push(technique.name.to_owned());
            self.pins.extend(technique.without.iter().map(|(path, value)| Pin::new(path, value)));
        }
    }

    pub fn ignore(&mut self, property: &str) -> Result<(), PlanError> {
        check::property(self.space, property).map_err(|cause| PlanError { what: format!("`{property}`"), cause })?;
        self.ignore.push(property.to_owned());
        Ok(())
    }

    /// Of two pins of one setting, the later one holds.
    pub fn pin(&mut self, pins: impl IntoIterator<Item = Pin>) -> Result<(), PlanError> {
        let mut known = None;
        for mut pin in pins {
            let known = known.get_or_insert_with(|| self.samples().flat_map(|plan| pins::paths(&plan)).collect());
            pin.complete(known).map_err(|cause| PlanError { what: format!("`{pin}`"), cause })?;
            self.pins.push(pin);
        }
        Ok(())
    }

    pub fn plan(&self, seed: u64) -> Result<Plan, PlanError> {
        let mut plan = self.settings(seed)?;
        let random = Random::new(seed, Concern::Faults);
        plan.faults = match self.preset {
            Preset::Classic => schedule::uniform(&plan.settings, random),
            preset => Schedule::new(self.space, &plan.settings, &self.without, preset == Preset::Aimed, random).draw(),
        };
        Ok(plan)
    }

    /// Applies the user's changes to a plan that was saved.
    pub fn amend(&self, plan: &mut Plan) -> Result<(), PlanError> {
        self.finish(plan).map_err(|cause| self.refuse(cause))
    }

    /// The seed's plan, with no faults yet.
    pub(super) fn settings(&self, seed: u64) -> Result<Plan, PlanError> {
        let mut streams = (Random::new(seed, Concern::Settings), Random::new(seed, Concern::System));
        let mut drawn = self.draw(seed, &mut streams);
        for _ in 1..MOST_DRAWS {
            drawn = drawn.or_else(|_| self.draw(seed, &mut streams));
        }
        drawn.map_err(|cause| self.refuse(cause))
    }

    /// Each layer of settings is pinned before the next is drawn, since that may depend on it.
    fn draw(&self, seed: u64, (common, own): &mut (Random, Random)) -> Result<Plan, String> {
        let (space, varies) = (self.space, self.preset != Preset::Classic);
        let settings = if varies {
            Settings::draw(&space.sizes, space.has_spares, common)
        } else {
            Settings::classic(&space.sizes)
        };
        let mut plan = Plan { version: VERSION, seed, settings, system: Value::Null, faults: Vec::new() };
        plan.pin(&self.pins)?;
        check::settings(space, &plan.settings)?;
        (space.draw_workload)(&mut plan.settings, varies.then_some(common));
        plan.pin(&self.pins)?;
        plan.system = (space.draw_system)(&plan.settings, varies.then_some(own));
        self.finish(&mut plan)?;
        Ok(plan)
    }

    fn finish(&self, plan: &mut Plan) -> Result<(), String> {
        plan.settings.ignore.extend_from_slice(&self.ignore);
        if let Some(Pin { path, .. }) = plan.pin(&self.pins)? {
            return Err(format!("the group that holds `{path}` is switched off; set that group as a whole"));
        }
        if self.pins.is_empty() { Ok(()) } else { check::plan(self.space, plan) }
    }

    /// Plans that have between them every setting, those that are only sometimes there too.
    fn samples(&self) -> impl Iterator<Item = Plan> {
        let presets = [Preset::Classic].into_iter().chain((0..MOST_DRAWS).map(|_| Preset::Varied));
        (0..).zip(presets).filter_map(|(seed, preset)| Search::new(self.space, preset).settings(seed).ok())
    }

    fn refuse(&self, cause: String) -> PlanError {
        let pins: Vec<_> = self.pins.iter().map(|pin| format!("`{pin}`")).collect();
        PlanError { what: if pins.is_empty() { "the system's settings".to_owned() } else { pins.join(", ") }, cause }
    }
}
