//! Applies a unified diff, in any language.

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;

use diffy::{Hunk, Line};

use crate::files::normalize;
use crate::format::newline_of;
use crate::mutation::Splice;

/// A diff cut into its files, with its own line ends out of the way.
pub(crate) struct Diff(Vec<String>);

/// What a diff does to one file.
pub(crate) struct FileDiff<'d>(diffy::Patch<'d, str>);

impl Diff {
    pub fn new(text: &str) -> Self {
        let lines: Vec<_> = text.lines().collect();
        let is_header = |[old, new, hunk]: &[&str; 3]| {
            old.starts_with("--- ") && new.starts_with("+++ ") && hunk.starts_with("@@ ")
        };
        let starts: Vec<_> =
            lines.array_windows().enumerate().filter(|(_, lines)| is_header(lines)).map(|(at, _)| at).collect();
        let ends = starts.iter().copied().skip(1).chain([lines.len()]);
        let section = |(&start, end): (&usize, usize)| {
            let mut lines: Vec<Cow<str>> = lines[start..end].iter().map(|&line| line.into()).collect();
            // cargo-mutants describes its mutant here, with quotes and backslashes that no file name could have.
            if !lines[1].starts_with("+++ \"") {
                lines[1] = lines[1].replace(['"', '\\'], "").into();
            }
            // An editor may have trimmed the blank lines of context at the end; spare ones are ignored.
            lines.join("\n") + "\n\n\n\n"
        };
        Self(starts.iter().zip(ends).map(section).collect())
    }

    /// The files of the diff, or why it is no diff.
    pub fn files(&self) -> Result<Vec<FileDiff<'_>>, String> {
        if self.0.is_empty() {
            return Err("found no `---`, `+++` and `@@` lines".to_owned());
        }
        let parse = |section| {
            let header = str::lines(section).next().unwrap_or_default();
            let patch = diffy::Patch::from_str(section).map_err(|cause| format!("after `{header}`: {cause}"))?;
            // The parser stops where a hunk's counts say, and half a diff would be another mutant.
            let body = section.lines().skip(2).take_while(|&line| line != "-- " && !line.starts_with("diff "));
            let read = patch.hunks().iter().flat_map(Hunk::lines).filter(|line| !matches!(line, Line::Context(_)));
            if body.filter(|line| line.starts_with(['+', '-'])).count() > read.count() {
                return Err(format!("after `{header}`: a hunk has more lines than its `@@` line says"));
            }
            Ok(FileDiff(patch))
        };
        self.0.iter().map(String::as_str).map(parse).collect()
    }
}

impl FileDiff<'_> {
    /// The file, as the diff calls it.
    pub fn name(&self) -> &str {
        self.names().next().unwrap_or_default()
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        [self.0.original(), self.0.modified()].into_iter().flatten().filter(|name| *name != "/dev/null")
    }

    pub fn creates_or_deletes(&self) -> bool {
        self.names().count() < 2
    }

    /// The paths that the diff may mean, the likeliest first: both names, less ever more leading folders.
    pub fn paths(&self) -> Vec<Vec<PathBuf>> {
        let names: Vec<_> = self.names().map(|name| normalize(name.trim_end())).collect();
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
        let mut offset = text.len() - text.trim_start_matches('\u{feff}').len();
        let (mut lines, mut starts) = (Vec::new(), vec![offset]);
        for line in text[offset..].split_inclusive('\n') {
            offset += line.len();
            lines.push(line.trim_end());
            starts.push(offset);
        }
        let (mut splices, mut drift) = (Vec::new(), 0);
        for hunk in self.0.hunks() {
            // An empty range counts the line before it, any other its own first.
            let stated = hunk.old_range().start().saturating_sub(usize::from(!hunk.old_range().is_empty()));
            let at = locate(hunk, &lines, stated.saturating_add_signed(drift))
                .map_err(|fault| format!("the hunk at line {} {fault}", hunk.old_range().start()))?;
            drift = at.wrapping_sub(stated).cast_signed();
            for (range, added) in changes(hunk, at) {
                let range = starts[range.start]..starts[range.end];
                let added = added.trim_start_matches('\u{feff}').replace('\n', newline_of(text));
                if text[range.clone()] != added {
                    splices.push(Splice { range, text: added });
                }
            }
        }
        Ok(splices)
    }
}

/// The line where `hunk` starts: `expected` if it fits there, or else the only place where it does.
fn locate(hunk: &Hunk<str>, lines: &[&str], expected: usize) -> Result<usize, String> {
    let old = hunk.lines().iter().filter_map(|line| match line {
        Line::Context(line) | Line::Delete(line) => Some(line.trim_start_matches('\u{feff}').trim_end()),
        Line::Insert(_) => None,
    });
    let old: Vec<_> = old.collect();
    let fits = |at: &usize| lines.get(*at..).is_some_and(|rest| rest.starts_with(&old));
    if fits(&expected) {
        return Ok(expected);
    }
    match (0..lines.len()).filter(fits).collect::<Vec<_>>()[..] {
        [at] => Ok(at),
        [] => Err(match old.iter().find(|line| !lines.contains(line)) {
            Some(line) => format!("matches nothing: no line is `{}`", line.trim()),
            None => "matches nothing: its lines are no longer together".to_owned(),
        }),
        [first, second, ..] => Err(format!("has moved, and matches both line {} and line {}", first + 1, second + 1)),
    }
}

/// Each run of changed lines in a hunk that starts at line `at`: the lines that go, and the text that comes.
fn changes(hunk: &Hunk<str>, mut at: usize) -> Vec<(Range<usize>, String)> {
    let is_context = |line: &Line<str>| matches!(line, Line::Context(_));
    let mut changes = Vec::new();
    for run in hunk.lines().chunk_by(|a, b| is_context(a) == is_context(b)) {
        let (start, mut added) = (at, String::new());
        for line in run {
            match line {
                Line::Insert(line) => added.push_str(line),
                Line::Context(_) | Line::Delete(_) => at += 1,
            }
        }
        if !is_context(&run[0]) {
            changes.push((start..at, added));
        }
    }
    changes
}
