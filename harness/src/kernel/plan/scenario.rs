//! A plan that is written by hand.

use serde::Serialize;

use super::check;
use super::draw::{Preset, Search};
use super::fault::{Fault, Start};
use super::pins::Pin;
use super::space::Space;
use super::value::{Plan, PlanError};

/// Builds a plan in code, for a test of one situation. It begins with the settings of [`Preset::Classic`], on a network
/// that loses and repeats nothing, and has no faults but those that are added.
#[derive(Clone, Debug)]
#[must_use]
pub struct Scenario<'a> {
    space: &'a Space,
    seed: u64,
    pins: Vec<Pin>,
    ignore: Vec<String>,
    faults: Vec<Fault>,
}

impl<'a> Scenario<'a> {
    pub(in crate::kernel) fn new(space: &'a Space) -> Self {
        let blank = Self { space, seed: 1, pins: Vec::new(), ignore: Vec::new(), faults: Vec::new() };
        blank.set("network.loss", 0).set("network.duplication", 0)
    }

    /// Chooses other latencies, calls and torn writes.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fixes a setting, as `--set` does.
    pub fn set(mut self, path: &str, value: impl Serialize) -> Self {
        let value = serde_json::to_value(value).expect("a setting can be written as JSON");
        self.pins.push(Pin { path: path.to_owned(), value });
        self
    }

    /// Turns a property off, as `--ignore` does.
    pub fn ignore(mut self, property: &str) -> Self {
        self.ignore.push(property.to_owned());
        self
    }

    /// Adds a fault. Unless it has a time of its own, it starts when the one before it strikes, or if it is the first,
    /// at 0.
    pub fn fault(mut self, fault: Fault) -> Self {
        let is_adrift = self.faults.is_empty() && fault.start == Start::Chained;
        self.faults.push(if is_adrift { fault.at(0) } else { fault });
        self
    }

    /// The plan, if its settings and faults are ones that this system can have.
    pub fn build(self) -> Result<Plan, PlanError> {
        let mut search = Search::new(self.space, Preset::Classic);
        search.pin(self.pins)?;
        self.ignore.iter().try_for_each(|property| search.ignore(property))?;
        let mut chains: Vec<_> = self.faults.chunk_by(|_, next| next.start == Start::Chained).collect();
        chains.sort_by_key(|chain| chain[0].start);
        let plan = Plan { faults: chains.concat(), ..search.settings(self.seed)? };
        let refuse = |cause| PlanError { what: "the scenario".to_owned(), cause };
        check::plan(self.space, &plan).map_err(refuse)?;
        let duration = plan.settings.duration;
        if chains.last().is_some_and(|chain| chain[0].start >= Start::At(duration)) {
            return Err(refuse(format!("a fault starts after the `duration` of {duration} microseconds")));
        }
        Ok(plan)
    }
}
