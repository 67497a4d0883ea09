//! The stages of a search, in their order.

use super::memory::{Memory, Summary};
use super::options::{Candidate, Search, Terms};
use super::project::Project;
use super::session::Session;
use super::task::{Goal, Task};
use super::{keys, results};
use crate::config::Config;
use crate::error::Result;
use crate::files;
use crate::format::one_line;
use crate::matrix::{Fingerprint, Results, Row, Verdict};
use crate::patch::Sources;
use crate::trial::BASELINE_NAME;

/// Given a harness and the rows so far, says how far each mutant's search goes on, if it does.
pub(crate) type Further<'f> = &'f dyn Fn(&Config, &[Row]) -> Vec<Option<Goal>>;

/// Tries every candidate within its budget. The rows of the matrix are in their order.
///
/// What an earlier call found for the same sources is not run again, and if that is everything, nothing is built.
pub(crate) fn run(config: &Config, sources: &Sources, search: &Search, candidates: &[Candidate]) -> Result<Results> {
    run_further(config, sources, search, candidates, &|_, _| Vec::new())
}

/// The same, with each harness going on for as long as `further` asks.
pub(crate) fn run_further(
    config: &Config,
    sources: &Sources,
    search: &Search,
    candidates: &[Candidate],
    further: Further,
) -> Result<Results> {
    let (mut left, mut layers) = (candidates.to_vec(), Vec::new());
    for layer in config.layers(&search.harnesses)? {
        // A config with no mutants is there to try its baselines.
        if left.is_empty() && !candidates.is_empty() {
            break;
        }
        let results = run_harness(&layer, sources, search, &left, further)?;
        let goes_on = |row: &Row| row.goes_on() || search.every_harness && row.verdict == Verdict::Killed;
        left = left.into_iter().zip(&results.matrix.mutants).filter(|(_, row)| goes_on(row)).map(|it| it.0).collect();
        layers.push((layer.harness.name, results));
    }
    Ok(if config.harnesses.len() > 1 { Results::stack(layers) } else { layers.remove(0).1 })
}

fn run_harness(
    config: &Config,
    sources: &Sources,
    search: &Search,
    candidates: &[Candidate],
    further: Further,
) -> Result<Results> {
    let terms = Terms::new(config, search)?;
    let project = Project::open(config, sources, &[])?;
    if config.harnesses.len() > 1 {
        project.progress.note(format_args!("In the harness `{}`:", one_line(&config.harness.name)));
    }
    let memory = Memory::open(&project, &terms, search.fresh)?;
    let mut tasks: Vec<_> = candidates.iter().filter_map(|it| Task::new(it, config, &terms)).collect();
    tasks.iter_mut().for_each(|task| task.tally = memory.tally(task));
    let names = tasks.iter().map(|task| task.name).chain([BASELINE_NAME]);
    let traces: Vec<_> = names.map(|name| project.cache.traces_of(name)).collect();
    if config.is_at_first_harness() {
        traces.iter().try_for_each(|folder| files::remove(folder))?;
    }
    let summary = try_in_rounds(&project, &terms, &memory, &mut tasks, further);
    if terms.rules.is_sampled && traces.iter().any(|folder| folder.exists()) {
        project.progress.note(format_args!("The traces of failed trials are in {}", project.cache.traces().display()));
    }
    let summary = summary?;
    project.progress.finish();
    let read = project.snapshot.untracked().filter(|path| project.read_log.has(path));
    let fingerprint = Fingerprint {
        untracked: read.filter_map(|path| project.snapshot.portable(path)).collect(),
        ..keys::fingerprint(config, &project.snapshot, search.seeds(config))
    };
    results::collect(&project, &memory, candidates, &tasks, summary, fingerprint)
}

/// Takes `tasks` to their verdicts, and then to each goal that `further` sets. Gives what the baseline did.
fn try_in_rounds<'a>(
    project: &'a Project<'a>,
    terms: &Terms,
    memory: &Memory,
    tasks: &mut [Task<'a>],
    further: Further,
) -> Result<Summary> {
    let (known, mut session) = (memory.summary(terms.budget), None::<Session>);
    let mut pending: Vec<_> = tasks.iter_mut().filter(|task| task.is_pending()).collect();
    loop {
        if !pending.is_empty() || known.is_none() {
            if let Some(mut unfit) = session.take_if(|session| !pending.iter().all(|task| session.has(task))) {
                unfit.close()?;
            }
            let open = session.take().map_or_else(|| Session::open(project, terms, memory, &mut pending), Ok)?;
            session.insert(open).try_all(pending)?;
        }
        let goals = further(project.config, &Vec::from_iter(tasks.iter().map(Task::row)));
        pending = tasks.iter_mut().zip(goals).filter_map(|(task, goal)| task.aim_at(goal?).then_some(task)).collect();
        if pending.is_empty() {
            break;
        }
    }
    match session {
        Some(mut session) => session.close().map(|()| session.setup.summary),
        None => Ok(known.expect("without a baseline, a session has been opened")),
    }
}
