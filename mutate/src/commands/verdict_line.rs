//! How `add` and `suggest` word a verdict.

use crate::format::{counted, number, one_line};
use crate::matrix::{Cause, Row, Verdict};

/// A verdict with the figures behind it, on one line.
pub(super) fn verdict_line(row: &Row, is_seedless: bool) -> String {
    let (outcome, seeds) = (row.outcome(), counted(row.runs, "seed"));
    let first = row.seed.map(|seed| format!(", first on seed {seed}")).unwrap_or_default();
    let (verdict, figures) = match row.verdict {
        Verdict::Killed => {
            let property = one_line(row.property.as_deref().unwrap_or("a property"));
            (format!("killed by {property}"), format!(" on {} of {seeds}{first}", number(row.kills)))
        }
        Verdict::Crashed => (outcome, format!(" on {} of {seeds}{first}", number(row.crashes))),
        Verdict::Survived => (outcome, format!(" {seeds}")),
        Verdict::Invalid if row.cause == Some(Cause::Unread) => {
            return format!("{outcome}: {}", row.meaning().unwrap_or_default());
        }
        Verdict::Invalid => return outcome,
    };
    let harness = if row.harness.is_empty() { String::new() } else { format!(", in {}", one_line(&row.harness)) };
    [verdict, if is_seedless { String::new() } else { figures }, harness].concat()
}
