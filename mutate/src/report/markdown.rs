//! `matrix.md`: what a reviewer reads in a pull request. All but what needs attention is folded.

use std::collections::HashMap;

use super::attention::{self, Attention, Risk};
use super::chart::CHART_FILE;
use super::flags;
use crate::format::{code, markdown, mean, number};
use crate::matrix::{ASSERTION, Matrix, Row, Verdict};

const NOTHING: &str = "-";

pub(crate) fn render(matrix: &Matrix) -> String {
    let title = format!("# Mutation matrix\n\n**{}.**", flags::totals(matrix));
    let sections =
        [vec![title], attention(matrix), harmless(matrix), mutants(matrix), properties(matrix), scope(matrix)];
    sections.concat().join("\n\n") + "\n"
}

fn attention(matrix: &Matrix) -> Vec<String> {
    let all = attention::all(matrix);
    if all.is_empty() {
        return vec!["Nothing needs attention.".to_owned()];
    }
    let rows: HashMap<_, _> = matrix.mutants.iter().map(|row| (row.name.as_str(), row)).collect();
    let mut blocks = vec!["## Needs attention".to_owned()];
    for alike in all.chunk_by(|one, other| one.risk == other.risk) {
        blocks.push(format!("### {}", alike[0].risk.heading()));
        blocks.extend(alike[0].risk.remedy().map(str::to_owned));
        blocks.push(lines(alike.iter().map(|item| bullet(item, item.mutant.map(|name| rows[name])))));
    }
    blocks
}

fn bullet(Attention { risk, text, .. }: &Attention, row: Option<&Row>) -> String {
    let Some(row) = row else { return format!("- {}.", markdown(text)) };
    let mut line = format!("- {} {}.", code(&row.name), markdown(text));
    if matches!(risk, Risk::Untried | Risk::Survivor | Risk::Crash) {
        line += &format!(" {}", markdown(&row.why));
    }
    if matches!(risk, Risk::Survivor | Risk::Gap) {
        line += &format!(" See {}.", code(&flags::explain_command(row)));
    }
    line
}

fn harmless(matrix: &Matrix) -> Vec<String> {
    let rows = matrix.mutants.iter().filter(|row| row.is_accepted() && row.is_harmless);
    let list =
        lines(rows.map(|row| format!("- {}: {}", code(&row.name), markdown(row.accept.as_deref().unwrap_or("")))));
    if list.is_empty() { Vec::new() } else { vec!["## Harmless survivors".to_owned(), list] }
}

fn mutants(matrix: &Matrix) -> Vec<String> {
    let (areas, columns, mut blocks) = (matrix.areas(), Column::all(matrix), Vec::new());
    let headings = table_row("| mutant | verdict", columns.iter().map(|column| column.heading()));
    let rule: String = columns.iter().map(|column| if column.is_number() { "--:|" } else { "---|" }).collect();
    for (area, rows) in &areas {
        if area.is_some() || areas.len() > 1 {
            blocks.push(format!("### {}", area.map_or("untagged".to_owned(), markdown)));
        }
        let line = |row: &&Row| table_row(&row_start(row), columns.iter().map(|column| column.cell(row)));
        blocks.push(format!("{headings}\n|---|---|{rule}\n{}", lines(rows.iter().map(line))));
    }
    folded("Mutants", blocks)
}

/// The cells of a mutant's name and verdict.
pub(super) fn row_start(row: &Row) -> String {
    let verdict = match row.outcome() {
        outcome if row.is_finding() => format!("**{outcome}**"),
        outcome if row.is_accepted() => format!("{outcome}, accepted"),
        outcome => outcome,
    };
    format!("| {} | {verdict}", code(&row.name))
}

fn table_row(start: &str, cells: impl Iterator<Item = String>) -> String {
    cells.fold(start.to_owned(), |line, cell| format!("{line} | {cell}")) + " |"
}

/// A column of the table of mutants, after the name and the verdict.
#[derive(Clone, Copy)]
enum Column<'m> {
    SeedsPerCatch,
    FailingTests,
    Trials,
    Kills,
    Crashes,
    CaughtBy,
    Confidence,
    Harness(&'m Matrix),
}

impl<'m> Column<'m> {
    fn all(matrix: &'m Matrix) -> Vec<Self> {
        if !matrix.harnesses.is_empty() {
            matrix.harnesses.iter().map(Self::Harness).chain([Self::CaughtBy]).collect()
        } else if matrix.is_seedless {
            vec![Self::FailingTests, Self::CaughtBy]
        } else if matrix.is_sampled() {
            vec![Self::Trials, Self::Kills, Self::Crashes, Self::CaughtBy, Self::Confidence]
        } else {
            vec![Self::SeedsPerCatch, Self::CaughtBy]
        }
    }

    fn heading(self) -> String {
        markdown(match self {
            Self::SeedsPerCatch => "seeds per catch",
            Self::FailingTests => "tests that fail",
            Self::Trials => "trials",
            Self::Kills => "violations",
            Self::Crashes => "crashes",
            Self::CaughtBy => "caught by",
            Self::Confidence => "confidence",
            Self::Harness(layer) => &layer.name,
        })
    }

    fn is_number(self) -> bool {
        !matches!(self, Self::CaughtBy | Self::Confidence | Self::Harness(_))
    }

    fn cell(self, row: &Row) -> String {
        let cell = match self {
            Self::SeedsPerCatch => row.failure_rate().map(|rate| mean(rate.seeds_per_catch())),
            Self::FailingTests => Some(number(row.properties.len() as u64)),
            Self::Trials => Some(number(row.runs)),
            Self::Kills => Some(number(row.kills)),
            Self::Crashes => Some(number(row.crashes)),
            Self::CaughtBy => row.property.as_ref().or(row.test.as_ref()).map(|name| code(name)),
            Self::Confidence => flags::confidence(row),
            Self::Harness(layer) => row.harnesses.get(&layer.name).map(|row| in_harness(layer, row)),
        };
        cell.unwrap_or_else(|| NOTHING.to_owned())
    }
}

fn in_harness(layer: &Matrix, row: &Row) -> String {
    match row.failure_rate().filter(|_| !layer.is_seedless) {
        Some(rate) => format!("{}, 1 in {}", row.verdict, mean(rate.seeds_per_catch())),
        None if row.verdict == Verdict::Invalid => row.cause.map_or(row.outcome(), |cause| cause.to_string()),
        None => row.outcome(),
    }
}

/// Tests are too many to list, and make no claim.
fn properties(matrix: &Matrix) -> Vec<String> {
    let declared = matrix.properties.iter().filter(|property| !property.discovered);
    let rows = lines(declared.map(|property| {
        let count = match matrix.falsifiers(property).count() {
            0 => "no mutant falsifies it".to_owned(),
            count => number(count as u64),
        };
        format!("| {} | {} | {count} |", code(&property.name), markdown(&property.claim))
    }));
    let table = format!("| property | claim | mutants that falsify it |\n|---|---|--:|\n{rows}");
    let counts = matrix.layers().iter().flat_map(|layer| &layer.baseline.counts);
    let met: Vec<_> =
        counts.filter(|(name, count)| name.starts_with(ASSERTION) && **count > 0).map(|(name, _)| code(name)).collect();
    let mut blocks = Vec::from_iter((!rows.is_empty()).then_some(table));
    blocks.extend((!met.is_empty()).then(|| format!("The unmutated code met {}.", met.join(", "))));
    folded("Properties", blocks)
}

fn scope(matrix: &Matrix) -> Vec<String> {
    let chart = |budget| format!("![The share of mutants caught against seeds spent]({CHART_FILE})\n\n{budget}");
    let mut blocks = folded("Seeds needed", Vec::from_iter(flags::safe_budget(matrix).map(chart)));
    blocks.extend(flags::scope(matrix).iter().map(|sentences| markdown(sentences)));
    let counts = matrix.layers().iter().flat_map(|layer| &layer.baseline.counts);
    let idle: Vec<_> = counts.filter(|(_, count)| **count == 0).map(|(name, _)| code(name)).collect();
    blocks.extend((!idle.is_empty()).then(|| format!("It never exercised {}.", idle.join(", "))));
    blocks.push(if matrix.is_kept {
        "Each row is from the last run that had news of it. `mutate run --rewrite` gives today's figures.".to_owned()
    } else {
        "All figures are from one run. Later runs change a row only for news.".to_owned()
    });
    blocks
}

fn folded(title: &str, blocks: Vec<String>) -> Vec<String> {
    if blocks.is_empty() {
        return blocks;
    }
    [vec![format!("<details>\n<summary>{title}</summary>")], blocks, vec!["</details>".to_owned()]].concat()
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    Vec::from_iter(lines).join("\n")
}
