//! Finds the code that a `find` describes.

use std::ops::Range;
use std::{mem, ptr, slice};

use crate::syntax::{self, Dialect, Form, Grammar, Kind, Node, Syntax, SyntaxError};

/// The most steps that one pattern may take in one item. Only many `$$$` in one long list come near it.
const MAX_STEPS: u64 = 20_000_000;

/// A parsed `find`.
#[derive(Debug)]
pub(crate) struct Pattern {
    pub grammar: Grammar,
    /// Never empty.
    pub nodes: Vec<Node>,
}

/// One place where a pattern matches.
#[derive(Clone, Debug)]
pub(crate) struct Match<'t> {
    /// The bytes to replace.
    pub range: Range<usize>,
    pub slot: Slot,
    /// The code around `range`, and what it is: nothing outside it bears on how a replacement parses.
    pub context: (Range<usize>, Grammar),
    pub bindings: Vec<(Box<str>, &'t [Node])>,
}

/// What the code around a match expects there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// Statements that cover `extent` with their attributes and last semicolon.
    Statements {
        extent: Range<usize>,
        ends_block: bool,
    },
    /// Arms that cover `extent` with their attributes and last comma.
    Arms {
        extent: Range<usize>,
    },
    FunctionBody,
    /// The body of an arm or a closure.
    Body,
    /// What follows `else`.
    Else,
    /// A field written without `name:`.
    Shorthand,
    Value,
}

/// The search gave up.
#[derive(Debug)]
pub(crate) struct TooAmbiguous;

impl Pattern {
    pub fn parse(syntax: &dyn Syntax, code: &str) -> Result<Self, SyntaxError> {
        let read =
            |grammar| syntax.parse(code, 0..code.len(), Dialect::Pattern, grammar).map(|nodes| Self { grammar, nodes });
        // Of the readings that fail, the one that got furthest is the one that was meant.
        let further = |a: SyntaxError, b: SyntaxError| if b.range.start > a.range.start { b } else { a };
        let pattern = read(Grammar::Expression)
            .or_else(|_| read(Grammar::Statements))
            .or_else(|first| read(Grammar::Arms).map_err(|second| further(first, second)))?;
        match &pattern.nodes[..] {
            [] => Err(SyntaxError { message: "there is no code here".to_owned(), range: 0..code.len() }),
            [Node { kind: Kind::Run(_), .. }] => Ok(Self { grammar: Grammar::Statements, ..pattern }),
            _ => Ok(pattern),
        }
    }

    /// The names, keywords and literals that any match has.
    pub fn words(&self) -> Vec<&str> {
        self.nodes.iter().flat_map(Node::words).collect()
    }

    /// Every match in an item's `body`.
    pub fn find<'t>(&self, body: &'t Node, is_function: bool) -> Result<Vec<Match<'t>>, TooAmbiguous> {
        let mut search = Search { bindings: Vec::new(), steps: 0 };
        let mut matches = Vec::new();
        body.walk(&mut |node, above| match (self.grammar, &node.kind) {
            (Grammar::Expression, Kind::Expression(_)) if !(is_function && above.is_empty()) => {
                matches.extend(self.match_expression(&mut search, node, above));
            }
            (Grammar::Statements, Kind::Block) | (Grammar::Arms, Kind::Arms) => {
                matches.extend(self.match_runs(&mut search, node, above));
            }
            _ => {}
        });
        if search.steps > MAX_STEPS { Err(TooAmbiguous) } else { Ok(matches) }
    }

    fn match_expression<'t>(&self, search: &mut Search<'t>, node: &'t Node, above: &[&'t Node]) -> Option<Match<'t>> {
        let bindings = search.solve_all(Todo { patterns: &self.nodes, nodes: slice::from_ref(node), then: None })?;
        let root = &self.nodes[0];
        // Attributes and parentheses are replaced only if the pattern has its own.
        let range = match (root.attributes.is_empty(), root.range == root.outer) {
            (false, _) => node.extent(),
            (true, false) => node.outer.clone(),
            (true, true) => node.range.clone(),
        };
        let slot = if range.end == node.outer.end { slot_of(node, above) } else { Slot::Value };
        Some(Match { range, slot, context: context(node, above), bindings })
    }

    /// The matches among the consecutive statements or arms of `list`.
    fn match_runs<'t>(&self, search: &mut Search<'t>, list: &'t Node, above: &[&'t Node]) -> Vec<Match<'t>> {
        let (patterns, all) = (&self.nodes[..], &list.children[..]);
        let is_run = |node: &Node| matches!(node.kind, Kind::Run(_));
        let (first, last) = (&patterns[0], &patterns[patterns.len() - 1]);
        let fixed = patterns.iter().filter(|pattern| !is_run(pattern)).count();
        let mut matches = Vec::new();
        // A `$$$` at either end of the pattern reaches that end of the list.
        for start in 0..if is_run(first) { all.len().min(1) } else { all.len() } {
            let shortest = if is_run(last) { all.len() } else { start + fixed };
            let ends = shortest..=if fixed == patterns.len() { all.len().min(shortest) } else { all.len() };
            let starts_here = patterns.len() == 1
                || is_run(first)
                || search
                    .solve_all(Todo { patterns: &patterns[..1], nodes: &all[start..=start], then: None })
                    .is_some();
            for end in ends.filter(|_| starts_here) {
                let nodes = &all[start..end];
                if nodes.len() > 1 && self.overlooks_condition(nodes) {
                    continue;
                }
                let Some((bindings, stop)) = self.match_run(search, nodes) else { continue };
                let extent = nodes[0].extent().start..all[end - 1].outer.end;
                let keeps_attributes = first.attributes.is_empty() && !is_run(first);
                let range = if keeps_attributes { nodes[0].outer.start } else { extent.start }..stop;
                let (slot, context) = match self.grammar {
                    Grammar::Arms => (Slot::Arms { extent }, context(list, above)),
                    _ => (
                        Slot::Statements { extent: extent.clone(), ends_block: end == all.len() },
                        (extent, Grammar::Statements),
                    ),
                };
                matches.push(Match { range, slot, context, bindings });
            }
        }
        matches
    }

    /// Whether one of `nodes` may be compiled out and the pattern does not say so. Such a run cannot be replaced as one.
    fn overlooks_condition(&self, nodes: &[Node]) -> bool {
        let overlooks = |(pattern, node): (&Node, &Node)| node.is_conditional() && pattern.attributes.is_empty();
        let is_literal = |(pattern, _): &(&Node, &Node)| !matches!(pattern.kind, Kind::Run(_));
        let from_start = self.nodes.iter().zip(nodes).take_while(is_literal);
        from_start.chain(self.nodes.iter().rev().zip(nodes.iter().rev()).take_while(is_literal)).any(overlooks)
    }

    /// The bindings if the pattern matches all of `nodes`, and where the match ends.
    fn match_run<'t>(&self, search: &mut Search<'t>, nodes: &'t [Node]) -> Option<(Bindings<'t>, usize)> {
        let ((last_pattern, patterns), (last, before)) = (self.nodes.split_last()?, nodes.split_last()?);
        if last_pattern.form().is_some() && !last.is_test_only() {
            // The pattern stops short of the last semicolon, so the code may have one or not.
            let last = last.without_semicolon();
            let then = Todo { patterns: slice::from_ref(last_pattern), nodes: slice::from_ref(last), then: None };
            return Some((search.solve_all(Todo { patterns, nodes: before, then: Some(&then) })?, last.outer.end));
        }
        Some((search.solve_all(Todo { patterns: &self.nodes, nodes, then: None })?, last.outer.end))
    }
}

/// What is expected in the place of the expression `node`.
fn slot_of(node: &Node, above: &[&Node]) -> Slot {
    let Some(parent) = above.last() else { return Slot::Value };
    let is_node = |other: &Node| ptr::eq(other, node);
    if let Some((statement, block)) = enclosing_statement(node, above)
        && is_node(statement.without_semicolon())
    {
        let ends_block = block.children.last().is_some_and(|last| ptr::eq(last, statement));
        Slot::Statements { extent: statement.extent(), ends_block }
    } else if parent.head_and_body().is_some_and(|(_, body)| is_node(body)) {
        Slot::Body
    } else if matches!(&parent.children[..], [.., before, last] if before.word() == Some("else") && is_node(last)) {
        Slot::Else
    } else if parent.kind == Kind::Field && parent.range == node.range {
        Slot::Shorthand
    } else {
        Slot::Value
    }
}

/// The innermost statement that holds `node`, and its block.
fn enclosing_statement<'t>(node: &'t Node, above: &[&'t Node]) -> Option<(&'t Node, &'t Node)> {
    let block = above.iter().rposition(|parent| parent.kind == Kind::Block)?;
    Some((above.get(block + 1).copied().unwrap_or(node), above[block]))
}

fn context(node: &Node, above: &[&Node]) -> (Range<usize>, Grammar) {
    match enclosing_statement(node, above) {
        Some((statement, _)) => (statement.extent(), Grammar::Statements),
        None => (above.first().unwrap_or(&node).extent(), Grammar::Expression),
    }
}

type Bindings<'t> = Vec<(Box<str>, &'t [Node])>;

/// What is left to match: these patterns against these nodes, and then the rest of every list around them.
#[derive(Clone, Copy)]
struct Todo<'a, 't> {
    patterns: &'a [Node],
    nodes: &'t [Node],
    then: Option<&'a Todo<'a, 't>>,
}

/// A backtracking search, so that a later use of a name can overrule how an earlier `$$$` was split.
struct Search<'t> {
    bindings: Bindings<'t>,
    steps: u64,
}

impl<'t> Search<'t> {
    fn solve_all(&mut self, todo: Todo<'_, 't>) -> Option<Bindings<'t>> {
        self.solve(todo).then(|| mem::take(&mut self.bindings))
    }

    fn solve(&mut self, todo: Todo<'_, 't>) -> bool {
        self.steps += 1;
        let Some((pattern, patterns)) = todo.patterns.split_first() else {
            return todo.nodes.is_empty() && todo.then.is_none_or(|then| self.solve(*then));
        };
        let after = |taken: usize| Todo { patterns, nodes: &todo.nodes[taken..], ..todo };
        match (&pattern.kind, todo.nodes.first()) {
            _ if self.steps > MAX_STEPS => false,
            (Kind::Run(name), _) => {
                let shortest = if patterns.is_empty() { todo.nodes.len() } else { 0 };
                (shortest..=todo.nodes.len()).any(|taken| self.bind(name, &todo.nodes[..taken], after(taken)))
            }
            (_, None) => false,
            (_, Some(node)) if node.is_test_only() => false,
            (Kind::Hole(name), Some(node)) => {
                !matches!(node.kind, Kind::Punct(_)) && self.bind(name, &todo.nodes[..1], after(1))
            }
            (_, Some(node)) => {
                (pattern.attributes.is_empty() || syntax::same(&pattern.attributes, &node.attributes))
                    && self.descend(pattern, node, &after(1))
            }
        }
    }

    fn descend(&mut self, pattern: &Node, node: &'t Node, then: &Todo<'_, 't>) -> bool {
        let (pattern, node) =
            if pattern.kind == node.kind { (pattern, node) } else { (pattern.canonical(), node.canonical()) };
        if pattern.kind != node.kind {
            return false;
        }
        match (pattern.head_and_body(), node.head_and_body()) {
            (Some((head, body)), Some((actual_head, actual))) if !matches!(body.kind, Kind::Hole(_)) => {
                let body = Todo { patterns: body.statements(), nodes: actual.statements(), then: Some(then) };
                self.solve(Todo { patterns: head, nodes: actual_head, then: Some(&body) })
            }
            _ => self.solve(Todo { patterns: &pattern.children, nodes: &node.children, then: Some(then) }),
        }
    }

    fn bind(&mut self, name: &Option<Box<str>>, nodes: &'t [Node], rest: Todo<'_, 't>) -> bool {
        let Some(name) = name else { return self.solve(rest) };
        if let Some((_, earlier)) = self.bindings.iter().find(|(bound, _)| bound == name) {
            return earlier.len() == nodes.len()
                && earlier.iter().zip(nodes).all(|(a, b)| equal_code(a, b))
                && self.solve(rest);
        }
        self.bindings.push((name.clone(), nodes));
        let solved = self.solve(rest);
        if !solved {
            self.bindings.pop();
        }
        solved
    }
}

/// Whether two uses of one name agree. One may be a pattern or a field name and the other an expression.
fn equal_code(a: &Node, b: &Node) -> bool {
    fn leaves(node: &Node) -> Vec<&Kind> {
        let mut leaves = Vec::new();
        node.walk(&mut |node, above| {
            let is_implied =
                above.last().is_some_and(|parent| parent.kind == Kind::Field && parent.range == node.range);
            if matches!(node.kind, Kind::Word(_) | Kind::Punct(_) | Kind::Group(_)) && !is_implied {
                leaves.push(&node.kind);
            }
        });
        leaves
    }
    if mem::discriminant(&a.kind) == mem::discriminant(&b.kind) { a.same(b) } else { leaves(a) == leaves(b) }
}

impl Match<'_> {
    /// The match of an edit without `find`.
    pub fn whole(body: &Node, is_function: bool) -> Self {
        let slot = if is_function && body.is(Form::Block) { Slot::FunctionBody } else { Slot::Value };
        Self { range: body.outer.clone(), slot, context: context(body, &[]), bindings: Vec::new() }
    }
}
