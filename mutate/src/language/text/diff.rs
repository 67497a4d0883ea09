//! Reads a unified diff, in any language. A part that cannot be applied is never skipped: half a diff is another mutant.

use std::iter::Peekable;
use std::path::PathBuf;
use std::str::Lines;
use std::sync::LazyLock;

use regex::Regex;

use super::hunk::{Hunk, Text};
use crate::files::normalize;
use crate::mutation::Splice;

/// The lines by which git, diff and svn tell of a change that no hunk holds, and what each does.
const OTHER_CHANGES: &[(&str, &str)] = &[
    (r"rename (from|old) ", "renames a file"),
    (r"copy from ", "copies a file"),
    (r"(old|new) mode \d+$|Property changes on: ", "changes a file's mode"),
    (r"(new|deleted) file mode \d+$|Only in .*: |(---|\+\+\+) /dev/null", "creates or deletes a file"),
    (r"(---|\+\+\+) .*\t(1970-01-01|1969-12-31) \d\d:[03]0:00(\.0+)? ", "creates or deletes a file"),
    (r"GIT binary patch$|(Binary files|Files) .* differ$|Binary file .* has changed$", "changes a binary file"),
    (r"index \S+ 1[26]0000$|Submodule |Symbolic links .* differ$|File .* while file ", "changes a link or a submodule"),
    (r"@@@ |\*{15}$|\d+(,\d+)?[acd]\d+(,\d+)?$", "has a part in another format"),
];

/// A diff, cut into its files.
#[derive(Default)]
pub(crate) struct Diff {
    files: Vec<FileDiff>,
    /// The first thing that it does besides editing text, in words.
    other_change: Option<String>,
}

/// What a diff does to the text of one file.
pub(crate) struct FileDiff {
    /// The file's name before and after.
    names: Vec<String>,
    hunks: Vec<Hunk>,
}

impl Diff {
    /// Reads `text`, or says why it is no diff.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut diff, mut lines) = (Self::default(), text.lines().peekable());
        // The `diff` line of a part that has shown no change yet, and the line that starts the file being read.
        let (mut empty_part, mut header) = (None, None);
        while let Some(line) = lines.next() {
            if let Some(change) = other_change(line) {
                diff.other_change.get_or_insert_with(|| format!("{change} (`{line}`{})", within(empty_part)));
                return Ok(diff);
            } else if line.starts_with("diff -") || line.starts_with("Index: ") {
                if let Some(part) = empty_part.filter(|part: &&str| part.starts_with("diff ")) {
                    return Err(format!("`{part}` has no hunk"));
                }
                (empty_part, header) = (Some(line), None);
            } else if is_mail(line) {
                header = None;
                while lines.next_if(|line| *line != "---" && !line.starts_with("diff --git ")).is_some() {}
            } else if line.starts_with("--- ") && lines.peek().is_some_and(|next| next.starts_with("+++ ")) {
                if let Some(new) = lines.next_if(|new| other_change(new).is_none()) {
                    diff.files.push(FileDiff::read(line, new, &mut lines)?);
                    (empty_part, header) = (None, Some(line));
                }
            } else if line.trim_end() == "--" {
                // The signature of a mail.
                header = None;
            } else if line.starts_with("@@") {
                return Err(format!("`{line}` does not follow a hunk, or `---` and `+++` lines"));
            } else if let Some(header) = header.filter(|_| line.starts_with(['+', '-'])) {
                return Err(format!("after `{header}`: a hunk has more lines than its `@@` line says"));
            }
        }
        match empty_part {
            Some(part) => Err(format!("`{part}` has no hunk")),
            None if diff.files.is_empty() => Err("found no `---`, `+++` and `@@` lines".to_owned()),
            None => Ok(diff),
        }
    }

    /// What it does to each file, unless it does more than edit text.
    pub fn into_edits(self) -> Result<Vec<FileDiff>, String> {
        let refuse = |change| Err(format!("the diff {change}, and a mutant can only edit the text of files"));
        self.other_change.map_or(Ok(self.files), refuse)
    }
}

fn other_change(line: &str) -> Option<&'static str> {
    static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let at_start = |pattern| Regex::new(&format!("^(?:{pattern})")).expect("the patterns are valid");
        OTHER_CHANGES.iter().map(|&(pattern, change)| (at_start(pattern), change)).collect()
    });
    PATTERNS.iter().find(|(pattern, _)| pattern.is_match(line)).map(|(_, change)| *change)
}

fn within(part: Option<&str>) -> String {
    part.map(|part| format!(" after `{part}`")).unwrap_or_default()
}

/// Whether `line` starts the output of `git format-patch`, whose message may hold any text.
fn is_mail(line: &str) -> bool {
    line.starts_with("From ") && line.ends_with(" Mon Sep 17 00:00:00 2001")
}

impl FileDiff {
    /// Reads the hunks after the `---` line `old` and the `+++` line `new`.
    fn read(old: &str, new: &str, lines: &mut Peekable<Lines>) -> Result<Self, String> {
        let fault = |cause: String| format!("after `{old}`: {cause}");
        // Some mutation tools describe their mutant here, with quotes and backslashes that no file name could have.
        let new = if new.starts_with("+++ \"") { new.to_owned() } else { new.replace(['"', '\\'], "") };
        let header = format!("{old}\n{new}\n");
        let header = diffy::Patch::from_str(&header).map_err(|cause| fault(cause.to_string()))?;
        let names = [header.original(), header.modified()].into_iter().flatten().map(str::to_owned).collect();
        let mut hunks = Vec::new();
        while let Some(counts) = lines.next_if(|line| line.starts_with("@@ ")) {
            hunks.push(Hunk::read(counts, lines).map_err(fault)?);
            while lines.next_if(|line| line.is_empty()).is_some() {}
        }
        let is_other_format = lines.peek().is_some_and(|line| other_change(line).is_some());
        if hunks.is_empty() && !is_other_format {
            Err(fault("there is no hunk".to_owned()))
        } else {
            Ok(Self { names, hunks })
        }
    }

    /// The file, as the diff calls it.
    pub fn name(&self) -> &str {
        self.names.first().map_or("", String::as_str)
    }

    /// The paths that the diff may mean, the likeliest first: both names, less ever more leading folders.
    pub fn paths(&self) -> Vec<Vec<PathBuf>> {
        let names: Vec<_> = self.names.iter().map(|name| normalize(name.trim_end())).collect();
        let deepest = names.iter().map(|name| name.iter().count()).max().unwrap_or(0);
        let is_from_git = matches!(&names[..], [old, new] if old.starts_with("a") && new.starts_with("b"));
        let stripped = |count| {
            let mut paths: Vec<PathBuf> = names.iter().map(|name| name.iter().skip(count).collect()).collect();
            paths.dedup();
            paths
        };
        (usize::from(is_from_git)..deepest).map(stripped).collect()
    }

    /// The changes to `text`, or what is wrong with the first hunk that has no one place in it.
    pub fn splices(&self, text: &str) -> Result<Vec<Splice>, String> {
        let (text, mut splices, mut drift) = (Text::new(text), Vec::new(), 0);
        for hunk in &self.hunks {
            splices.extend(hunk.splices(&text, &mut drift)?);
        }
        Ok(splices)
    }
}
