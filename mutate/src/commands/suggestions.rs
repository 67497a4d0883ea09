//! Finds, tries and dismisses the mutants that nobody has declared, for `suggest` and for `gate --suggest`.

use std::collections::HashSet;

use crate::config::{Config, Dismissal, Protocol};
use crate::engine::{self, Candidate, Search};
use crate::error::{Error, Result};
use crate::format::{counted, one_line};
use crate::git::changes::History;
use crate::matrix::Results;
use crate::mutation::SourcePath;
use crate::patch::Sources;
use crate::propose::{self, Focus, Suggestion};
use crate::terminal;

/// Enough kills to rank by, and few enough that a blatant candidate costs next to nothing.
const KILLS: u64 = 5;

/// The extensions of code that only a diff can mutate.
const OTHER_LANGUAGES: &str = "c cc clj cpp cs erl ex h hs java js kt lua ml php py rb scala swift ts zig";

/// The suggestions in `places`, on the lines that changed since this branch parted from `base`, less those that
/// are declared or dismissed.
pub(super) fn undeclared(
    config: &Config,
    sources: &Sources,
    places: Vec<String>,
    base: Option<&str>,
) -> Result<Vec<Suggestion>> {
    let lines = base.map(|base| History::open(&config.root)?.lines_since(base)).transpose()?;
    let is_everywhere = places.is_empty() && lines.is_none();
    let mut suggestions = propose::suggestions(sources, &Focus { places, lines, name: None })?;
    if suggestions.is_empty() {
        sources.require_parsed()?;
    }
    sources.skipped().iter().for_each(|file| terminal::note(format_args!("note: {file}")));
    note_other_languages(sources);
    if is_everywhere {
        note_idle_dismissals(config, &suggestions);
    }
    let is_dismissed = |found: &mut Suggestion| config.dismissed.iter().any(|it| it.name == found.mutant.name);
    let dismissed = suggestions.extract_if(.., is_dismissed).count() as u64;
    if dismissed > 0 {
        terminal::note(format_args!("note: left out {}", counted(dismissed, "dismissed suggestion")));
    }
    let declared = sources.apply_all(&config.mutants.iter().collect::<Vec<_>>());
    let declared: HashSet<_> = declared.iter().flatten().map(|mutation| mutation.digest()).collect();
    suggestions.retain(|suggestion| !declared.contains(&suggestion.mutation.digest()));
    Ok(suggestions)
}

/// Says which code in `sources` has no syntax to be searched with.
fn note_other_languages(sources: &Sources) {
    let is_other_code = |path: &&SourcePath| {
        let is_code = path.relative().extension().is_some_and(|own| OTHER_LANGUAGES.split(' ').any(|it| own == it));
        is_code && !sources.is_test_file(path)
    };
    let others: Vec<_> = sources.paths().filter(is_other_code).collect();
    if let [first, ..] = others[..] {
        terminal::note(format_args!(
            "note: only Rust and Go are searched, which leaves out {}, such as {first}",
            counted(others.len() as u64, "file")
        ));
    }
}

/// Names each dismissal that holds back none of `all` the suggestions.
fn note_idle_dismissals(config: &Config, all: &[Suggestion]) {
    for Dismissal { name, .. } in &config.dismissed {
        if all.iter().all(|suggestion| suggestion.mutant.name != *name) {
            terminal::note(format_args!(
                "note: the dismissed `{name}` is no longer a suggestion, so its table can be deleted"
            ));
        }
    }
}

/// Records in the config that the suggestions with these `names` do not matter, and `why`.
pub(super) fn dismiss(config: &Config, sources: &Sources, names: &[String], why: &str) -> Result<()> {
    if why.trim().is_empty() {
        return Err(Error::usage("`--why` is empty\nhelp: say why the suggestion does not matter"));
    }
    let found = names.iter().map(|name| propose::suggestion(sources, name)).collect::<Result<Vec<_>>>()?;
    for Suggestion { mutant, .. } in found {
        config.dismiss(&Dismissal { name: mutant.name.clone(), why: why.to_owned() })?;
        terminal::print(format_args!("dismissed `{}`: {}", mutant.name, one_line(&mutant.why)))?;
    }
    Ok(())
}

/// Tries each of `suggestions`, if there are any, under a small budget unless `search` has its own.
pub(super) fn try_all(
    config: &Config,
    sources: &Sources,
    search: Search,
    suggestions: &[Suggestion],
) -> Result<Option<Results>> {
    if suggestions.is_empty() {
        return Ok(None);
    }
    // A process for each seed costs far more than a line for each.
    let mut config = config.clone();
    for harness in &mut config.harnesses {
        let small = if harness.protocol == Protocol::Jsonl { 100 } else { 50 };
        harness.budget = Some(harness.budget.unwrap_or(config.budget).min(small));
    }
    let search = Search { kills: search.kills.or(Some(KILLS)), impatient: true, ..search };
    let candidates = suggestions.iter().map(|each| Candidate::new(&each.mutant, Ok(each.mutation.clone())));
    engine::run(&config, sources, &search, &candidates.collect::<Vec<_>>()).map(Some)
}
