//! The `check-determinism` command.

use std::io::{self, Write};
use std::num::NonZero;

use clap::Args;

use super::options::{Options, seeds};
use super::output::Error;
use crate::kernel::simulator::Simulator;

#[derive(Args)]
pub(super) struct CheckDeterminism {
    /// How many seeds to run
    #[arg(long, value_name = "N", default_value = "100")]
    seeds: NonZero<u64>,
    /// The first of them
    #[arg(long, value_name = "S", default_value_t = 1)]
    first_seed: u64,
    /// Run only this seed
    #[arg(long, value_name = "N", conflicts_with_all = ["seeds", "first_seed"])]
    seed: Option<u64>,
    #[command(flatten)]
    options: Options,
}

impl CheckDeterminism {
    pub fn execute(&self, simulator: &Simulator) -> Result<bool, Error> {
        let search = self.options.search(simulator)?;
        let seeds = self.seed.map_or_else(|| seeds(self.first_seed, self.seeds), |seed| Ok(seed..=seed))?;
        for seed in seeds.clone() {
            let plan = search.plan(seed)?;
            let difference = if plan == search.plan(seed)? {
                simulator.check_determinism(&plan).err().map(|divergence| divergence.to_string())
            } else {
                Some("two draws of its plan differ, so the system's `draw` does not repeat\n".to_owned())
            };
            if let Some(difference) = difference {
                writeln!(io::stdout(), "seed {seed}: {difference}")?;
                writeln!(io::stdout(), "Look for a HashMap's order, a clock, a thread, a static or other randomness.")?;
                return Ok(false);
            }
        }
        writeln!(io::stdout(), "seeds {} to {}: each gives the same run twice", seeds.start(), seeds.end())?;
        Ok(true)
    }
}
