//! `matrix.md`: what a reviewer reads in a pull request.

use super::chart::CHART_FILE;
use super::flags;
use super::unmutated::headline;
use crate::format::{code, counted, markdown, mean, number};
use crate::matrix::{Matrix, Row, Unmutated, Verdict};

const NOTHING: &str = "-";

pub fn render(matrix: &Matrix, unmutated: &Unmutated) -> String {
    let sections =
        [opening(matrix), mutants(matrix), properties(matrix), functions(unmutated), baseline(matrix), cost(matrix)];
    sections.concat().join("\n") + "\n"
}

/// No line here holds a seed or a count of runs, so a diff that touches it means that a verdict changed.
fn opening(matrix: &Matrix) -> Vec<String> {
    let mut lines = vec!["# Mutation matrix\n".to_owned(), format!("**{}.**\n", flags::totals(matrix))];
    let concerns = flags::concerns(matrix);
    if concerns.is_empty() {
        lines.push("No verdict needs attention.".to_owned());
    } else {
        lines.push("## Needs attention\n".to_owned());
        let line = |(row, concern): &(&Row, String)| {
            format!("- {} {concern}. {}{}", code(&row.name), markdown(&row.why), pointer(row))
        };
        lines.extend(concerns.iter().map(line));
    }
    let accepted: Vec<_> = matrix.mutants.iter().filter(|row| row.is_accepted()).collect();
    if !accepted.is_empty() {
        lines.push("\n## Accepted survivors\n".to_owned());
        let reason = |row: &Row| markdown(row.accept.as_deref().unwrap_or_default());
        lines.extend(accepted.iter().map(|row| format!("- {}: {}{}", code(&row.name), reason(row), pointer(row))));
    }
    lines
}

/// Where to learn why a survivor survives.
fn pointer(row: &Row) -> String {
    if row.verdict == Verdict::Survived {
        format!(" See {}.", code(&flags::explain_command(row)))
    } else {
        String::new()
    }
}

fn mutants(matrix: &Matrix) -> Vec<String> {
    let mut lines = vec!["\n## Mutants".to_owned()];
    let areas = matrix.areas();
    for (area, rows) in &areas {
        if area.is_some() || areas.len() > 1 {
            lines.push(format!("\n### {}", area.map_or("untagged".to_owned(), markdown)));
        }
        lines.push(
            "\n| mutant | verdict | seeds to first catch | mean seeds per catch | caught by | crashes | flags |\n\
             |---|---|--:|--:|---|--:|---|"
                .to_owned(),
        );
        lines.extend(rows.iter().map(|row| mutant(matrix, row)));
    }
    let mut seeds =
        format!("\nThe budget is {} a mutant, from seed {}.", counted(matrix.budget, "seed"), matrix.first_seed);
    if !matrix.skip_seeds.is_empty() {
        let skipped: Vec<_> = matrix.skip_seeds.iter().map(u64::to_string).collect();
        seeds += &format!(" Skipped seeds, which hit a known open bug: {}.", skipped.join(", "));
    }
    lines.push(seeds);
    lines
}

fn mutant(matrix: &Matrix, row: &Row) -> String {
    let or_nothing = |cell: Option<String>| cell.unwrap_or_else(|| NOTHING.to_owned());
    let verdict = match (row.is_finding(), row.is_accepted()) {
        (true, _) => format!("**{}**", row.outcome()),
        (_, true) => format!("{}, accepted", row.outcome()),
        _ => row.outcome(),
    };
    let flags: Vec<_> = flags::flags(matrix, row).iter().map(|flag| format!("⚠ {}", markdown(flag))).collect();
    let cells = [
        code(&row.name),
        verdict,
        or_nothing(matrix.seeds_to_first_kill(row).map(number)),
        or_nothing(row.kill_rate().map(|rate| mean(rate.seeds_per_catch()))),
        or_nothing(row.property.as_deref().map(code)),
        number(row.crashes),
        flags.join("; "),
    ];
    format!("| {} |", cells.join(" | "))
}

fn properties(matrix: &Matrix) -> Vec<String> {
    let mut lines = vec!["\n## Properties\n".to_owned()];
    if matrix.properties.is_empty() {
        lines.push("The harness names no property.".to_owned());
        return lines;
    }
    lines.push("| property | claim | falsified by |\n|---|---|---|".to_owned());
    for property in &matrix.properties {
        let names: Vec<_> = matrix.falsifiers(property).map(|row| code(&row.name)).collect();
        let falsifiers = if names.is_empty() {
            "⚠ **Warning:** no mutant falsifies it, so nothing shows that its check can fail.".to_owned()
        } else {
            names.join(", ")
        };
        lines.push(format!("| {} | {} | {falsifiers} |", code(&property.name), markdown(&property.claim)));
    }
    lines
}

fn functions(unmutated: &Unmutated) -> Vec<String> {
    let Some(headline) = headline(unmutated) else { return Vec::new() };
    let mut lines = vec![format!("\n## Functions without a mutant\n\n{headline}")];
    if !unmutated.files.is_empty() {
        lines.push("\n| file | functions |\n|---|---|".to_owned());
    }
    for (file, names) in &unmutated.files {
        let names: Vec<_> = names.iter().map(|name| code(name)).collect();
        lines.push(format!("| {} | {} |", code(file), names.join(", ")));
    }
    lines
}

fn baseline(matrix: &Matrix) -> Vec<String> {
    let baseline = &matrix.baseline;
    let mut lines = vec![format!(
        "\n## Baseline\n\nThe unmutated code ran {} with no failure, and {} undecided.",
        counted(baseline.runs, "seed"),
        number(baseline.undecided)
    )];
    if !baseline.counts.is_empty() {
        lines.push("\n| exercised | total | per run |\n|---|--:|--:|".to_owned());
    }
    for (name, &total) in &baseline.counts {
        let per_run = if total == 0 { "never".to_owned() } else { mean(total as f64 / baseline.runs.max(1) as f64) };
        lines.push(format!("| {} | {} | {per_run} |", code(name), number(total)));
    }
    lines
}

fn cost(matrix: &Matrix) -> Vec<String> {
    let budget = flags::safe_budget(matrix).unwrap_or_else(|| "No mutant was killed.".to_owned());
    vec![format!("\n## Seeds needed\n\n![The share of mutants caught against seeds spent]({CHART_FILE})\n\n{budget}")]
}
