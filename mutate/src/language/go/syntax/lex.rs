//! Splits Go into tokens. The parser cannot do that for us, since a `replace` is no code until its holes are filled.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::{Dialect, MAX_BRACKETS, SyntaxError, Token, TokenKind};

const KEYWORDS: &str = "break case chan const continue default defer else fallthrough for func go goto if import \
                        interface map package range return select struct switch type var";

/// One token, comment or stretch of white space, as in the specification's "Lexical elements".
static ELEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let elements = [
        r"[\s\x{feff}]+|//.*|/\*(?s:.*?)\*/",
        r#"`[^`]*`|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)+'"#,
        r"0[xX](?:[pP][+-]|[0-9a-zA-Z_.])*|\.?[0-9](?:[eE][+-]|[0-9a-zA-Z_])*(?:\.(?:[eE][+-]|[0-9a-zA-Z_])*)?",
        r"\$\$\$\w*|\$?\w+",
        r"/\*|.",
    ];
    Regex::new(&elements.join("|")).expect("the pattern is valid")
});

pub(super) fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}

pub(super) fn is_literal(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit() || "\"'`.".contains(c))
}

/// The tokens of `text[part]`, without its comments. Their brackets are balanced.
pub(super) fn tokens(text: &str, part: Range<usize>, dialect: Dialect) -> Result<Vec<Token>, SyntaxError> {
    let (mut tokens, mut open) = (Vec::new(), Vec::new());
    for found in ELEMENT.find_iter(&text[part.clone()]) {
        let range = part.start + found.start()..part.start + found.end();
        let error = |message: &str| SyntaxError { message: message.to_owned(), range: range.clone() };
        let Some(kind) = kind(found.as_str(), dialect).map_err(error)? else { continue };
        match kind {
            TokenKind::Open(_) if open.len() == MAX_BRACKETS => {
                return Err(error(&format!("nested too deeply: the limit is {MAX_BRACKETS} brackets")));
            }
            TokenKind::Open(bracket) => open.push((bracket, range.clone())),
            TokenKind::Close(bracket) => {
                let is_pair = |(first, _): &mut _| matches!((*first, bracket), ('(', ')') | ('[', ']') | ('{', '}'));
                open.pop_if(is_pair).ok_or_else(|| error("this bracket closes nothing"))?;
            }
            _ => {}
        }
        tokens.push(Token { kind, range });
    }
    open.pop()
        .map_or(Ok(tokens), |(_, range)| Err(SyntaxError { message: "this bracket is never closed".into(), range }))
}

/// `None` for white space and comments.
fn kind(element: &str, dialect: Dialect) -> Result<Option<TokenKind>, &'static str> {
    let first = element.chars().next().unwrap_or(' ');
    let name = || Some(element.trim_start_matches('$')).filter(|name| !["", "_"].contains(name)).map(Box::from);
    Ok(Some(match first {
        _ if element == "/*" => return Err("this comment is never closed"),
        _ if ["\"", "'", "`"].contains(&element) => return Err("this quote is never closed"),
        '$' if dialect == Dialect::Code || element == "$" => return Err("unexpected `$`"),
        '$' if element.starts_with("$$$") => TokenKind::Run(name()),
        '$' => TokenKind::Hole(name()),
        '/' if element.len() > 1 => return Ok(None),
        _ if first.is_whitespace() || first == '\u{feff}' => return Ok(None),
        '(' | '[' | '{' => TokenKind::Open(first),
        ')' | ']' | '}' => TokenKind::Close(first),
        _ if element.len() == 1 && first.is_ascii_punctuation() && first != '_' => TokenKind::Punct(first),
        _ => TokenKind::Word(standard_spelling(element).into()),
    }))
}

/// Integers in decimal, and raw strings without the carriage returns that Go discards.
fn standard_spelling(word: &str) -> String {
    if !word.starts_with(|c: char| c.is_ascii_digit()) {
        return word.replace('\r', "");
    }
    let number = word.replace('_', "").to_lowercase();
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)].into_iter();
    let value = { prefixed }.find_map(|(prefix, radix)| u128::from_str_radix(number.strip_prefix(prefix)?, radix).ok());
    value.map_or(number, |value| value.to_string())
}
