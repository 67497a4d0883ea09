//! Takes candidates through the worktree, the build and the trials.

mod baseline;
mod campaign;
mod entrant;
mod findings;
mod keys;
mod memory;
mod progress;
mod replay;
mod search;
mod trials;
mod workshop;

use std::path::PathBuf;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::files;
use crate::matrix::{FINGERPRINT_FILE, Fingerprint, Results};
use crate::patch::Sources;
use crate::trial::{SeedList, Stop};
use crate::worktree::{Home, Snapshot};
use baseline::BaselineCheck;
use campaign::Campaign;
use entrant::Entrant;
use memory::Memory;
pub(crate) use replay::replay;
pub use search::{Candidate, Search};
use workshop::Project;

const RESULTS: &str = "results";
const LOGS: &str = "logs";

/// Tries every candidate. The rows of the matrix are in their order.
///
/// What an earlier call found for the same sources is not run again, and if that is everything, nothing is built.
/// Builds start the running program as a wrapper of rustc, so its `main` must be [`crate::cli::main`].
pub fn run(config: &Config, sources: &Sources, search: &Search, candidates: &[Candidate]) -> Result<Results> {
    let project = Project::open(config, sources)?;
    let seeds = search.seeds(config);
    let list = SeedList::new(seeds.first_seed, &config.skip_seeds);
    let stop = Stop::new(seeds.kills, search.impatient);
    let memory = Memory::open(&project, search, &list, stop)?;
    let mut entrants = Entrant::enter_all(candidates, config, &seeds, &memory);
    if !list.has_room_for(entrants.iter().map(|entrant| entrant.budget).fold(seeds.budget, u64::max)) {
        return Err(Error::usage(format_args!("the seeds would run past {}\nhelp: lower `--first-seed`", u64::MAX)));
    }

    let hints = entrants.iter().filter_map(|entrant| entrant.hint);
    let mut baseline = BaselineCheck::new(&project, &memory, &list, seeds.budget, search.jobs(), hints);
    let campaign = Campaign { project: &project, memory: &memory, search, seeds: &list, stop };
    campaign.run(&mut baseline, &mut entrants)?;

    let (report, properties) = baseline.report()?;
    let fingerprint = keys::fingerprint(config, &project.snapshot, seeds);
    findings::collect(&project.home, &memory, candidates, &entrants, (report, properties), fingerprint)
}

/// What [`run`] would say that its results were made from.
pub fn fingerprint(config: &Config, search: &Search) -> Result<Fingerprint> {
    let snapshot = Snapshot::take(&Home::of(config)?, config, &Sources::load(config)?)?;
    Ok(keys::fingerprint(config, &snapshot, search.seeds(config)))
}

/// Keeps `results` for [`last_results`].
pub fn keep_results(config: &Config, results: &Results) -> Result<()> {
    let folder = Home::of(config)?.join(RESULTS);
    let _lock = files::lock_folder(&folder)?;
    results.save(&folder)
}

/// The results that were last kept for this project.
pub fn last_results(config: &Config) -> Result<Results> {
    let folder = Home::of(config)?.join(RESULTS);
    if !folder.join(FINGERPRINT_FILE).exists() {
        return Err(Error::usage("this project has no results yet\nhelp: `mutate run` makes them"));
    }
    Results::load(&folder)
}

/// The folder with each tried mutant's diff, build errors and first failing output.
pub fn logs(config: &Config) -> Result<PathBuf> {
    Ok(Home::of(config)?.join(LOGS))
}
