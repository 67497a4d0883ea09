//! One mutant's line of the table, and what opens under it.

use askama::Template;

use super::Explained;
use crate::explain::Advice;
use crate::format::{counted, mean, percent};
use crate::matrix::{Crash, Results, Row, Verdict};
use crate::report::flags;

#[derive(Template)]
#[template(path = "mutant.html")]
pub(super) struct Mutant<'a> {
    pub row: &'a Row,
    is_seedless: bool,
    /// Orders the mutants from the easiest to catch to those that were not caught.
    pub difficulty: f64,
    /// Its seeds per catch or, without seeds, the number of tests that fail.
    pub effort: String,
    status: String,
    flags: Vec<String>,
    rate: Option<String>,
    confidence: Option<String>,
    detail: Option<&'a str>,
    crash: Option<(&'a Crash, String)>,
    diff: Vec<DiffLine<'a>>,
    explanation: Option<String>,
    trace: Option<&'a String>,
    replay: Option<String>,
    explain: String,
}

struct DiffLine<'a> {
    class: &'static str,
    text: &'a str,
}

impl<'a> Mutant<'a> {
    pub fn new(results: &'a Results, explained: &'a Explained, row: &'a Row) -> Self {
        let (evidence, seed, is_seedless) =
            (results.evidence.get(&row.name), results.seed(row), results.matrix.is_seedless);
        let has_seeds = !results.matrix.layer(&row.harness).is_seedless;
        let rate = row.kill_rate().filter(|_| has_seeds);
        let tests = row.properties.len();
        let (difficulty, effort) = match rate {
            Some(rate) => (rate.seeds_per_catch(), mean(rate.seeds_per_catch())),
            None if row.verdict == Verdict::Killed => (-(tests as f64), tests.to_string()),
            None => (f64::from(u32::MAX), String::new()),
        };
        let advice = || Advice::on_row(row, has_seeds).map(|advice| advice.to_string());
        Self {
            row,
            is_seedless,
            difficulty,
            effort,
            status: flags::status(results, row),
            flags: flags::flags(&results.matrix, row),
            rate: rate.map(|rate| {
                let (kills, runs, (low, high)) =
                    (counted(row.kills, "kill"), counted(row.runs, "run"), rate.interval());
                format!("{kills} in {runs}; with 95% odds the rate is from {} to {}", percent(low), percent(high))
            }),
            confidence: flags::confidence(row),
            detail: evidence.and_then(|evidence| evidence.detail.as_deref()),
            crash: results.crashes.get(&row.name).map(|crash| (crash, flags::replay_command(row, Some(crash.seed)))),
            diff: evidence.iter().flat_map(|evidence| evidence.diff.lines()).map(DiffLine::new).collect(),
            explanation: explained.texts.get(&row.name).cloned().or_else(advice),
            trace: explained.traces.get(&row.name),
            replay: (row.verdict != Verdict::Invalid).then(|| flags::replay_command(row, seed)),
            explain: flags::explain_command(row),
        }
    }

    /// The worst verdict has the highest.
    fn rank(&self) -> u8 {
        2 * self.row.verdict as u8 - u8::from(self.row.is_accepted())
    }
}

impl<'a> DiffLine<'a> {
    fn new(text: &'a str) -> Self {
        let class = match text.as_bytes() {
            [b'@', ..] | [b'-', b'-', b'-', b' ', b'a', b'/', ..] | [b'+', b'+', b'+', b' ', b'b', b'/', ..] => "place",
            [b'-', ..] => "removed",
            [b'+', ..] => "added",
            _ => "context",
        };
        Self { class, text }
    }
}
