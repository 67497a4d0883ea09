//! Runs survivors further: beside the unmutated code, and on seeds past their budget.

use std::time::{Duration, Instant};

use super::contrast::{Profile, standouts};
use super::explanation::{Departure, Explanation, Fall};
use crate::engine::{Goal, Project, Session, Task, Terms};
use crate::error::Result;
use crate::language::Output;
use crate::matrix::Rate;
use crate::verdict::Shape;

/// How long each side of a comparison runs, and on how many seeds. A suite without seeds runs twice.
const CONTRAST_TIME: Duration = Duration::from_secs(10);
const CONTRASTED_SEEDS: [u64; 2] = [200, 2000];
/// How long the search goes on, to how many times the budget, and to how many kills.
const SEARCH_TIME: Duration = Duration::from_secs(30);
const MOST_BUDGETS: u64 = 100;
const KILLS: u64 = 3;

/// Adds to `explanation` how the runs of `task` differ from the baseline's. It is one of so many `survivors`.
pub(super) fn compare<'a>(
    (project, terms): (&Project, &Terms),
    session: &mut Session<'_, 'a>,
    task: &Task<'a>,
    survivors: u32,
    explanation: &mut Explanation,
) -> Result<()> {
    let never_differs = explanation.condition_differed.as_ref().is_some_and(|runs| runs.times == 0);
    let is_unreached = explanation.reached.as_ref().is_some_and(|runs| runs.times == 0);
    if explanation.changed_runs.map_or(never_differs || is_unreached, |runs| runs == 0) {
        return Ok(());
    }
    project.progress.stage("Comparing its runs with the baseline's");
    let (is_seeded, time) = (explanation.is_seeded, CONTRAST_TIME / survivors);
    let count = terms.budget.clamp(CONTRASTED_SEEDS[0], CONTRASTED_SEEDS[1]);
    let mut seeds: Vec<_> = (0..count).map(|position| terms.rules.seeds.at(position)).collect();
    // Time may run out, and a run that does not change shows nothing of the mutant.
    seeds.sort_by_key(|seed| !task.tally.changed_seeds.contains(seed));
    let (seeds, time) = if is_seeded { (seeds, time) } else { (vec![seeds[0]; 2], CONTRAST_TIME * 100) };
    for shape in shapes(session, task, explanation) {
        let profile = |observed| Profile::of(observed, is_seeded);
        let baseline = session.observe(None, &shape, &seeds, time, profile)?;
        let seeds: Vec<_> = baseline.iter().map(|profile| profile.seed).collect();
        let mutant = session.observe(Some(task), &shape, &seeds, time * 2, profile)?;
        explanation.stands_out.extend(standouts(&baseline, &mutant, is_seeded));
    }

    let Some(&seed) = task.tally.changed_seeds.first().filter(|_| session.setup.summary.has_traces) else {
        return Ok(());
    };
    let mut trace =
        |task| session.observe(task, &Shape::whole(0), &[seed], time, |it| it.events).map(|all| all.concat());
    explanation.departure = Departure::between(seed, &trace(None)?, &trace(Some(task))?);
    explanation.same_trace = explanation.departure.is_none().then_some(seed);
    Ok(())
}

/// The processes in which to compare: the tests that reach the site where those are known, and else their programs.
fn shapes(session: &Session, task: &Task, explanation: &Explanation) -> Vec<Shape> {
    let reaching = |name: &String| explanation.reached.iter().flat_map(|runs| &runs.tests).any(|it| it.name == *name);
    let programs = session.setup.baseline.programs.iter().enumerate();
    let programs = programs.filter(|(at, _)| task.tally.programs.is_empty() || task.tally.programs.contains(at));
    let whole = |at| Shape { output: Output::Traced, ..Shape::whole(at) };
    programs
        .map(|(at, program)| whole(at).picking(program.tests.iter().map(|it| it.name.clone()).filter(reaching)))
        .collect()
}

/// Goes on with `tasks`, past their budgets, for a while.
pub(super) fn search_on<'a>(session: &mut Session<'_, 'a>, tasks: &mut [&mut Task<'a>]) -> Result<()> {
    let (started, budgets) = (Instant::now(), Vec::from_iter(tasks.iter().map(|task| task.facts.budget)));
    let run_time: Duration = session.setup.baseline.programs.iter().map(|program| program.elapsed).sum();
    let mut seeds = (SEARCH_TIME / 16).div_duration_f64(run_time * tasks.len() as u32).max(1.0) as u64;
    while started.elapsed() < SEARCH_TIME && run_time < SEARCH_TIME {
        let (round, mut pending) = (Instant::now(), Vec::new());
        for (task, budget) in tasks.iter_mut().zip(&budgets) {
            let seeds = task.tally.counts.runs.saturating_add(seeds).min(budget.saturating_mul(MOST_BUDGETS));
            if session.has(task) && task.aim_at(Goal { seeds, kills: KILLS, crashes: task.facts.stop.crashes }) {
                pending.push(&mut **task);
            }
        }
        if pending.is_empty() {
            break;
        }
        session.try_all(pending)?;
        // The next round takes half of the time that is left, or all of it near the end.
        let left = SEARCH_TIME.saturating_sub(started.elapsed());
        let share = if left > SEARCH_TIME / 4 { left / 2 } else { left };
        seeds = (seeds as f64 * share.div_duration_f64(round.elapsed()).min(8.0)).ceil() as u64;
    }
    Ok(())
}

/// The kills that the search has found for a mutant that survived its budget.
pub(super) fn fall(task: &Task) -> Option<Fall> {
    let row = task.tally.row();
    let rate = row.kill_rate()?;
    Some(Fall { seed: row.seed?, property: row.property, kills: row.kills, budget: Rate::safe_budget(&[rate])? })
}
