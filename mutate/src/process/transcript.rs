//! Reads a process's output within a fixed size.

use std::io::BufRead;

use regex::Regex;

/// The bytes kept from each end of the output, and at most from its middle.
const PART: usize = 256 << 10;

/// The start and the end of some output, and those lines between them that decide a verdict.
#[derive(Default)]
pub(crate) struct Transcript<'a> {
    head: Vec<u8>,
    middle: String,
    tail: Vec<u8>,
    dropped: usize,
    /// Each pattern of lines to keep, and the bytes it has kept: one noisy pattern must not crowd out another.
    notable: Vec<(&'a Regex, usize)>,
}

impl<'a> Transcript<'a> {
    /// A transcript that keeps the lines which match any of `patterns`, even from the middle of a flood.
    pub(crate) fn keeping(patterns: impl IntoIterator<Item = &'a Regex>) -> Self {
        Self { notable: patterns.into_iter().map(|pattern| (pattern, 0)).collect(), ..Self::default() }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.tail.extend_from_slice(bytes);
        while self.tail.len() > 2 * PART {
            let cut = self.tail[..PART].iter().rposition(|&byte| byte == b'\n').map_or(PART, |at| at + 1);
            let rest = self.tail.split_off(cut);
            let old = std::mem::replace(&mut self.tail, rest);
            if self.head.is_empty() {
                self.head = old;
            } else {
                self.sift(&String::from_utf8_lossy(&old));
            }
        }
    }

    fn sift(&mut self, text: &str) {
        self.dropped += text.len();
        let mut lines = Vec::new();
        let share = PART / self.notable.len().max(1);
        for (pattern, kept) in &mut self.notable {
            for found in pattern.find_iter(text) {
                if *kept > share {
                    break;
                }
                let start = text[..found.start()].rfind('\n').map_or(0, |at| at + 1);
                let end = text[found.end()..].find('\n').map_or(text.len(), |at| found.end() + at);
                *kept += end - start + 1;
                lines.push((start, end));
            }
        }
        lines.sort_unstable();
        lines.dedup();
        for (start, end) in lines {
            self.middle.extend([&text[start..end], "\n"]);
        }
    }

    /// The text, without colours or other terminal escapes.
    pub(crate) fn into_text(self) -> String {
        let gap = if self.dropped > 0 { format!("[most of {} bytes left out]\n", self.dropped) } else { String::new() };
        let bytes = [&self.head, gap.as_bytes(), self.middle.as_bytes(), &self.tail].concat();
        anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string()
    }
}

/// Cuts a stream into lines.
pub(crate) struct Lines {
    partial: Vec<u8>,
    longest: usize,
}

impl Lines {
    /// A line of over `longest` bytes is handed over in pieces.
    pub(crate) fn new(longest: usize) -> Self {
        Self { partial: Vec::new(), longest }
    }

    /// Gives `take` each line that `bytes` complete, with its line end.
    pub(crate) fn split(&mut self, mut bytes: &[u8], mut take: impl FnMut(&[u8])) {
        while bytes.read_until(b'\n', &mut self.partial).is_ok_and(|count| count > 0) {
            if self.partial.ends_with(b"\n") || self.partial.len() > self.longest {
                take(&self.partial);
                self.partial.clear();
            }
        }
    }

    /// What follows the last line end.
    pub(crate) fn take_rest(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.partial)
    }
}

/// The last `count` lines of `text`, each cut to a width that fits a message.
pub(crate) fn tail(text: &str, count: usize) -> String {
    let mut lines: Vec<_> = text.trim_end().lines().rev().take(count).collect();
    lines.reverse();
    lines.iter().map(|line| &line[..line.floor_char_boundary(400)]).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_keeps_its_ends_and_its_notable_lines() {
        let pattern = Regex::new("violated").unwrap();
        let mut transcript = Transcript::keeping([&pattern]);
        let noise = "noise\n".repeat(PART / 2);
        for part in ["first\n", &noise, "safety violated here\n", &noise, "last\n"] {
            transcript.push(part.as_bytes());
        }
        let text = transcript.into_text();
        assert!(text.starts_with("first\n") && text.ends_with("last\n") && text.contains("\nsafety violated here\n"));
        assert!(text.len() < 4 * PART);
    }
}
