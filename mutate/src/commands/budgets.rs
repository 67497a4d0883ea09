//! `mutate run --set-budgets`: gives each mutant the seeds with which the whole matrix repeats.

use std::collections::{BTreeMap, HashMap};

use crate::config::Config;
use crate::engine::{self, Candidate, Goal, Search};
use crate::error::Result;
use crate::format::{counted, number, one_line};
use crate::matrix::{Luck, Results, Row, Verdict};
use crate::patch::Sources;
use crate::terminal;
use crate::verdict::MOST_CRASHES;

/// A rate is measured to so many catches, in at most so many times the common budget.
const CATCHES: u64 = 10;
const MOST_BUDGETS: u64 = 25;
/// About so many failures blame a mutant, if the harness does not repeat.
const SAMPLED_CATCHES: u64 = 6;

/// Runs `candidates`, measures those that their budget may miss, and writes into the config the budgets that they need.
pub(super) fn measure_and_set(
    config: &Config,
    sources: &Sources,
    search: &Search,
    candidates: &[Candidate],
) -> Result<Results> {
    let earlier: HashMap<_, _> = candidates.iter().filter_map(|it| Some((&it.mutant.name, it.earlier?))).collect();
    let further = |config: &Config, rows: &[Row]| {
        let luck = Luck::among(rows.iter().filter_map(Row::failure_rate));
        let goal = |row: &Row| {
            let earlier =
                earlier.get(&row.name).and_then(|it| it.in_harness(&config.harness.name, config.is_at_first_harness()));
            goal(config, luck, row, earlier)
        };
        rows.iter().map(goal).collect()
    };
    let mut results = engine::run_further(config, sources, search, candidates, &further)?;

    let (luck, mut budgets) = (Luck::of(&results.matrix), BTreeMap::<String, BTreeMap<_, _>>::new());
    for layer in config.layers(&[])? {
        let harness = &layer.harness.name;
        for row in &mut results.matrix.mutants {
            let Some(own) = row.in_harness(harness, layer.is_at_first_harness()) else { continue };
            let present = own.budget.unwrap_or(layer.harness_budget());
            let needed = needed(&layer, luck, own).filter(|&it| it > present || may_crash_first(&layer, own, it));
            let needed = needed.map(|seeds| seeds.max(present));
            let Some(budget) = needed.map(rounded_up) else { continue };
            terminal::print(format_args!("{}: budget = {}", one_line(&row.name), number(budget)))?;
            budgets.entry(row.name.clone()).or_default().insert(harness.clone(), budget);
            row.harnesses.entry(harness.clone()).and_modify(|own| own.budget = Some(budget));
            if row.harnesses.is_empty() || row.harness == *harness {
                row.budget = Some(budget);
            }
        }
    }
    if !budgets.is_empty() {
        config.set_budgets(&budgets)?;
    }
    terminal::print(format_args!("Set the budget of {}.\n", counted(budgets.len() as u64, "mutant")))?;
    Ok(results)
}

/// How much further to search for a mutant with this `row`. One that was caught `earlier` may just have been unlucky.
fn goal(config: &Config, luck: Luck, row: &Row, earlier: Option<&Row>) -> Option<Goal> {
    let was_killed = earlier.is_some_and(|earlier| earlier.verdict == Verdict::Killed);
    let is_missed = earlier.is_some_and(|earlier| earlier.is_caught() && earlier.verdict < row.verdict);
    let is_doubtful = needed(config, luck, row)
        .is_some_and(|seeds| seeds > config.harness_budget() || may_crash_first(config, row, seeds));
    let crashes = if was_killed || row.verdict == Verdict::Killed { u64::MAX } else { CATCHES };
    let goal = Goal { seeds: config.harness_budget().saturating_mul(MOST_BUDGETS), kills: CATCHES, crashes };
    (config.harness.is_seeded() && (is_doubtful || is_missed)).then_some(goal)
}

/// The seeds that catch a mutant again, but for its share of the odds.
fn needed(config: &Config, luck: Luck, row: &Row) -> Option<u64> {
    let rate = row.failure_rate().filter(|_| config.harness.is_seeded())?;
    Some(luck.seeds_for_more_than(rate, if config.harness.is_deterministic { 0 } else { SAMPLED_CATCHES - 1 }))
}

/// Whether crashes would end the search of a killed mutant within so many `seeds`. They do not, under its own budget.
fn may_crash_first(config: &Config, row: &Row, seeds: u64) -> bool {
    let is_capped = config.harness.is_deterministic && row.budget.is_none() && row.verdict == Verdict::Killed;
    is_capped && row.crashes.saturating_mul(seeds) >= MOST_CRASHES * row.runs
}

/// With two digits that are not zero.
fn rounded_up(seeds: u64) -> u64 {
    let unit = 10u64.pow(seeds.ilog10().saturating_sub(1));
    seeds.div_ceil(unit).saturating_mul(unit)
}
