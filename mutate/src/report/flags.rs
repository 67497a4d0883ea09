//! What every report says of a mutant and of the whole, in the same words.

use crate::format::{counted, number, percent};
use crate::matrix::{Confidence, Matrix, PANIC, Rate, Results, Row, TOLERATED_MISS, Verdict};

/// The totals, as in `12 mutants: 11 killed, 1 crashed, 0 survived, 0 invalid`.
pub(crate) fn totals(matrix: &Matrix) -> String {
    let accepted = matrix.mutants.iter().filter(|row| row.is_accepted()).count();
    let counts = Verdict::ALL.map(|verdict| match (verdict, matrix.count(verdict)) {
        (Verdict::Survived, count) if accepted > 0 => format!("{count} survived ({accepted} accepted)"),
        (_, count) => format!("{count} {verdict}"),
    });
    format!("{}: {}", counted(matrix.mutants.len() as u64, "mutant"), counts.join(", "))
}

/// Why a row needs attention, if it does. It names no seed or count, so it changes only when the verdict does.
pub(crate) fn concern(row: &Row) -> Option<String> {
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
        Verdict::Crashed if row.expect.as_deref() != Some(PANIC) => {
            let test = row.test.as_ref().map(|test| format!(" in {test}")).unwrap_or_default();
            Some(format!("only {outcome}{test}: {meaning}"))
        }
        Verdict::Killed | Verdict::Crashed => None,
    }
}

/// The rows that need attention, worst first, each with its concern.
pub(crate) fn concerns(matrix: &Matrix) -> Vec<(&Row, String)> {
    let mut concerns: Vec<_> = matrix.mutants.iter().filter_map(|row| Some((row, concern(row)?))).collect();
    concerns.sort_by_key(|(row, _)| std::cmp::Reverse(row.verdict));
    concerns
}

/// What is doubtful about how a mutant was caught.
pub(crate) fn flags(matrix: &Matrix, row: &Row) -> Vec<String> {
    rarity(matrix, row).into_iter().chain(doubts(row)).collect()
}

/// How likely fresh seeds are to miss a mutant, if that is more than reports tolerate.
pub(super) fn rarity(matrix: &Matrix, row: &Row) -> Option<String> {
    let layer = matrix.layer(&row.harness);
    let budget = row.budget.unwrap_or(layer.budget);
    let odds = row.failure_rate().filter(|_| !layer.is_sampled())?.miss_odds(budget);
    (odds > TOLERATED_MISS)
        .then(|| format!("rare: {} odds that a budget of {} misses it", percent(odds), number(budget)))
}

/// The same as [`flags`], without the rarity.
pub(super) fn doubts(row: &Row) -> Vec<String> {
    let mut flags = Vec::new();
    let unmet = row.expect.as_ref().filter(|&expect| match row.verdict {
        Verdict::Killed => !row.layers().any(|(_, layer)| layer.is_killed_by(expect)),
        Verdict::Crashed => expect != PANIC,
        Verdict::Survived | Verdict::Invalid => false,
    });
    flags.extend(unmet.map(|expect| format!("expected {expect}")));
    let failed = if row.verdict == Verdict::Survived { row.kills + row.crashes } else { 0 };
    if let Some(Confidence { controls, failed_controls, .. }) = row.confidence.filter(|_| failed > 0) {
        let runs = counted(row.runs, "run");
        flags.push(format!(
            "failed {failed} of {runs} and the control {failed_controls} of {controls}, which may be chance"
        ));
    }
    flags.extend(row.suspected.iter().map(|(name, runs)| format!("broke {name} in {}", counted(*runs, "run"))));
    if row.flaky > 0 {
        flags.push(format!("flaky: {} failed only once", counted(row.flaky, "run")));
    }
    if row.undecided > 0 {
        flags.push(format!("{} undecided", counted(row.undecided, "run")));
    }
    flags
}

/// How sure a verdict is, if the harness does not repeat.
pub(crate) fn confidence(row: &Row) -> Option<String> {
    let sure = row.confidence?;
    let mut text = match sure.rules_out {
        Some(rate) => format!("rules out a catch rate of {} or more", percent(rate)),
        None => format!("{:.2}% confidence", sure.confidence * 100.0),
    };
    if sure.revisits > 0 {
        text += &format!("; {} of {} failed", sure.failed_revisits, counted(sure.revisits, "revisit"));
    }
    Some(text)
}

/// What the unmutated code did, as a sentence.
pub(crate) fn baseline(matrix: &Matrix) -> String {
    let (runs, undecided) = (matrix.baseline.runs, number(matrix.baseline.undecided));
    match matrix.baseline.failed {
        None if matrix.is_seedless => "The unmutated code passes every test.".to_owned(),
        None => format!("The unmutated code ran {} with no failure, and {undecided} undecided.", counted(runs, "seed")),
        Some(failed) => format!(
            "The unmutated code failed {} of {} ({}), and {undecided} were undecided.",
            number(failed),
            counted(runs, "trial"),
            percent(failed as f64 / runs.max(1) as f64)
        ),
    }
}

/// A `sentence` about one harness, with its name if there are several.
pub(super) fn of_layer(layer: &Matrix, sentence: &str) -> String {
    if layer.name.is_empty() { sentence.to_owned() } else { format!("{}: {sentence}", layer.name) }
}

/// For each harness, its seeds and what the unmutated code did.
pub(super) fn scope(matrix: &Matrix) -> Vec<String> {
    let scope = |layer: &Matrix| {
        let mut sentences = Vec::new();
        if !layer.is_seedless {
            let budget = counted(layer.budget, "seed");
            sentences.push(format!("The budget is {budget} a mutant, from seed {}.", layer.first_seed));
        }
        if !layer.is_seedless && !layer.skip_seeds.is_empty() {
            let skipped: Vec<_> = layer.skip_seeds.iter().map(u64::to_string).collect();
            sentences.push(format!("Skipped seeds, which hit a known open bug: {}.", skipped.join(", ")));
        }
        sentences.push(baseline(layer));
        let broken = layer.baseline.violations.iter();
        sentences.extend(broken.map(|(name, runs)| format!("It broke {name} in {}.", counted(*runs, "trial"))));
        of_layer(layer, &sentences.join(" "))
    };
    matrix.layers().iter().map(scope).collect()
}

/// How many tests did not run, as a sentence, if any did not.
pub(crate) fn skipped(matrix: &Matrix) -> Option<String> {
    let skipped = matrix.baseline.skipped;
    (skipped > 0).then(|| format!("The harness skipped {}, which can catch nothing.", counted(skipped, "test")))
}

/// Which budget catches the catalogue with 99% odds, as a sentence. That follows from the rates only if one failure kills.
pub(crate) fn safe_budget(matrix: &Matrix) -> Option<String> {
    let has_rates = !matrix.is_seedless && !matrix.is_sampled() && matrix.harnesses.is_empty();
    let rates: Vec<Rate> = matrix.mutants.iter().filter_map(Row::kill_rate).filter(|_| has_rates).collect();
    let budget = counted(Rate::safe_budget(&rates)?, "seed");
    let caught = match matrix.mutants.len() {
        all if all == rates.len() => "the whole catalogue".to_owned(),
        all => format!("every killed mutant ({} of {all})", rates.len()),
    };
    Some(format!("At these rates, a budget of {budget} catches {caught} with 99% odds."))
}

/// A row's verdict and the reason for it, in one phrase.
pub(crate) fn status(results: &Results, row: &Row) -> String {
    let by = row.property.as_ref().map(|property| format!(" by {property}"));
    let by = by.or_else(|| row.test.as_ref().map(|test| format!(" in {test}")));
    let seed = results.seed(row).map(|seed| format!(" on seed {seed}"));
    let meaning = row.meaning().map(|meaning| format!(": {meaning}"));
    let accept = row.accept.as_ref().filter(|_| row.is_accepted()).map(|reason| format!("; accepted: {reason}"));
    let layers = layers(&results.matrix, row).map(|layers| format!(" ({layers})"));
    [Some(row.outcome()), by, seed, layers, meaning, accept].into_iter().flatten().collect()
}

/// The verdict in each harness that ran a mutant, in their order, if there are several.
pub(crate) fn layers(matrix: &Matrix, row: &Row) -> Option<String> {
    let verdict = |layer: &Matrix| Some(format!("{}: {}", layer.name, row.harnesses.get(&layer.name)?.verdict));
    matrix.harnesses.iter().filter_map(verdict).reduce(|all, next| format!("{all}, {next}"))
}

/// The shell command that replays a mutant, on `seed` if there is one.
pub(crate) fn replay_command(row: &Row, seed: Option<u64>) -> String {
    let name = shlex::try_quote(&row.name).unwrap_or_default();
    let seed = seed.map(|seed| format!(" --seed {seed}")).unwrap_or_default();
    let harness = shlex::try_quote(&row.harness).ok().filter(|_| !row.harness.is_empty());
    format!("mutate replay {name}{}{seed}", harness.map(|name| format!(" --harness {name}")).unwrap_or_default())
}

/// The shell command that says why a mutant has its verdict.
pub(crate) fn explain_command(row: &Row) -> String {
    let dashes = if row.name.starts_with('-') { "-- " } else { "" };
    format!("mutate explain {dashes}{}", shlex::try_quote(&row.name).unwrap_or_default())
}
