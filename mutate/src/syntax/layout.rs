//! The white space of new code, chosen so that a diff shows only what changed.

use std::ops::Range;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::interface::Syntax;
use super::token::{Dialect, Token, TokenKind};
use crate::format::newline_of;

/// How lines start and end at one place in a file.
pub(crate) struct Layout<'a> {
    newline: &'static str,
    indentation: &'a str,
    /// What new code is indented by beyond that.
    step: &'static str,
}

impl<'a> Layout<'a> {
    /// For code at `offset`, or in a block that opens there.
    pub fn at(text: &'a str, offset: usize, is_in_block: bool) -> Self {
        Self {
            newline: newline_of(text),
            indentation: indentation_at(text, offset),
            step: match is_in_block {
                true if text.contains("\n\t") => "\t",
                true => "    ",
                false => "",
            },
        }
    }

    /// The `gap` between two tokens of code that was written `margin` columns in, moved here.
    pub fn indent(&self, gap: &str, margin: usize) -> String {
        let mut lines = gap.split('\n');
        let mut moved = lines.next().unwrap_or_default().trim_end_matches('\r').to_owned();
        for line in lines {
            let blank = line.len() - line.trim_start_matches([' ', '\t']).len();
            moved.extend([self.newline, self.indentation, self.step, line[blank.min(margin)..].trim_end_matches('\r')]);
        }
        moved
    }

    pub fn block(&self, code: &str, on_own_lines: bool) -> String {
        let Self { newline, indentation, step } = self;
        match on_own_lines {
            true => format!("{{{newline}{indentation}{step}{code}{newline}{indentation}}}"),
            false => format!("{{ {code} }}"),
        }
    }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}

/// The white space at the start of the line that holds `offset`.
pub(crate) fn indentation_at(text: &str, offset: usize) -> &str {
    let line = &text[line_start(text, offset)..offset];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The indentation that all lines of `code` share.
pub(crate) fn margin(code: &str, tokens: &[Token]) -> usize {
    tokens.iter().map(|token| indentation_at(code, token.range.start).len()).min().unwrap_or(0)
}

/// `code`, cut from `margin` columns in, as it reads best alone. A block that holds just a `$$$` takes one line.
pub(crate) fn dedent(syntax: &dyn Syntax, code: &str, margin: usize) -> String {
    let Ok(tokens) = syntax.tokens(code, Dialect::Pattern) else { return code.to_owned() };
    let flush = Layout { newline: "\n", indentation: "", step: "" };
    let mut text = tokens.first().map_or("", |first| &code[first.range.clone()]).to_owned();
    for [before, token] in tokens.array_windows() {
        text += &match (&before.kind, &token.kind) {
            (TokenKind::Open('{'), TokenKind::Run(_)) | (TokenKind::Run(_), TokenKind::Close('}')) => " ".to_owned(),
            _ => flush.indent(&code[before.range.end..token.range.start], margin),
        };
        text += &code[token.range.clone()];
    }
    text
}

/// `range`, with its indentation and line end if nothing else is on its lines.
pub(crate) fn with_its_lines(text: &str, range: Range<usize>) -> Range<usize> {
    let start = line_start(text, range.start);
    let end = text[range.end..].find('\n').map_or(text.len(), |end| range.end + end + 1);
    if text[start..range.start].trim().is_empty() && text[range.end..end].trim().is_empty() {
        start..end
    } else {
        range
    }
}

/// The part `range` of a list, with its comma, its lines, and the comments on the lines since `previous_end`.
pub(crate) fn with_comma_and_comments(text: &str, range: Range<usize>, previous_end: usize) -> Range<usize> {
    let start = text[previous_end..range.start].find('\n').map_or(range.start, |end| previous_end + end + 1);
    let after_comma = text[range.end..].trim_start().strip_prefix(',');
    let end = after_comma.map_or(range.end, |rest| text.len() - rest.len());
    with_its_lines(text, start + (text[start..].len() - text[start..].trim_start().len())..end)
}

/// `new` with the line breaks and comments that `old` has between the tokens they share, if `old` has several lines.
pub(crate) fn as_before(syntax: &dyn Syntax, old: &str, new: &str) -> Option<String> {
    if !old.contains('\n') || new.is_empty() {
        return None;
    }
    let (old, new) = (Spaced::new(syntax, old)?, Spaced::new(syntax, new)?);
    let mut origins = vec![None; new.tokens.len()];
    for op in capture_diff_slices(Algorithm::Myers, &old.kinds(), &new.kinds()) {
        if let DiffOp::Equal { old_index, new_index, len } = op {
            (0..len).for_each(|at| origins[new_index + at] = Some(old_index + at));
        }
    }
    let mut text = String::new();
    for (at, origin) in origins.iter().enumerate() {
        if at > 0 {
            let after_previous = origins[at - 1].map(|previous| previous + 1).filter(|&next| next < old.tokens.len());
            let old_gaps =
                [*origin, after_previous].into_iter().flatten().filter(|&at| at > 0).map(|at| old.gap_before(at));
            let own = new.gap_before(at);
            text += match origin {
                Some(origin) if after_previous == Some(*origin) => old.gap_before(*origin),
                _ if own.contains('\n') || own.is_empty() && !new.is_at_bracket(at) => own,
                _ => old_gaps
                    .into_iter()
                    .find(|gap| gap.contains('\n') && (new.is_close(at) || !gap.starts_with(',')))
                    .unwrap_or(own),
            };
        }
        text += origin.map_or(new.token(at), |origin| old.token(origin));
    }
    Some(text)
}

/// Code as tokens and the gaps between them. A trailing comma counts as part of a gap.
struct Spaced<'a> {
    code: &'a str,
    tokens: Vec<Token>,
}

impl<'a> Spaced<'a> {
    fn new(syntax: &dyn Syntax, code: &'a str) -> Option<Self> {
        let mut tokens: Vec<Token> = Vec::new();
        for token in syntax.tokens(code, Dialect::Code).ok()? {
            tokens.pop_if(|last| last.kind == TokenKind::Punct(',') && matches!(token.kind, TokenKind::Close(_)));
            tokens.push(token);
        }
        Some(Self { code, tokens })
    }

    fn kinds(&self) -> Vec<&TokenKind> {
        self.tokens.iter().map(|token| &token.kind).collect()
    }

    fn token(&self, at: usize) -> &'a str {
        &self.code[self.tokens[at].range.clone()]
    }

    fn gap_before(&self, at: usize) -> &'a str {
        &self.code[self.tokens[at - 1].range.end..self.tokens[at].range.start]
    }

    fn is_close(&self, at: usize) -> bool {
        matches!(self.tokens[at].kind, TokenKind::Close(_))
    }

    /// Whether the gap before token `at` is just inside a bracket.
    fn is_at_bracket(&self, at: usize) -> bool {
        self.is_close(at) || matches!(self.tokens[at - 1].kind, TokenKind::Open(_))
    }
}
