//! The options that say which plans to run.

use std::num::NonZero;
use std::ops::RangeInclusive;

use clap::Args;

use super::output::Error;
use crate::kernel::plan::{Pin, Plan, Preset, Search};
use crate::kernel::simulator::Simulator;

/// How seeds become plans.
#[derive(Args, Clone)]
pub(super) struct Options {
    /// How seeds choose their settings and faults
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    preset: Preset,
    /// Inject faults for this many seconds of virtual time
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=3600))]
    duration: Option<u64>,
    /// Fix a setting of the simulator or of the system, as in `--set nodes=3`. `replay --save` shows them all
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<Pin>,
    /// Do not check this property
    #[arg(long, value_delimiter = ',', value_name = "PROPERTY")]
    pub ignore: Vec<String>,
    /// Leave out parts of the search, to measure their worth
    #[arg(long, value_delimiter = ',', value_name = "TECHNIQUE", ignore_case = true)]
    without: Vec<String>,
    /// Let some syncs report success without flushing. This breaks correct systems too
    #[arg(long)]
    pub lying_fsync: bool,
}

impl Options {
    pub fn search<'a>(&self, simulator: &'a Simulator) -> Result<Search<'a>, Error> {
        let mut search = Search::new(&simulator.space, self.preset);
        self.without.iter().for_each(|technique| search.leave_out(technique));
        search
            .pin(self.duration.map(|seconds| Pin { path: "duration".into(), value: (seconds * 1_000_000).into() }))?;
        search.pin(self.lying_fsync.then(|| Pin::new("hosts.lying_fsync", "250")))?;
        self.with_changes(search)
    }

    /// Applies `--set` and `--ignore` to a saved plan. The other options are about drawing one.
    pub fn amend(&self, simulator: &Simulator, mut plan: Plan) -> Result<Plan, Error> {
        self.with_changes(Search::new(&simulator.space, self.preset))?.amend(&mut plan)?;
        Ok(plan)
    }

    fn with_changes<'a>(&self, mut search: Search<'a>) -> Result<Search<'a>, Error> {
        search.pin(self.set.clone())?;
        self.ignore.iter().try_for_each(|property| search.ignore(property))?;
        Ok(search)
    }
}

pub(super) fn seeds(first: u64, count: NonZero<u64>) -> Result<RangeInclusive<u64>, Error> {
    Ok(first..=first.checked_add(count.get() - 1).ok_or(Error::Seeds)?)
}
