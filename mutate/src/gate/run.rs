//! Runs the mutants that the gate judges, each until it is caught or luck is ruled out.

use std::collections::HashMap;

use super::base::Base;
use super::doubt::{Loss, MEASURED_CATCHES, Trend};
use crate::config::{Config, Mutant};
use crate::engine::{self, Candidate, Effort, Goal, Search};
use crate::error::Result;
use crate::format::{counted, number};
use crate::matrix::{Results, Row, Verdict};
use crate::patch::Sources;
use crate::terminal;

/// Runs `mutants` afresh, spending as few seeds as the base allows. Unless the gate is to run `with_survivors`, a known
/// survivor is only built, and a mutant that is known to crash is not searched for a kill.
pub(crate) fn run(
    config: &Config,
    base: &Base,
    search: &Search,
    mutants: &[&Mutant],
    with_survivors: bool,
) -> Result<Results> {
    let sources = Sources::load(config)?;
    let edits: Vec<_> = config.mutants.iter().map(Mutant::edits_hash).collect();
    let earlier = base.pair(config.mutants.iter().zip(&edits).map(|(it, edits)| (it.name.as_str(), edits.as_str())));
    let (mut rows, mut unchanged) = (HashMap::new(), HashMap::new());
    for ((mutant, edits), row) in config.mutants.iter().zip(&edits).zip(earlier) {
        rows.extend(row.map(|row| (&mutant.name, row)));
        unchanged.extend(row.filter(|row| row.edits == *edits).map(|row| (&mutant.name, (mutant, row))));
    }
    let mut candidates = Vec::new();
    for (mutant, mutation) in mutants.iter().zip(sources.apply_all(mutants)) {
        let known = if with_survivors { None } else { unchanged.get(&mutant.name).map(|(_, row)| row.verdict) };
        let effort = match known {
            Some(Verdict::Survived) => Effort::Build,
            Some(Verdict::Crashed) if !search.full => Effort::Crashes(MEASURED_CATCHES),
            _ => Effort::Search,
        };
        candidates.push(Candidate { mutant, mutation, earlier: rows.get(&mutant.name).copied(), effort });
    }

    // An `accept` that this change adds covers a loss, so that need not be made certain.
    unchanged.retain(|name, (mutant, row)| mutant.accept.is_none() || base.accept(name, Some(row)).is_some());
    let further = |config: &Config, rows: &[Row]| {
        let trends = rows.iter().map(|now| base.trend(config, unchanged.get(&now.name)?.1, now));
        goals(config, search, &Vec::from_iter(trends))
    };
    let search =
        Search { fresh: true, fail_fast: true, hints: true, kills: search.kills.or(Some(1)), ..search.clone() };
    let mut results = engine::run_further(config, &sources, &search, &candidates, &further)?;
    for (row, candidate) in results.matrix.mutants.iter_mut().zip(&candidates) {
        if let Some(before) = candidate.earlier
            && candidate.effort == Effort::Build
            && row.verdict == Verdict::Survived
        {
            row.cause = before.cause;
        }
    }
    Ok(results)
}

/// How far the next round goes in the harness at hand.
fn goals(config: &Config, search: &Search, trends: &[Option<Trend>]) -> Vec<Option<Goal>> {
    let is_last = config.harnesses.last().is_some_and(|last| last.name == config.harness.name);
    let is_lost = |trend: &Trend| trend.now.verdict == Verdict::Survived && trend.loss() == Loss::Certain;
    if is_last && trends.iter().flatten().any(is_lost) {
        return Vec::new();
    }
    let budget = search.budget.unwrap_or(config.harness_budget());
    let goals: Vec<_> = trends.iter().map(|trend| trend.and_then(|trend| trend.goal(budget))).collect();
    let is_open = |(trend, goal): &(&Option<Trend>, &Option<Goal>)| {
        trend.zip(**goal).is_some_and(|(trend, goal)| trend.loss() == Loss::Doubtful && goal.seeds > trend.now.runs)
    };
    let open: Vec<_> =
        trends.iter().zip(&goals).filter(is_open).filter_map(|(_, goal)| Some(goal.as_ref()?.seeds)).collect();
    if let Some(&most) = open.iter().max() {
        let (mutants, most) = (counted(open.len() as u64, "mutant"), number(most));
        terminal::note(format_args!("Going on to seed {most} for {mutants} that luck may have hidden"));
    }
    goals
}
