//! Runs the mutants that the gate judges.

use super::base::Base;
use crate::config::Config;
use crate::engine::{self, Candidate, Search, Selection};
use crate::error::Result;
use crate::matrix::{Results, Row, Verdict};
use crate::patch::Sources;

/// Runs every mutant afresh, spending as few seeds as the base allows.
pub fn run(config: &Config, base: &Base, search: &Search) -> Result<Results> {
    let mutants: Vec<_> = config.mutants.iter().collect();
    let sources = Sources::load(config)?;
    let edits: Vec<_> = mutants.iter().map(|mutant| mutant.edits_hash()).collect();
    let earlier = base.pair(mutants.iter().zip(&edits).map(|(mutant, edits)| (mutant.name.as_str(), edits.as_str())));
    let mut candidates = Vec::new();
    for (((mutant, mutation), before), edits) in
        mutants.iter().zip(sources.apply_all(&mutants)).zip(&earlier).zip(&edits)
    {
        candidates.push(Candidate {
            hint: before.filter(|row| row.verdict == Verdict::Killed).and_then(|row| row.seed),
            // A known survivor passes whatever its seeds say, but it still has to apply and build.
            build_only: before.is_some_and(|row| row.verdict == Verdict::Survived && row.edits == *edits),
            ..Candidate::new(mutant, mutation)
        });
    }
    let killed = mutants.iter().zip(&earlier).filter_map(|(mutant, before)| Some((mutant.name.as_str(), (*before)?)));
    let caught = killed.clone().filter(|(_, before)| matches!(before.verdict, Verdict::Killed | Verdict::Crashed));
    let were_caught = caught.map(|(name, _)| name.to_owned()).collect();
    let selection = Selection { fail_fast: true, were_caught, ..Selection::default() }.after(killed);
    let search = Search { fresh: true, ..search.clone() };
    let (mut results, _) = engine::run_with(config, &sources, &search, &selection, &candidates)?;
    for ((row, candidate), before) in results.matrix.mutants.iter_mut().zip(&candidates).zip(earlier) {
        if let Some(&Row { cause, .. }) = before.filter(|_| candidate.build_only && row.verdict == Verdict::Survived) {
            row.cause = cause;
        }
    }
    Ok(results)
}
