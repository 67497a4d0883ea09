//! The engine's entry points.

use super::context::Context;
use super::memory::Memory;
use super::options::{Candidate, Search, Selection, Terms};
use super::plan::Task;
use super::project::Project;
use super::{keys, pipeline, results};
use crate::config::Config;
use crate::error::Result;
use crate::matrix::{Fingerprint, Results, Supplement};
use crate::patch::Sources;
use crate::worktree::{Cache, Snapshot};

/// Tries every candidate. The rows of the matrix are in their order.
///
/// What an earlier call found for the same sources is not run again, and if that is everything, nothing is built.
/// Builds start the running program in place of the compiler, so its `main` must be `mutate::cli::main`.
pub fn run(config: &Config, sources: &Sources, search: &Search, candidates: &[Candidate]) -> Result<Results> {
    run_with(config, sources, search, &Selection::default(), candidates).map(|(results, _)| results)
}

/// The same, with a say in which tests run.
pub(crate) fn run_with(
    config: &Config,
    sources: &Sources,
    search: &Search,
    selection: &Selection,
    candidates: &[Candidate],
) -> Result<(Results, Supplement)> {
    let project = Project::open(config, sources)?;
    let terms = Terms::new(config, search, selection);
    let memory = Memory::open(&project, &terms, search.fresh)?;
    let mut tasks: Vec<_> = candidates.iter().filter_map(|it| Task::new(it, config, &terms, selection)).collect();
    terms.check_seeds(tasks.iter().map(|task| task.budget).max().unwrap_or(0))?;
    tasks.iter_mut().for_each(|task| task.tally = memory.tally(task));
    let summary = match memory.summary(terms.budget) {
        Some(summary) if tasks.iter().all(|task| task.is_done(terms.stop)) => summary,
        _ => pipeline::search(Context::new(&project, terms, &memory)?, &mut tasks, &mut |_, _| {})?,
    };
    project.progress.finish();
    let fingerprint = keys::fingerprint(config, &project.snapshot, search.seeds(config));
    let supplement = results::supplement(config, &tasks, summary.control.clone());
    Ok((results::collect(&project.cache, &memory, candidates, &tasks, summary, fingerprint)?, supplement))
}

/// What [`run`] would say that its results were made from.
pub fn fingerprint(config: &Config, search: &Search) -> Result<Fingerprint> {
    let snapshot = Snapshot::take(&Cache::of(config)?, config, &Sources::load(config)?)?;
    Ok(keys::fingerprint(config, &snapshot, search.seeds(config)))
}
