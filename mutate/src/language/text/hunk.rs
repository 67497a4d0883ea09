//! One hunk of a diff, and its place in a file.

use std::iter::Peekable;
use std::ops::Range;
use std::str::Lines;
use std::sync::LazyLock;

use regex::Regex;

use crate::format::newline_of;
use crate::mutation::Splice;

/// How many blank lines of context an editor may have trimmed from the end of a diff.
const TRIMMED_LINES: usize = 3;

pub(super) struct Hunk {
    /// Where the diff says that it starts, from 0.
    start: usize,
    /// The lines that it expects, without their ends.
    old: Vec<String>,
    changes: Vec<LineChange>,
    /// Whether its last lines are missing, and are taken to be blank.
    is_trimmed: bool,
}

/// A run of changed lines.
struct LineChange {
    /// Which of the hunk's old lines go.
    removed: Range<usize>,
    added: String,
}

/// A file as lines.
pub(super) struct Text<'t> {
    text: &'t str,
    /// Without their ends.
    lines: Vec<&'t str>,
    /// The offset of each line, and then of the end.
    starts: Vec<usize>,
}

impl<'t> Text<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut offset = text.len() - text.trim_start_matches('\u{feff}').len();
        let (mut lines, mut starts) = (Vec::new(), vec![offset]);
        for line in text[offset..].split_inclusive('\n') {
            offset += line.len();
            lines.push(line.trim_end());
            starts.push(offset);
        }
        Self { text, lines, starts }
    }

    /// Puts `added` in the place of `lines`, unless that changes nothing. Only the last line may go without an end.
    fn splice(&self, lines: Range<usize>, added: &str) -> Option<Splice> {
        let range = self.starts[lines.start]..self.starts[lines.end];
        let is_open = |text: &str| !text.trim_start_matches('\u{feff}').is_empty() && !text.ends_with('\n');
        let before = if is_open(&self.text[..range.start]) { "\n" } else { "" };
        let after = if is_open(added) && range.end < self.text.len() { "\n" } else { "" };
        let text = [before, added.trim_start_matches('\u{feff}'), after].concat().replace('\n', newline_of(self.text));
        (self.text[range.clone()] != text).then_some(Splice { range, text })
    }
}

impl Hunk {
    /// Reads as many of `lines` as the `@@` line `counts` announces.
    pub fn read(counts: &str, lines: &mut Peekable<Lines>) -> Result<Self, String> {
        let [start, old_count, mut to_come] = parse_counts(counts).ok_or_else(|| format!("`{counts}` is malformed"))?;
        // An empty range counts the line before it, any other its own first.
        let start = start.saturating_sub(usize::from(old_count > 0));
        let mut hunk = Self { start, old: Vec::new(), changes: Vec::new(), is_trimmed: false };
        while hunk.old.len() < old_count || to_come > 0 {
            let (at, missing) = (hunk.old.len(), old_count - hunk.old.len());
            let Some(line) = lines.next_if(|line| line.is_empty() || line.starts_with([' ', '\t', '-', '+'])) else {
                if missing != to_come || missing > TRIMMED_LINES {
                    return Err(format!("the hunk `{counts}` is cut short"));
                }
                hunk.old.resize(old_count, String::new());
                return Ok(Self { is_trimmed: true, ..hunk });
            };
            let end = if lines.next_if(|line| line.starts_with("\\ ")).is_some() { "" } else { "\n" };
            let (is_old, is_new) = (!line.starts_with('+'), !line.starts_with('-'));
            let code = line.strip_prefix([' ', '-', '+']).unwrap_or(line);
            if is_old && missing == 0 || is_new && to_come == 0 {
                return Err(format!("the hunk `{counts}` has other lines than it says"));
            }
            hunk.old.extend(is_old.then(|| code.trim_start_matches('\u{feff}').trim_end().to_owned()));
            to_come -= usize::from(is_new);
            if is_old != is_new {
                let open = hunk.changes.pop_if(|change| change.removed.end == at);
                let mut change = open.unwrap_or(LineChange { removed: at..at, added: String::new() });
                change.removed.end = hunk.old.len();
                change.added.extend([code, end].into_iter().filter(|_| is_new));
                hunk.changes.push(change);
            }
        }
        Ok(hunk)
    }

    /// The changes to `text`. `drift` is how far the hunk before this one had moved, and becomes how far this one has.
    pub fn splices(&self, text: &Text, drift: &mut isize) -> Result<Vec<Splice>, String> {
        let places = match self.locate(text, self.start.saturating_add_signed(*drift)) {
            Ok(at) => {
                *drift = at.wrapping_sub(self.start).cast_signed();
                self.changes.iter().map(|change| at + change.removed.start..at + change.removed.end).collect()
            }
            Err(fault) => self.locate_by_code(text).ok_or(format!("the hunk at line {} {fault}", self.start + 1))?,
        };
        Ok(places
            .into_iter()
            .zip(&self.changes)
            .filter_map(|(lines, change)| text.splice(lines, &change.added))
            .collect())
    }

    /// The line where the hunk starts: `expected` if it fits there, or else the only place where it does.
    fn locate(&self, Text { lines, .. }: &Text, expected: usize) -> Result<usize, String> {
        let old: Vec<_> = self.old.iter().map(String::as_str).collect();
        let fits = |at: &usize| lines.get(*at..).is_some_and(|rest| rest.starts_with(&old));
        if fits(&expected) {
            return Ok(expected);
        }
        match (0..lines.len()).filter(fits).take(2).collect::<Vec<_>>()[..] {
            [at] => Ok(at),
            [] if self.is_trimmed => Err("is cut short".to_owned()),
            [] => Err(match old.iter().find(|line| !lines.contains(line)) {
                Some(line) => format!("matches nothing: no line is `{}`", line.trim()),
                None => "matches nothing: its lines are no longer together".to_owned(),
            }),
            [first, second, ..] => {
                Err(format!("has moved, and matches both line {} and line {}", first + 1, second + 1))
            }
        }
    }

    /// The lines of each change, at the only place that differs from the hunk in nothing but comments and blank lines.
    ///
    /// Code in the context is never overlooked, since it is all that tells the hunk's place from a similar one.
    fn locate_by_code(&self, text: &Text) -> Option<Vec<Range<usize>>> {
        let (old_lines, old_code) = code_lines(self.old.iter().map(String::as_str));
        let (lines, code) = code_lines(text.lines.iter().copied());
        let is_context = |at: &usize| self.changes.iter().all(|change| !change.removed.contains(at));
        let has_word = |at: &usize| self.old[*at].contains(char::is_alphanumeric);
        if self.is_trimmed || !old_lines.iter().any(|at| is_context(at) && has_word(at)) {
            return None;
        }
        let mut fits = code.windows(old_code.len()).enumerate().filter(|(_, window)| *window == old_code);
        let (first, _) = fits.next().filter(|_| fits.next().is_none())?;
        let place = |LineChange { removed, .. }: &LineChange| {
            // A change keeps its distance from its own first line of code, and an insertion from the code before it.
            let next = old_lines.partition_point(|&at| at < removed.start);
            let nearest = if removed.is_empty() { next.saturating_sub(1) } else { next.min(old_lines.len() - 1) };
            let start = match removed.is_empty() {
                true => lines[first + nearest] + usize::from(next > 0),
                false => (lines[first + nearest] + removed.start).checked_sub(old_lines[nearest])?,
            };
            let place = start..start + removed.len();
            (*text.lines.get(place.clone())? == self.old[removed.clone()]).then_some(place)
        };
        self.changes.iter().map(place).collect()
    }
}

/// The first old line, and the counts of old and of new lines.
fn parse_counts(line: &str) -> Option<[usize; 3]> {
    let (old, new) = line.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    let [(start, old), (_, new)] = [old, new].map(|range| range.split_once(',').unwrap_or((range, "1")));
    Some([start.parse().ok()?, old.parse().ok()?, new.parse().ok()?])
}

/// The number of each line that has code, and that code without its comment.
fn code_lines<'t>(lines: impl Iterator<Item = &'t str>) -> (Vec<usize>, Vec<&'t str>) {
    // After code, `//` counts only where it cannot be a division.
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*(?://|/\*.*\*/$|/\*[^/]*$|\*/$|(?:\*|#|--)(?:\s|$))|\s#\s|\s/\*.*\*/$|[;,{}]\s+(?<end>//)")
            .expect("the pattern is valid")
    });
    let code = |line: &'t str| {
        let comment = COMMENT.captures(line).map(|found| found.name("end").unwrap_or(found.get_match()).start());
        line[..comment.unwrap_or(line.len())].trim_end()
    };
    lines.map(code).enumerate().filter(|(_, code)| !code.is_empty()).unzip()
}
