//! What became of the mutants that were suggested for a change.

use super::remark::Remark;
use super::rules::Level;
use crate::format::{code, counted, markdown};
use crate::matrix::{Cause, Results, Row, Verdict};

/// A warning for each survivor, and a note of how many were tried.
pub(super) fn remarks(results: Option<&Results>) -> Vec<Remark> {
    let Some(results) = results else {
        return vec![Remark::new(Level::Note, "No mutant could be suggested for the changed lines.".to_owned())];
    };
    let rows = &results.matrix.mutants;
    // No test would have caught a mutant in a file that nothing reads.
    let is_missed = |row: &&Row| row.verdict == Verdict::Survived || row.cause == Some(Cause::Unread);
    let warning = |row: &Row| {
        let site = results.evidence.get(&row.name).and_then(|evidence| evidence.site.clone());
        let place = site.as_ref().map(|site| format!(" at {}", code(&format!("{}:{}", site.file, site.start.line))));
        let text = format!(
            "Suggested mutant {}{} {}: {}. {} Adopt it with {}.",
            code(&row.name),
            place.unwrap_or_default(),
            if row.verdict == Verdict::Survived { row.outcome() } else { "never ran".to_owned() },
            row.meaning().unwrap_or("no property objected"),
            markdown(&row.why),
            code(&format!("mutate add --suggestion {}", row.name)),
        );
        Remark { site, ..Remark::new(Level::Warning, text) }
    };
    let mut remarks: Vec<_> = rows.iter().filter(is_missed).map(warning).collect();
    let caught = results.matrix.count(Verdict::Killed) + results.matrix.count(Verdict::Crashed);
    let seeds = format!(" within {}", counted(results.matrix.budget, "seed"));
    let (tried, seeds) =
        (counted(rows.len() as u64, "mutant"), if results.matrix.layers()[0].is_seedless { "" } else { &seeds });
    let total = format!("Suggested {tried} for the changed lines, and caught {caught}{seeds}.");
    remarks.push(Remark::new(Level::Note, total));
    remarks
}
