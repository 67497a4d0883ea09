//! What a run prints on the terminal.

use clap::builder::styling::{AnsiColor, Style};

use super::flags;
use super::flags::replay_command;
use super::unmutated::headline;
use crate::format::{counted, mean, one_line, visible};
use crate::matrix::{Results, Row, Unmutated, Verdict};

/// How much of a build's errors the summary quotes; the logs have them all.
const QUOTED_LINES: usize = 16;
/// A longer name pushes only its own line out of the columns.
const WIDEST_COLUMN: usize = 48;
/// How many functions without a mutant the summary names; the HTML report has them all.
const NAMED_FUNCTIONS: usize = 5;

/// A line for each mutant, then what needs attention, then the totals. It is styled with ANSI codes.
pub(crate) fn summary(results: &Results) -> String {
    let matrix = &results.matrix;
    let widest = |width: fn(&Row) -> usize| matrix.mutants.iter().map(width).max().unwrap_or(0).min(WIDEST_COLUMN);
    let (name_width, outcome_width) = (widest(|row| row.name.chars().count()), widest(|row| row.outcome().len()));
    let mut lines = Vec::new();
    for row in &matrix.mutants {
        let (style, name, outcome) = (style(row), one_line(&row.name), row.outcome());
        let details = details(results, row);
        lines.push(
            format!("{name:name_width$}  {style}{outcome:outcome_width$}{style:#}  {details}").trim_end().to_owned(),
        );
    }
    let concerns = flags::concerns(matrix);
    if !concerns.is_empty() {
        lines.push(String::new());
    }
    for (row, concern) in concerns {
        let style = style(row);
        lines.push(format!("{style}{}{style:#} {}", one_line(&row.name), one_line(&concern)));
        let detail = results.evidence.get(&row.name).and_then(|evidence| evidence.detail.as_deref());
        if let Some(detail) = detail.filter(|_| row.verdict == Verdict::Invalid) {
            let plain = visible(&anstream::adapter::strip_str(detail).to_string());
            lines.extend(plain.lines().take(QUOTED_LINES).map(|line| format!("    {line}")));
        } else if row.verdict == Verdict::Crashed {
            lines.push(format!("    {}", one_line(&replay_command(row, results.seed(row)))));
        } else if row.verdict == Verdict::Survived {
            lines.extend(detail.and_then(|detail| detail.lines().next()).map(|line| format!("    {}", one_line(line))));
            lines.push(format!("    {}", one_line(&flags::explain_command(row))));
        }
    }
    for layer in matrix.layers() {
        let unmet = layer.baseline.unmet();
        lines.extend(unmet.map(|name| format!("warning: the workload never meets the assertion `{}`", one_line(name))));
        let named = |sentence: String| one_line(&flags::of_layer(layer, &sentence));
        lines.extend(layer.is_sampled().then(|| format!("\n{}", named(flags::baseline(layer)))));
        lines.extend(flags::skipped(layer).map(named));
    }
    lines.extend(functions(&results.unmutated));
    let bold = Style::new().bold();
    lines.push(format!("\n{bold}{}{bold:#}", flags::totals(matrix)));
    lines.join("\n") + "\n"
}

fn functions(unmutated: &Unmutated) -> Option<String> {
    let names: Vec<_> = unmutated.files.values().flatten().take(NAMED_FUNCTIONS).map(|name| one_line(name)).collect();
    let rest = if unmutated.count() > names.len() { " and more, which the HTML report lists" } else { "" };
    let headline = headline(unmutated).filter(|_| !names.is_empty())?;
    Some(format!("\n{}: {}{rest}.", headline.trim_end_matches('.'), names.join(", ")))
}

fn details(results: &Results, row: &Row) -> String {
    let (mut details, is_seedless) = (Vec::new(), results.matrix.layer(&row.harness).is_seedless);
    let seed = results.seed(row).map(|seed| format!("on seed {seed}"));
    match row.verdict {
        Verdict::Killed => {
            let property = one_line(row.property.as_deref().unwrap_or("a violation"));
            details.push(seed.map(|seed| format!("{property} {seed}")).unwrap_or(property));
            let rate = row.kill_rate().filter(|_| row.kills > 1);
            details.extend(rate.map(|rate| format!("{} seeds per catch", mean(rate.seeds_per_catch()))));
        }
        Verdict::Crashed => details.extend(seed),
        Verdict::Survived => {
            details.extend((!is_seedless).then(|| counted(row.runs, "seed")));
            details.extend(row.is_accepted().then(|| "accepted".to_owned()));
        }
        Verdict::Invalid => details.push("never ran".to_owned()),
    }
    details.extend(flags::confidence(row));
    if row.crashes > 0 && !is_seedless {
        details.push(format!("{} of {} crashed", row.crashes, counted(row.runs, "run")));
    }
    details.extend(flags::layers(&results.matrix, row).map(|layers| one_line(&layers)));
    let warning = AnsiColor::Yellow.on_default();
    details.extend(
        flags::flags(&results.matrix, row).iter().map(|flag| format!("{warning}{}{warning:#}", one_line(flag))),
    );
    details.join(", ")
}

fn style(row: &Row) -> Style {
    match row.verdict {
        _ if row.is_finding() => AnsiColor::Red.on_default().bold(),
        Verdict::Killed => AnsiColor::Green.on_default(),
        _ => AnsiColor::Yellow.on_default(),
    }
}
