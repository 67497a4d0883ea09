//! Turns a `replace` and a match into new text that means what the two say.
//!
//! No precedence table lives here. The text with parentheses around every insertion has the intended meaning, so a
//! pair is dropped exactly when the parser reads the same tree without it.

use std::ops::Range;

use super::found::{Match, Slot};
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

/// The edit of one match, for a match around it to keep.
pub(crate) struct Substitution {
    pub matched: Range<usize>,
    pub splice: Splice,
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

    /// Each `$name`, `$_`, `$$$name` and `$0`, as written.
    pub fn holes(&self) -> impl Iterator<Item = &str> {
        let holes = self.tokens.iter().filter(|token| matches!(token.kind, TokenKind::Hole(_) | TokenKind::Run(_)));
        holes.map(|token| &self.code[token.range.clone()])
    }

    /// The change to `text` that puts this template in the place of `found`, whose code has the `inner` edits.
    pub fn substitute(&self, text: &str, found: &Match, inner: &[Substitution]) -> Result<Splice, Misfit> {
        let found = &self.widened(found);
        let layout = Layout::at(text, found.range.start, found.slot == Slot::FunctionBody);
        let grammars: &[_] = match found.slot {
            Slot::Arms { .. } => &[Grammar::Arms],
            Slot::Members { grammar, .. } => &[grammar],
            _ => &[Grammar::Expression, Grammar::Statements],
        };
        let (code, nodes) =
            fewest_parentheses(self.pieces(text, found, inner, &layout), |code| self.read(code, grammars))?;
        let (range, pieces) = place(self.syntax, text, found, code, &nodes, &layout)?;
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

    /// `found`, with the attributes of a field or an item if `$0` has to take them along.
    fn widened<'t>(&self, found: &Match<'t>) -> Match<'t> {
        let first_whole = self.tokens.iter().position(|token| token.kind.is_whole_match());
        match &found.slot {
            Slot::Members { extent, .. } if first_whole.is_some_and(|at| at > 0) => {
                Match { range: extent.clone(), ..found.clone() }
            }
            _ => found.clone(),
        }
    }

    /// `code` by the first of `grammars` that fits.
    fn read(&self, code: &str, grammars: &[Grammar]) -> Result<Vec<Node>, Misfit> {
        let parse = |grammar: &Grammar| self.syntax.parse_code(code, *grammar);
        let last =
            grammars[1..].iter().fold(parse(&grammars[0]), |earlier, grammar| earlier.or_else(|_| parse(grammar)));
        last.map_err(|error| Misfit::Syntax(code.to_owned(), error))
    }

    /// The template's own text, and between it the code that its names are bound to.
    fn pieces(&self, text: &str, found: &Match, inner: &[Substitution], layout: &Layout) -> Vec<Piece> {
        let margin = layout::margin(&self.code, &self.tokens);
        let mut pieces: Vec<Piece> = Vec::new();
        let mut tokens = self.tokens.iter().peekable();
        let mut gap = String::new();
        while let Some(mut token) = tokens.next() {
            let next = tokens.peek().map(|next| &next.kind);
            let piece = match &token.kind {
                TokenKind::Hole(name) | TokenKind::Run(name) => {
                    let is_whole = token.kind.is_whole_match();
                    let (range, last) = if is_whole { whole_match(found) } else { bound_to(name, found) };
                    let mut code = edited(text, range, inner);
                    let is_single = matches!(token.kind, TokenKind::Hole(_)) && (!is_whole || found.nodes.len() == 1);
                    // After a whole statement, `if` starts another. After a name, it may start a guard.
                    let is_new_if = is_whole && matches!(next, Some(TokenKind::Word(word)) if &**word == "if");
                    let next = if is_new_if { Some(&TokenKind::Hole(None)) } else { next };
                    let following = tokens.peek().map_or(token.range.end, |next| next.range.start);
                    let on_same_line = !self.code[token.range.end..following].contains('\n');
                    let separator = last
                        .as_ref()
                        .filter(|last| starts_another(last, next))
                        .and_then(|last| self.syntax.separator(last, on_same_line));
                    let in_parentheses = is_single
                        && separator.is_none()
                        && last.is_some_and(|last| may_need_parentheses(self.syntax, &last, next));
                    code.extend(separator);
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

/// The bytes that a name stands for, and the last node in them.
fn bound_to(name: &Option<Box<str>>, found: &Match) -> (Range<usize>, Option<Node>) {
    let bound = found.bindings.iter().find(|(bound, _)| Some(bound) == name.as_ref());
    let nodes = bound.map_or(&[][..], |(_, nodes)| nodes);
    (syntax::extent(nodes).unwrap_or_default(), nodes.last().cloned())
}

/// The same for `$0`. The match may stop short of its last node's semicolon or parentheses.
fn whole_match(found: &Match) -> (Range<usize>, Option<Node>) {
    let last =
        found.nodes.last().map(|last| if last.outer.end > found.range.end { last.without_semicolon() } else { last });
    let bare = |last: &Node| Node { outer: last.range.clone(), ..last.clone() };
    (found.range.clone(), last.map(|last| if last.outer.end > found.range.end { bare(last) } else { last.clone() }))
}

/// The part `range` of `text`, with those of `inner` made that matched in it.
fn edited(text: &str, range: Range<usize>, inner: &[Substitution]) -> String {
    let within = inner.iter().filter(|inner| range.start <= inner.matched.start && inner.matched.end <= range.end);
    let splices: Vec<_> = within.map(|inner| inner.splice.clone()).collect();
    // A deletion may take the white space around the range with it.
    let range = splices
        .iter()
        .fold(range, |range, splice| range.start.min(splice.range.start)..range.end.max(splice.range.end));
    spliced(text, range, &splices).trim().to_owned()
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
fn may_need_parentheses(syntax: &dyn Syntax, node: &Node, next: Option<&TokenKind>) -> bool {
    let continues = match next {
        Some(TokenKind::Word(word)) => matches!(&**word, "as" | "else"),
        Some(TokenKind::Punct(c) | TokenKind::Open(c)) => !matches!(c, ',' | ';' | '{'),
        _ => false,
    };
    match node.kind {
        _ if node.range != node.outer => false,
        Kind::Expression(_) => syntax.takes_parentheses(node) && (continues || !node.is_block_like()),
        Kind::Pattern => node.children.iter().any(|child| child.kind == Kind::Punct('|')),
        _ => false,
    }
}

/// Whether the token `next` starts another statement, arm or member after `last`.
fn starts_another(last: &Node, next: Option<&TokenKind>) -> bool {
    match next {
        None => false,
        Some(_) if last.kind == Kind::Arm => true,
        Some(TokenKind::Word(word)) => !matches!(&**word, "as" | "else" | "if" | "in"),
        Some(TokenKind::Hole(_) | TokenKind::Run(_)) => true,
        Some(TokenKind::Punct('#')) => last.form().is_none(),
        Some(_) => false,
    }
}

fn is_let(statement: &Node) -> bool {
    statement.without_semicolon().is(Form::Let)
}

/// The bytes that `code` replaces, and what it needs around it in the slot of `found`.
fn place(
    syntax: &dyn Syntax,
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
        Some(node) => Piece {
            text: code.clone(),
            in_parentheses: may_need_parentheses(syntax, node, Some(&TokenKind::Punct('.'))),
        },
        None => Piece::plain(&layout.block(&code, false)),
    };
    let braced = || vec![Piece::plain(&layout.block(&code, false))];
    let pieces = match (slot, nodes.last()) {
        (Slot::Statements { extent, .. } | Slot::Arms { extent }, None) => {
            return Ok((layout::with_its_lines(text, extent.clone()), Vec::new()));
        }
        (Slot::Members { extent, previous_end, .. }, None) => {
            return Ok((layout::with_comma_and_comments(text, extent.clone(), *previous_end), Vec::new()));
        }
        (Slot::Members { .. }, _) => vec![Piece::plain(code.trim_end_matches(','))],
        // An attribute such as `cfg` covered the match, so it must cover all that replaces it.
        (Slot::Statements { extent, .. }, _)
            if extent.start < range.start && nodes.len() > 1 && !nodes.iter().any(is_let) =>
        {
            let semicolon = if range.end < extent.end && !code.ends_with(';') { ";" } else { "" };
            return Ok((range.start..extent.end, vec![Piece::plain(&layout.block(&(code + semicolon), false))]));
        }
        (Slot::Statements { extent, ends_block }, Some(last)) => {
            let keeps_semicolon = range.end < extent.end && last.form().is_some();
            let is_closed = syntax.separator(last, false).is_none() || *ends_block && !last.is(Form::Let);
            let semicolon = if keeps_semicolon || !is_closed { ";" } else { "" };
            let statements = if single.is_some() && !last.is_block_like() { as_value() } else { Piece::plain(&code) };
            return Ok((range.start..extent.end, vec![statements, Piece::plain(semicolon)]));
        }
        (Slot::Arms { .. }, Some(last)) => {
            vec![Piece::plain(&code), Piece::plain(&String::from_iter(syntax.separator(last, false)))]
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
        (Slot::Body, _) if single.is_some_and(|node| node.is(Form::Block)) => vec![Piece::plain(&code)],
        // An arm whose body was a block may have no comma after it.
        (Slot::Body, _) if text[..range.end].ends_with('}') && !text[range.end..].starts_with([',', ')', ';']) => {
            braced()
        }
        (Slot::Body | Slot::Value, _) => vec![as_value()],
    };
    Ok((range.clone(), pieces))
}
