//! The words and signs that code is made of.

use std::ops::Range;

/// The largest file, in bytes. Parsing takes about a hundred times a file's size in memory.
const MAX_FILE: usize = 8 << 20;
/// The deepest nesting of brackets.
pub(crate) const MAX_BRACKETS: usize = 256;
/// The most tokens on the way into one expression. A chain of operators, calls or `else if`s nests without brackets.
pub(crate) const MAX_CHAIN: usize = 10_000;

/// Whether `$name` is a hole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Code,
    Pattern,
}

/// Why code cannot be read, and where.
#[derive(Clone, Debug)]
pub(crate) struct SyntaxError {
    pub message: String,
    pub range: Range<usize>,
}

/// Refuses a file that is too large to parse.
pub(crate) fn check_size(text: &str) -> Result<(), SyntaxError> {
    let message = || format!("larger than the limit of {} MiB", MAX_FILE >> 20);
    if text.len() > MAX_FILE { Err(SyntaxError { message: message(), range: 0..0 }) } else { Ok(()) }
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub kind: TokenKind,
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TokenKind {
    Word(Box<str>),
    Punct(char),
    Hole(Option<Box<str>>),
    Run(Option<Box<str>>),
    Open(char),
    Close(char),
}

impl TokenKind {
    /// The name of `$0`, the hole that stands for a whole match.
    pub const WHOLE_MATCH: &str = "0";

    pub fn is_whole_match(&self) -> bool {
        matches!(self, Self::Hole(Some(name)) if **name == *Self::WHOLE_MATCH)
    }
}

impl Token {
    pub fn word(&self) -> Option<&str> {
        if let TokenKind::Word(word) = &self.kind { Some(word) } else { None }
    }
}
