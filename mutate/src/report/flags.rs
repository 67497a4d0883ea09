//! What every report says of a mutant and of the whole, in the same words.

use crate::format::{counted, number, percent};
use crate::matrix::{Confidence, Matrix, PANIC, Rate, Row, Supplement, TOLERATED_MISS, Verdict};

/// The totals, as in `12 mutants: 11 killed, 1 crashed, 0 survived, 0 invalid`.
pub fn totals(matrix: &Matrix) -> String {
    let accepted = matrix.mutants.iter().filter(|row| row.is_accepted()).count();
    let counts = Verdict::ALL.map(|verdict| match (verdict, matrix.count(verdict)) {
        (Verdict::Survived, count) if accepted > 0 => format!("{count} survived ({accepted} accepted)"),
        (_, count) => format!("{count} {verdict}"),
    });
    format!("{}: {}", counted(matrix.mutants.len() as u64, "mutant"), counts.join(", "))
}

/// Why a row needs attention, if it does. It names no seed or count, so it changes only when the verdict does.
pub fn concern(row: &Row) -> Option<String> {
    let meaning = row.meaning().unwrap_or("no property objected");
    let outcome = row.outcome();
    match row.verdict {
        Verdict::Invalid => Some(format!("is {outcome}: {meaning}")),
        Verdict::Survived if row.is_accepted() => None,
        Verdict::Survived if row.accept.is_some() => Some(format!("{outcome}: {meaning}, which no accept can cover")),
        Verdict::Survived => Some(format!("{outcome}: {meaning}")),
        Verdict::Killed | Verdict::Crashed if row.accept.is_some() => {
            Some(format!("is {outcome}, so its accept is out of date"))
        }
        Verdict::Crashed if row.expect.as_deref() != Some(PANIC) => Some(format!("only {outcome}: {meaning}")),
        Verdict::Killed | Verdict::Crashed => None,
    }
}

/// The rows that need attention, worst first, each with its concern.
pub fn concerns(matrix: &Matrix) -> Vec<(&Row, String)> {
    let mut concerns: Vec<_> = matrix.mutants.iter().filter_map(|row| Some((row, concern(row)?))).collect();
    concerns.sort_by_key(|(row, _)| std::cmp::Reverse(row.verdict));
    concerns
}

/// What is doubtful about how a mutant was caught.
pub fn flags(matrix: &Matrix, supplement: &Supplement, row: &Row) -> Vec<String> {
    let mut flags = Vec::new();
    let unmet = row.expect.as_ref().filter(|&expect| match row.verdict {
        Verdict::Killed => !row.is_killed_by(expect),
        Verdict::Crashed => expect != PANIC,
        Verdict::Survived | Verdict::Invalid => false,
    });
    flags.extend(unmet.map(|expect| format!("expected {expect}")));
    let budget = row.budget.unwrap_or(matrix.budget);
    let rate = row.failure_rate().filter(|_| supplement.control.is_none());
    if let Some(odds) = rate.map(|rate| rate.miss_odds(budget)).filter(|&odds| odds > TOLERATED_MISS) {
        flags.push(format!("rare: {} odds that a budget of {} misses it", percent(odds), number(budget)));
    }
    let failed = if row.verdict == Verdict::Survived { row.kills + row.crashes } else { 0 };
    if let Some(Confidence { controls, failed_controls, .. }) =
        supplement.confidence.get(&row.name).filter(|_| failed > 0)
    {
        let runs = counted(row.runs, "run");
        flags.push(format!(
            "failed {failed} of {runs} and the control {failed_controls} of {controls}, which may be chance"
        ));
    }
    if row.flaky > 0 {
        flags.push(format!("flaky: {} failed only once", counted(row.flaky, "run")));
    }
    if row.undecided > 0 {
        flags.push(format!("{} undecided", counted(row.undecided, "run")));
    }
    flags
}

/// How sure a verdict is, if the harness does not repeat.
pub fn confidence(supplement: &Supplement, row: &Row) -> Option<String> {
    let sure = supplement.confidence.get(&row.name)?;
    Some(match sure.rules_out {
        Some(rate) => format!("rules out a catch rate of {} or more", percent(rate)),
        None => format!("{:.2}% confidence", sure.confidence * 100.0),
    })
}

/// What the unmutated code did, as a sentence.
pub fn baseline(matrix: &Matrix, supplement: &Supplement) -> String {
    let (runs, undecided) = (matrix.baseline.runs, number(matrix.baseline.undecided));
    match &supplement.control {
        None if supplement.is_seedless => "The unmutated code passes every test.".to_owned(),
        None => format!("The unmutated code ran {} with no failure, and {undecided} undecided.", counted(runs, "seed")),
        Some(control) => format!(
            "The unmutated code failed {} of {} ({}), and {undecided} were undecided.",
            number(control.failed),
            counted(runs, "trial"),
            percent(control.failed as f64 / runs.max(1) as f64)
        ),
    }
}

/// Which budget catches the catalogue with 99% odds, as a sentence. That follows from the rates only if one failure kills.
pub fn safe_budget(matrix: &Matrix, supplement: &Supplement) -> Option<String> {
    let has_rates = !supplement.is_seedless && supplement.control.is_none();
    let rates: Vec<Rate> = matrix.mutants.iter().filter_map(Row::kill_rate).filter(|_| has_rates).collect();
    let budget = counted(Rate::safe_budget(&rates)?, "seed");
    let caught = match matrix.mutants.len() {
        all if all == rates.len() => "the whole catalogue".to_owned(),
        all => format!("every killed mutant ({} of {all})", rates.len()),
    };
    Some(format!("At these rates, a budget of {budget} catches {caught} with 99% odds."))
}

/// A row's verdict and the reason for it, in one phrase.
pub fn status(row: &Row) -> String {
    status_on(row, row.seed)
}

/// The same, with `seed` in place of the row's.
pub fn status_on(row: &Row, seed: Option<u64>) -> String {
    let by = row.property.as_ref().map(|property| format!(" by {property}"));
    let seed = seed.map(|seed| format!(" on seed {seed}"));
    let meaning = row.meaning().map(|meaning| format!(": {meaning}"));
    let accept = row.accept.as_ref().filter(|_| row.is_accepted()).map(|reason| format!("; accepted: {reason}"));
    [Some(row.outcome()), by, seed, meaning, accept].into_iter().flatten().collect()
}

/// The shell command that replays a mutant, on `seed` if there is one.
pub fn replay_command(row: &Row, seed: Option<u64>) -> String {
    let name = shlex::try_quote(&row.name).unwrap_or_default();
    let seed = seed.map(|seed| format!(" --seed {seed}")).unwrap_or_default();
    format!("mutate replay {name}{seed}")
}

/// The shell command that says why a mutant has its verdict.
pub fn explain_command(row: &Row) -> String {
    let dashes = if row.name.starts_with('-') { "-- " } else { "" };
    format!("mutate explain {dashes}{}", shlex::try_quote(&row.name).unwrap_or_default())
}
