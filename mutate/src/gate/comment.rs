//! The gate's answer as Markdown, fit for a comment on a pull request.

use super::judgement::Judgement;
use super::remark::Remark;
use super::rules::{Entry, Level};
use crate::format::{clipped, code, code_block, markdown, number};
use crate::matrix::{News, Verdict};
use crate::report::{explain_command, totals};

/// GitHub refuses a comment of more characters than this. Bytes are counted, which are never fewer.
const COMMENT_LIMIT: usize = 65_536;
/// Room for every heading, and for the count of what was left out under it.
const RESERVE: usize = 700;
/// How much of a changed declaration a comment quotes.
const QUOTED_LINES: usize = 24;
/// The most characters of a name, a quoted line or a mutant's news, so that one mutant cannot crowd out the others.
const LONGEST: usize = 600;

impl Judgement<'_> {
    /// The answer and only what changed, in no more text than GitHub takes for a comment.
    pub fn to_markdown(&self) -> String {
        self.markdown_within(COMMENT_LIMIT)
    }

    /// The same in `limit` bytes. The gravest news is kept, and the rest is counted.
    pub(super) fn markdown_within(&self, limit: usize) -> String {
        let mut answer = if self.passes() { "passed" } else { "failed" }.to_owned();
        if let undecided @ 1.. = self.at(Level::Undecided).count() {
            answer += &format!(", with {undecided} undecided");
        }
        let label = &self.base.label;
        let compared = match self.base.matrix {
            Some(_) => format!("Compared with {label}"),
            None => format!("There is no matrix to compare with in {label}, so commit the reports of `mutate run`"),
        };
        let mut text = format!("## Mutation gate: {answer}\n\n{}. {compared}.\n", totals(&self.results.matrix));
        text += &self.on_reports();
        let mut room = limit.saturating_sub(text.len() + RESERVE);
        let failures = if self.strict { "Failures (strict)" } else { "Failures" };
        for (level, heading) in [
            (Level::Failure, failures),
            (Level::Warning, "Warnings"),
            (Level::Undecided, "Undecided"),
            (Level::Note, "Changes"),
        ] {
            let remarks = self.remarks.iter().filter(|remark| remark.level == level);
            let (settings, code): (Vec<_>, Vec<_>) = remarks.partition(|remark| remark.site.is_none());
            let items =
                settings.into_iter().map(remark).chain(self.at(level).map(entry)).chain(code.into_iter().map(remark));
            let items =
                fitting(items.collect(), &mut room, |more| format!("- {more} more, for which there is no room.\n"));
            if !items.is_empty() {
                text += &format!("\n### {heading}\n\n{items}");
            }
        }
        let known: Vec<_> = self.at(Level::KnownSurvivor).map(|entry| format!("{}, ", name(entry))).collect();
        if known.len() == self.entries.len() && self.remarks.is_empty() && self.base.matrix.is_some() {
            text += "\nNothing changed.\n";
        }
        if !known.is_empty() {
            let names = fitting(known, &mut room, |more| format!("and {more} more"));
            text += &format!("\nKnown survivors, as at the base: {}.\n\n", names.trim_end_matches(", "));
            let commands = self.at(Level::KnownSurvivor).map(|entry| format!("- {}\n", explain(entry)));
            text += &fitting(commands.collect(), &mut room, |_| "- `mutate explain NAME`\n".to_owned());
        }
        text
    }

    /// Says whether the reports in the working tree are still true.
    fn on_reports(&self) -> String {
        let Some(News { mutant, text }) = self.outdated.first() else {
            return "\nThe committed reports are up to date.\n".to_owned();
        };
        let name = mutant.as_ref().map(|name| code(&clipped(name, LONGEST)) + " ").unwrap_or_default();
        let more =
            if self.outdated.len() > 1 { format!(", and {} more", self.outdated.len() - 1) } else { String::new() };
        let text = markdown(&clipped(text, LONGEST));
        format!("\nThe committed reports need updating ({name}{text}{more}). Run `mutate run`, and commit them.\n")
    }

    fn at(&self, level: Level) -> impl Iterator<Item = &Entry<'_>> {
        self.entries.iter().filter(move |entry| entry.level == level)
    }
}

/// As many of `items` as there is `room` for, and then the `rest` as a count.
fn fitting(items: Vec<String>, room: &mut usize, rest: impl Fn(String) -> String) -> String {
    let mut text = String::new();
    for (at, item) in items.iter().enumerate() {
        let Some(left) = room.checked_sub(item.len()) else {
            *room = 0;
            return text + &rest(number((items.len() - at) as u64));
        };
        *room = left;
        text += item;
    }
    text
}

fn name(entry: &Entry) -> String {
    code(&clipped(&entry.row.name, LONGEST))
}

fn explain(entry: &Entry) -> String {
    code(&clipped(&explain_command(entry.row), LONGEST))
}

fn entry(entry: &Entry) -> String {
    let mut item = format!("- Mutant {}: {}\n", name(entry), markdown(&clipped(&entry.news.join(" "), LONGEST)));
    if let Some(replay) = &entry.replay {
        item += &format!("  Replay: {}\n", code(&clipped(replay, LONGEST)));
        if entry.row.verdict == Verdict::Survived {
            item += &format!("  Why it survives: {}\n", explain(entry));
        }
    }
    item + &quoted(entry.change.as_deref())
}

fn remark(remark: &Remark) -> String {
    format!("- {}\n{}", remark.text, quoted(remark.change.as_deref()))
}

fn quoted(change: Option<&str>) -> String {
    let mut lines: Vec<_> = change.unwrap_or_default().lines().map(|line| clipped(line, LONGEST)).collect();
    if lines.len() > QUOTED_LINES {
        lines.splice(QUOTED_LINES.., ["  ...".to_owned()]);
    }
    let block = if lines.is_empty() { String::new() } else { code_block("diff", &lines.join("\n")) };
    block.lines().map(|line| format!("  {line}\n")).collect()
}
