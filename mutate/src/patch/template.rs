//! Turns a `replace` and a match into new text that means what the two say.
//!
//! No precedence table lives here. The text with parentheses around every insertion has the intended meaning, so a
//! pair is dropped exactly when the parser reads the same tree without it.

use std::ops::Range;

use super::pattern::{Match, Slot};
use crate::mutation::{Splice, spliced};
use crate::syntax::layout::{self, Layout};
use crate::syntax::{self, Dialect, Form, Grammar, Kind, Node, Syntax, SyntaxError, Token, TokenKind};

/// A lexed `replace`.
#[derive(Debug)]
pub(crate) struct Template {
    syntax: &'static dyn Syntax,
    code: String,
    tokens: Vec<Token>,
}

/// Why a template cannot take the place of a match.
#[derive(Debug)]
pub(crate) enum Misfit {
    NotDeletable,
    /// The new code, and the parser's complaint.
    Syntax(String, SyntaxError),
    Unchanged,
}

/// A stretch of new text.
struct Piece {
    text: String,
    in_parentheses: bool,
}

impl Template {
    pub fn parse(syntax: &'static dyn Syntax, code: &str) -> Result<Self, SyntaxError> {
        Ok(Self { syntax, code: code.to_owned(), tokens: syntax.tokens(code, Dialect::Pattern)? })
    }

    /// Each `$name`, `$_` and `$$$name`, as written.
    pub fn holes(&self) -> impl Iterator<Item = &str> {
        let holes = self.tokens.iter().filter(|token| matches!(token.kind, TokenKind::Hole(_) | TokenKind::Run(_)));
        holes.map(|token| &self.code[token.range.clone()])
    }

    /// The change to `text` that puts this template in the place of `found`.
    pub fn substitute(&self, text: &str, found: &Match) -> Result<Splice, Misfit> {
        let layout = Layout::at(text, found.range.start, found.slot == Slot::FunctionBody);
        let grammars: &[_] = match found.slot {
            Slot::Arms { .. } => &[Grammar::Arms],
            _ => &[Grammar::Expression, Grammar::Statements],
        };
        let (code, nodes) = fewest_parentheses(self.pieces(text, found, &layout), |code| self.read(code, grammars))?;
        let (range, pieces) = place(text, found, code, &nodes, &layout)?;
        let (context, grammar) = &found.context;
        let context = context.start.min(range.start)..context.end.max(range.end);
        let in_context = |new: &str| {
            self.read(
                &spliced(text, context.clone(), &[Splice { range: range.clone(), text: new.to_owned() }]),
                &[*grammar],
            )
        };
        let (mut new, meaning) = fewest_parentheses(pieces, in_context)?;
        if self.read(&text[context.clone()], &[*grammar]).is_ok_and(|old| syntax::same(&old, &meaning)) {
            return Err(Misfit::Unchanged);
        }
        if let Some(tidy) = layout::as_before(self.syntax, &text[range.clone()], &new)
            && in_context(&tidy).is_ok_and(|nodes| syntax::same(&nodes, &meaning))
        {
            new = tidy;
        }
        Ok(Splice { range, text: new })
    }

    /// `code` by the first of `grammars` that fits.
    fn read(&self, code: &str, grammars: &[Grammar]) -> Result<Vec<Node>, Misfit> {
        let parse = |grammar: &Grammar| self.syntax.parse_code(code, *grammar);
        let last =
            grammars[1..].iter().fold(parse(&grammars[0]), |earlier, grammar| earlier.or_else(|_| parse(grammar)));
        last.map_err(|error| Misfit::Syntax(code.to_owned(), error))
    }

    /// The template's own text, and between it the code that its names are bound to.
    fn pieces(&self, text: &str, found: &Match, layout: &Layout) -> Vec<Piece> {
        let margin = layout::margin(&self.code, &self.tokens);
        let mut pieces: Vec<Piece> = Vec::new();
        let mut tokens = self.tokens.iter().peekable();
        let mut gap = String::new();
        while let Some(mut token) = tokens.next() {
            let next = tokens.peek().map(|next| &next.kind);
            let piece = match &token.kind {
                TokenKind::Hole(name) | TokenKind::Run(name) => {
                    let bound = found.bindings.iter().find(|(bound, _)| Some(bound) == name.as_ref());
                    let nodes = bound.map_or(&[][..], |(_, nodes)| nodes);
                    let mut code = syntax::extent(nodes).map_or("", |range| &text[range]).to_owned();
                    let in_parentheses = matches!(token.kind, TokenKind::Hole(_))
                        && nodes.iter().any(|node| may_need_parentheses(node, next));
                    code.extend(nodes.last().and_then(|last| missing_separator(last, next)));
                    let is_spare = |c: char| code.is_empty() || code.ends_with(c);
                    let spare =
                        tokens.next_if(|next| matches!(next.kind, TokenKind::Punct(c @ (',' | ';')) if is_spare(c)));
                    if code.is_empty() && spare.is_none() && matches!(next, Some(TokenKind::Close(_))) {
                        pieces.pop_if(|last| last.text == ",");
                    }
                    token = spare.unwrap_or(token);
                    Piece { text: code, in_parentheses }
                }
                _ => Piece::plain(&self.code[token.range.clone()]),
            };
            if !piece.text.is_empty() {
                pieces.extend([Piece::plain(&gap), piece]);
            } else if pieces.last().is_none_or(|last| last.text.ends_with(['(', '['])) {
                continue;
            }
            gap = tokens
                .peek()
                .map_or(String::new(), |next| layout.indent(&self.code[token.range.end..next.range.start], margin));
        }
        pieces
    }
}

impl Piece {
    fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), in_parentheses: false }
    }
}

/// Joins `pieces` with only the parentheses that matter to `read`, and returns what it makes of them.
fn fewest_parentheses(
    mut pieces: Vec<Piece>,
    read: impl Fn(&str) -> Result<Vec<Node>, Misfit>,
) -> Result<(String, Vec<Node>), Misfit> {
    let join = |pieces: &[Piece]| -> String {
        pieces
            .iter()
            .map(|piece| if piece.in_parentheses { format!("({})", piece.text) } else { piece.text.clone() })
            .collect()
    };
    let mut meaning = read(&join(&pieces))?;
    for at in 0..pieces.len() {
        if std::mem::take(&mut pieces[at].in_parentheses) {
            match read(&join(&pieces)) {
                Ok(nodes) if syntax::same(&nodes, &meaning) => meaning = nodes,
                _ => pieces[at].in_parentheses = true,
            }
        }
    }
    Ok((join(&pieces), meaning))
}

/// Whether parentheses around `node` are allowed, and could matter, before the token `next`.
fn may_need_parentheses(node: &Node, next: Option<&TokenKind>) -> bool {
    let continues = match next {
        Some(TokenKind::Word(word)) => matches!(&**word, "as" | "else"),
        Some(TokenKind::Punct(c) | TokenKind::Open(c)) => !matches!(c, ',' | ';' | '{'),
        _ => false,
    };
    match node.kind {
        _ if node.range != node.outer || node.binds() => false,
        Kind::Expression(Form::Path | Form::Literal) => false,
        Kind::Expression(_) => continues || !node.is_block_like(),
        Kind::Pattern => node.children.iter().any(|child| child.kind == Kind::Punct('|')),
        _ => false,
    }
}

/// The comma or semicolon that `last` needs, now that the token `next` follows it.
fn missing_separator(last: &Node, next: Option<&TokenKind>) -> Option<char> {
    let starts_statement = match next? {
        TokenKind::Word(word) => !matches!(&**word, "as" | "else" | "if" | "in"),
        TokenKind::Hole(_) | TokenKind::Run(_) => true,
        _ => false,
    };
    match last.kind {
        Kind::Arm if last.range == last.outer && !ends_with_block(last) => Some(','),
        Kind::Expression(_) if starts_statement && !last.is_block_like() => Some(';'),
        _ => None,
    }
}

fn is_let(statement: &Node) -> bool {
    statement.without_semicolon().is(Form::Let)
}

fn ends_with_block(arm: &Node) -> bool {
    arm.children.last().is_some_and(Node::is_block_like)
}

/// The bytes that `code` replaces, and what it needs around it in the slot of `found`.
fn place(
    text: &str,
    found: &Match,
    code: String,
    nodes: &[Node],
    layout: &Layout,
) -> Result<(Range<usize>, Vec<Piece>), Misfit> {
    let Match { range, slot, .. } = found;
    let single = match nodes {
        [node] if node.form().is_some() => Some(node),
        _ => None,
    };
    let as_value = || match single {
        Some(node) => {
            Piece { text: code.clone(), in_parentheses: may_need_parentheses(node, Some(&TokenKind::Punct('.'))) }
        }
        None => Piece::plain(&layout.block(&code, false)),
    };
    let braced = || vec![Piece::plain(&layout.block(&code, false))];
    let pieces = match (slot, nodes.last()) {
        (Slot::Statements { extent, .. } | Slot::Arms { extent }, None) => {
            return Ok((layout::with_its_lines(text, extent.clone()), Vec::new()));
        }
        // An attribute such as `cfg` covered the match, so it must cover all that replaces it.
        (Slot::Statements { extent, .. }, _)
            if extent.start < range.start && nodes.len() > 1 && !nodes.iter().any(is_let) =>
        {
            let semicolon = if range.end < extent.end && !code.ends_with(';') { ";" } else { "" };
            return Ok((range.start..extent.end, vec![Piece::plain(&layout.block(&(code + semicolon), false))]));
        }
        (Slot::Statements { extent, ends_block }, Some(last)) => {
            let keeps_semicolon = range.end < extent.end && last.form().is_some();
            let is_closed = last.kind == Kind::Statement || last.is_block_like() || *ends_block && !last.is(Form::Let);
            let semicolon = if keeps_semicolon || !is_closed { ";" } else { "" };
            let statements = if single.is_some() && !last.is_block_like() { as_value() } else { Piece::plain(&code) };
            return Ok((range.start..extent.end, vec![statements, Piece::plain(semicolon)]));
        }
        (Slot::Arms { .. }, Some(last)) => {
            vec![Piece::plain(&code), Piece::plain(if code.ends_with(',') || ends_with_block(last) { "" } else { "," })]
        }
        (Slot::FunctionBody | Slot::Body | Slot::Else, None) => vec![Piece::plain("{}")],
        (Slot::Shorthand | Slot::Value, None) => return Err(Misfit::NotDeletable),
        (Slot::FunctionBody | Slot::Else, _) if single.is_some_and(|node| node.is(Form::Block)) => {
            vec![Piece::plain(&code)]
        }
        (Slot::FunctionBody, _) => vec![Piece::plain(&layout.block(&code, text[range.clone()].contains('\n')))],
        (Slot::Else, _) if single.is_some_and(|node| node.is(Form::If)) => vec![Piece::plain(&code)],
        (Slot::Else, _) => braced(),
        (Slot::Shorthand, _) => vec![Piece::plain(&format!("{}: ", &text[range.clone()])), as_value()],
        (Slot::Body, _) if single.is_some_and(Node::is_block_like) => vec![Piece::plain(&code)],
        // An arm whose body was a block may have no comma after it.
        (Slot::Body, _) if text[..range.end].ends_with('}') && !text[range.end..].starts_with([',', ')', ';']) => {
            braced()
        }
        (Slot::Body | Slot::Value, _) => vec![as_value()],
    };
    Ok((range.clone(), pieces))
}
