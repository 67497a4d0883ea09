//! `mutate suggest`

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::verdict_line::verdict_line;
use crate::commands::suggestions;
use crate::config::Config;
use crate::engine::Search;
use crate::error::{Result, Status};
use crate::explain::is_blatant;
use crate::format::{counted, number, one_line};
use crate::matrix::{Cause, Matrix, Row, Verdict};
use crate::patch::Sources;
use crate::propose::Suggestion;
use crate::terminal;

/// A kill is rare if it takes at least this many seeds on average.
const RARE: u64 = 4;

/// The arguments of `mutate suggest`.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Only in this file, folder, module, type or function; may be repeated
    #[arg(long = "in", value_name = "PATH")]
    places: Vec<String>,
    /// Only on the lines that changed since this branch parted from REF
    #[arg(long, visible_alias = "base", value_name = "REF")]
    in_diff: Option<String>,
    /// Only list the candidates: build and run nothing
    #[arg(long)]
    no_run: bool,
    /// Print one JSON object, with every candidate
    #[arg(long)]
    json: bool,
    /// Never suggest this one again, here or in `gate --suggest`; may be repeated
    #[arg(long, value_name = "NAME", requires = "why", conflicts_with_all = ["places", "in_diff", "json"])]
    dismiss: Vec<String>,
    /// Why the dismissed suggestion does not matter
    #[arg(long, value_name = "TEXT", requires = "dismiss")]
    why: Option<String>,
    #[command(flatten, next_help_heading = "Search")]
    search: Search,
}

/// How much a candidate deserves a look, the most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Rank {
    Survivor,
    RareKill,
    Unreached,
    Untried,
    NoEffect,
    Killed,
    Blatant,
    Unbuildable,
}

impl Rank {
    fn of(row: &Row) -> Self {
        match (row.verdict, row.cause) {
            (Verdict::Survived, Some(Cause::Unreached)) | (Verdict::Invalid, Some(Cause::Unread)) => Self::Unreached,
            (Verdict::Survived, Some(Cause::NoEffect)) => Self::NoEffect,
            (Verdict::Survived, _) => Self::Survivor,
            (Verdict::Killed, _) if (row.kills + row.crashes) * RARE <= row.runs => Self::RareKill,
            (Verdict::Killed, _) if !is_blatant(row) => Self::Killed,
            (Verdict::Killed | Verdict::Crashed, _) => Self::Blatant,
            (Verdict::Invalid, _) => Self::Unbuildable,
        }
    }

    fn heading(self) -> &'static str {
        match self {
            Self::Survivor => "Survivors, which may be holes in the tests",
            Self::RareKill => "Rare kills, the subtle defects worth keeping",
            Self::Unreached => "Code never reached",
            Self::Untried => "Candidates",
            Self::NoEffect => "Reached, with no effect",
            Self::Blatant => "Blatant: crashed, or killed on nearly every seed",
            Self::Killed => "Killed",
            Self::Unbuildable => "Did not build",
        }
    }

    /// Whether its candidates are worth a line each, and not just a count.
    fn is_listed(self) -> bool {
        self <= Self::Untried
    }
}

/// A candidate, and how it fared if it was tried.
type Entry<'a> = (&'a Suggestion, Option<&'a Row>);

impl Args {
    pub(super) fn execute(self, config: &Config) -> Result<Status> {
        let sources = Sources::load(config)?;
        if let Some(why) = &self.why {
            return suggestions::dismiss(config, &sources, &self.dismiss, why).map(|()| Status::Fine);
        }
        let suggestions = suggestions::undeclared(config, &sources, self.places, self.in_diff.as_deref())?;
        if sources.program().files().is_empty() && !self.json {
            terminal::print(
                "No candidates: `sources` has no Rust or Go to search. \
                 In other languages, edit the code and run `mutate add NAME --why TEXT --from-diff`.",
            )?;
            return Ok(Status::Fine);
        }
        let results = (!self.no_run).then(|| suggestions::try_all(config, &sources, self.search, &suggestions));
        let matrix = results.transpose()?.flatten().map(|results| results.matrix);
        let mut ranked = BTreeMap::<Rank, Vec<Entry>>::new();
        for (at, suggestion) in suggestions.iter().enumerate() {
            let row = matrix.as_ref().map(|matrix| &matrix.mutants[at]);
            ranked.entry(row.map_or(Rank::Untried, Rank::of)).or_default().push((suggestion, row));
        }
        ranked.values_mut().for_each(|entries| entries.sort_by_key(interest));
        let budget = matrix.as_ref().and_then(|matrix| matrix.layers().iter().map(|layer| layer.budget).max());
        terminal::print(if self.json {
            format!("{:#}", to_json(&ranked, budget))
        } else {
            to_text(&ranked, matrix.as_ref())
        })?;
        Ok(Status::Fine)
    }
}

/// The order within a rank: known changes of behaviour and the rarest kills first, then the gravest kinds of mistake.
fn interest(&(suggestion, row): &Entry) -> impl Ord + use<> {
    let changed_behaviour = row.is_some_and(|row| row.cause == Some(Cause::Unnoticed));
    let seeds_per_kill = row.and_then(|row| row.runs.checked_div(row.kills));
    let is_survivor = row.is_some_and(|row| Rank::of(row) == Rank::Survivor);
    (!changed_behaviour, std::cmp::Reverse(seeds_per_kill), is_survivor.then_some(suggestion.operator))
}

fn to_text(ranked: &BTreeMap<Rank, Vec<Entry>>, matrix: Option<&Matrix>) -> String {
    let is_seedless = |row: &Row| matrix.is_some_and(|matrix| matrix.layer(&row.harness).is_seedless);
    let mut text = String::new();
    for (rank, entries) in ranked {
        text += &format!("{}: {}\n", rank.heading(), number(entries.len() as u64));
        for (Suggestion { mutant, mutation, .. }, row) in entries.iter().filter(|_| rank.is_listed()) {
            let (file, line) = mutation.site();
            let verdict = row.map(|row| format!("  {}", verdict_line(row, is_seedless(row)))).unwrap_or_default();
            text += &format!("  {}  {file}:{line}{verdict}\n      {}\n", mutant.name, one_line(&mutant.why));
        }
        text += if rank.is_listed() { "\n" } else { "" };
    }
    let total = ranked.values().map(Vec::len).sum::<usize>() as u64;
    let candidates = counted(total, "candidate");
    text + &match matrix {
        _ if total == 0 => {
            "No candidates: the functions searched have no guard, effect or bound left to get wrong.".to_owned()
        }
        Some(matrix) if matrix.is_seedless || !matrix.harnesses.is_empty() => format!("Tried {candidates}. {ADOPT}"),
        Some(matrix) => format!("Tried {candidates} on up to {} each. {ADOPT}", counted(matrix.budget, "seed")),
        None => format!("Found {candidates}. {ADOPT}"),
    }
}

const ADOPT: &str = "Adopt one with `mutate add --suggestion NAME`.";

fn to_json(ranked: &BTreeMap<Rank, Vec<Entry>>, budget: Option<u64>) -> Value {
    let entries = ranked.iter().flat_map(|(rank, entries)| entries.iter().map(move |entry| (rank, entry)));
    let suggestions = entries.map(|(rank, (Suggestion { mutant, mutation, operator }, row))| {
        let ((file, line), edit) = (mutation.site(), &mutant.change.edits[0]);
        let counts = row.cloned().unwrap_or_default();
        json!({
            "name": mutant.name, "rank": rank, "operator": operator.name(), "why": mutant.why,
            "file": file.to_string(), "line": line, "in": edit.item, "find": edit.find, "replace": edit.replace,
            "nth": edit.nth, "of": edit.of,
            "diff": mutation.diff(), "verdict": row.map(|row| row.verdict), "cause": counts.cause, "seed": counts.seed,
            "property": counts.property, "runs": counts.runs, "kills": counts.kills, "crashes": counts.crashes,
        })
    });
    let counts: BTreeMap<_, _> = ranked.iter().map(|(rank, entries)| (rank, entries.len())).collect();
    json!({ "budget": budget, "candidates": counts.values().sum::<usize>(), "counts": counts, "suggestions": suggestions.collect::<Value>() })
}
