//! One self-contained page for reviewers.
//!
//! The page is complete as HTML, and its script only hides, shows and orders parts of it. The templates escape all
//! text, and none of a user's is ever in a script.

mod mutant;

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;

use self::mutant::Mutant;
use super::attention::{self, Attention, Risk};
use super::unmutated::headline;
use super::{chart, flags};
use crate::format::visible;
use crate::matrix::{Matrix, Property, Results, Row, Verdict};

/// How many of the hardest mutants are named.
const HARDEST: usize = 5;
/// How many things that need attention are shown before the rest is unfolded.
const UNFOLDED: usize = 6;

/// What was found out about the mutants for this page alone, by their names.
#[derive(Default)]
pub(crate) struct Explained {
    /// What `mutate explain` says.
    pub texts: BTreeMap<String, String>,
    /// The address of a page with the trace of a failure.
    pub traces: BTreeMap<String, String>,
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    matrix: &'a Matrix,
    results: &'a Results,
    totals: String,
    scope: String,
    attention: Vec<Attention<'a>>,
    hardest: Vec<&'a Mutant<'a>>,
    tags: BTreeSet<&'a str>,
    mutants: &'a [Mutant<'a>],
    /// Each with the number of mutants that falsify it.
    properties: Vec<(&'a Property, usize)>,
    safe_budget: Option<String>,
    chart: String,
    unmutated: Option<String>,
}

/// The report as HTML.
pub(crate) fn render(results: &Results, explained: &Explained) -> String {
    let matrix = &results.matrix;
    let mutants: Vec<_> = matrix.mutants.iter().map(|row| Mutant::new(results, explained, row)).collect();
    let mut hardest: Vec<_> = mutants.iter().filter(|mutant| is_hard(mutant.row, results)).collect();
    hardest.sort_by(|one, other| other.difficulty.total_cmp(&one.difficulty));
    hardest.truncate(HARDEST);
    let page = Page {
        matrix,
        results,
        totals: flags::totals(matrix),
        scope: flags::scope(matrix).join(" "),
        attention: partial(results).into_iter().chain(attention::all(matrix)).collect(),
        hardest,
        tags: matrix.mutants.iter().flat_map(|row| &row.tags).map(String::as_str).collect(),
        mutants: &mutants,
        properties: matrix.properties.iter().map(|it| (it, matrix.falsifiers(it).count())).collect(),
        safe_budget: flags::safe_budget(matrix),
        chart: chart::render(matrix),
        unmutated: headline(&results.unmutated),
    };
    visible(&page.to_string())
}

/// Whether it is killed by only one test, or not on every seed.
fn is_hard(row: &Row, results: &Results) -> bool {
    let is_seedless = results.matrix.layer(&row.harness).is_seedless;
    row.verdict == Verdict::Killed && if is_seedless { row.properties.len() == 1 } else { row.kills < row.runs }
}

fn partial(results: &Results) -> Option<Attention<'_>> {
    let (covered, declared) = (results.matrix.mutants.len(), results.fingerprint.catalogue.len());
    let text = format!("This run covered only {covered} of the {declared} declared mutants");
    (covered < declared).then_some(Attention { risk: Risk::Untried, mutant: None, text })
}
