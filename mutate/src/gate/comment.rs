//! The gate's answer as Markdown, fit for a comment on a pull request.

use super::judgement::Judgement;
use super::rules::{Entry, Level};
use crate::format::{code, code_block, markdown};
use crate::report::totals;

/// How much of a changed declaration a comment quotes.
const QUOTED_LINES: usize = 24;

impl Judgement<'_> {
    /// The answer and only what changed.
    pub fn to_markdown(&self) -> String {
        let answer = if self.passes() { "passed" } else { "failed" };
        let label = &self.base.label;
        let compared = match self.base.matrix {
            Some(_) => format!("Compared with {label}"),
            None => format!("There is no matrix to compare with in {label}, so commit the reports of `mutate run`"),
        };
        let mut parts =
            vec![format!("## Mutation gate: {answer}\n"), format!("{}. {compared}.\n", totals(&self.results.matrix))];
        let failures = if self.strict { "Failures (strict)" } else { "Failures" };
        for (level, heading) in [(Level::Failure, failures), (Level::Warning, "Warnings"), (Level::Note, "Changes")] {
            let items: String = self.at(level).map(item).collect();
            if !items.is_empty() {
                parts.push(format!("### {heading}\n\n{items}"));
            }
        }
        let known: Vec<_> = self.at(Level::KnownSurvivor).map(|entry| code(&entry.row.name)).collect();
        if known.len() == self.entries.len() && self.base.matrix.is_some() {
            parts.push("Nothing changed.\n".to_owned());
        }
        if !known.is_empty() {
            parts.push(format!("Known survivors, as at the base: {}.\n", known.join(", ")));
        }
        parts.join("\n")
    }

    fn at(&self, level: Level) -> impl Iterator<Item = &Entry<'_>> {
        self.entries.iter().filter(move |entry| entry.level == level)
    }
}

fn item(entry: &Entry) -> String {
    let mut item = format!("- Mutant {}: {}\n", code(&entry.row.name), markdown(&entry.news.join(" ")));
    if let Some(replay) = &entry.replay {
        item += &format!("  Replay: {}\n", code(replay));
    }
    if let Some(change) = entry.change.as_ref().filter(|change| !change.is_empty()) {
        let mut lines: Vec<_> = change.lines().collect();
        if lines.len() > QUOTED_LINES {
            lines.splice(QUOTED_LINES.., ["  ..."]);
        }
        item.extend(code_block("diff", &lines.join("\n")).lines().map(|line| format!("  {line}\n")));
    }
    item
}
