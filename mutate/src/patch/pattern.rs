//! Finds the code that a `find` describes.

use std::slice;

use super::found::{Match, Slot, context, slot_of};
use super::search::{Bindings, Search, Todo, spelled_attributes};
use crate::syntax::{Dialect, Grammar, Item, ItemKind, Kind, Node, Syntax, SyntaxError};

/// A parsed `find`.
#[derive(Debug)]
pub(crate) struct Pattern {
    pub grammar: Grammar,
    /// Never empty.
    pub nodes: Vec<Node>,
}

/// The search gave up.
#[derive(Debug)]
pub(crate) struct TooAmbiguous;

impl Pattern {
    /// Each way to read `code`: at most one as the code of a body, and then any as parts of a declaration or a literal.
    pub fn readings(syntax: &dyn Syntax, code: &str) -> Result<Vec<Self>, SyntaxError> {
        let read =
            |grammar| syntax.parse(code, 0..code.len(), Dialect::Pattern, grammar).map(|nodes| Self { grammar, nodes });
        // Of the readings that fail, the one that got furthest is the one that was meant.
        let further = |a: SyntaxError, b: SyntaxError| if b.range.start > a.range.start { b } else { a };
        let in_body = read(Grammar::Expression)
            .or_else(|_| read(Grammar::Statements))
            .or_else(|first| read(Grammar::Arms).map_err(|second| further(first, second)));
        match in_body.as_ref().map(|pattern| &pattern.nodes[..]) {
            Ok([]) => return Err(SyntaxError { message: "there is no code here".to_owned(), range: 0..code.len() }),
            Ok([Node { kind: Kind::Run(_), .. }]) => {
                return Ok(vec![Self { grammar: Grammar::Statements, ..in_body? }]);
            }
            Ok([Node { kind: Kind::Hole(_), .. }]) => return Ok(vec![in_body?]),
            _ => {}
        }
        let others = [Grammar::Initialisers, Grammar::Fields, Grammar::Variants, Grammar::Items].map(read);
        let (readings, errors): (Vec<_>, Vec<_>) = [in_body].into_iter().chain(others).partition(Result::is_ok);
        match errors.into_iter().filter_map(Result::err).reduce(further) {
            Some(error) if readings.is_empty() => Err(error),
            _ => Ok(readings.into_iter().flatten().collect()),
        }
    }

    /// Whether it is an expression, statements or arms.
    pub fn is_code(&self) -> bool {
        matches!(self.grammar, Grammar::Expression | Grammar::Statements | Grammar::Arms)
    }

    /// The names, keywords and literals that any match has.
    pub fn words(&self) -> Vec<&str> {
        self.nodes.iter().flat_map(Node::words).collect()
    }

    /// Whether `item` is of a kind that holds such code.
    pub fn may_be_in(&self, item: &Item) -> bool {
        match self.grammar {
            Grammar::Fields | Grammar::Variants => matches!(item.kind, ItemKind::Type | ItemKind::Variant),
            Grammar::Items => item.grammar() == Grammar::Items,
            _ => !item.is_declaration(),
        }
    }

    /// Whether the pattern could be a run of the children of `list`, which is below the nodes `above`.
    pub fn is_part_of(&self, list: &Node, above: &[&Node]) -> bool {
        let holds = |kind| list.children.iter().any(|child| child.kind == kind);
        match self.grammar {
            Grammar::Expression | Grammar::Items => false,
            Grammar::Statements => list.kind == Kind::Block,
            Grammar::Arms => list.kind == Kind::Arms,
            Grammar::Initialisers => holds(Kind::Field) && above.last().is_some_and(|parent| parent.form().is_some()),
            Grammar::Fields => holds(Kind::Member),
            Grammar::Variants => holds(Kind::Variant),
        }
    }

    /// Every match in `tree`, which is the body of `item`.
    pub fn find<'t>(&self, tree: &'t Node, item: &Item) -> Result<Vec<Match<'t>>, TooAmbiguous> {
        let (mut search, mut matches) = (Search::default(), Vec::new());
        tree.walk(&mut |node, above| {
            if self.is_part_of(node, above) {
                matches.extend(self.match_runs(&mut search, node, above, item.grammar()));
            } else if self.grammar == Grammar::Expression && node.form().is_some() {
                let is_body = item.is_function() && above.is_empty();
                matches.extend(self.match_expression(&mut search, node, above).filter(|_| !is_body));
            } else if self.grammar == Grammar::Items && above.is_empty() {
                matches.extend(self.match_item(&mut search, node, item));
            }
        });
        if search.gave_up() { Err(TooAmbiguous) } else { Ok(matches) }
    }

    fn match_item<'t>(&self, search: &mut Search<'t>, node: &'t Node, item: &Item) -> Option<Match<'t>> {
        let nodes = slice::from_ref(node);
        let bindings = search.solve_all(Todo { patterns: &self.nodes, nodes, then: None })?;
        let slot = Slot::Members { grammar: Grammar::Items, extent: item.body.clone(), previous_end: item.body.start };
        let range = start_of(&self.nodes[0], node)..node.outer.end;
        Some(Match { range, nodes, slot, context: (item.body.clone(), Grammar::Items), bindings })
    }

    fn match_expression<'t>(&self, search: &mut Search<'t>, node: &'t Node, above: &[&'t Node]) -> Option<Match<'t>> {
        let bindings = search.solve_all(Todo { patterns: &self.nodes, nodes: slice::from_ref(node), then: None })?;
        let root = &self.nodes[0];
        // Attributes and parentheses are replaced only if the pattern has its own.
        let range = match (root.attributes.is_empty(), root.range == root.outer) {
            (false, _) => start_of(root, node)..node.outer.end,
            (true, false) => node.outer.clone(),
            (true, true) => node.range.clone(),
        };
        let slot = if range.end == node.outer.end { slot_of(node, above) } else { Slot::Value };
        Some(Match {
            range,
            nodes: slice::from_ref(node),
            slot,
            context: context(node, above, Grammar::Expression),
            bindings,
        })
    }

    /// The matches among the consecutive children of `list`, in a tree of the grammar `root`.
    fn match_runs<'t>(
        &self,
        search: &mut Search<'t>,
        list: &'t Node,
        above: &[&'t Node],
        root: Grammar,
    ) -> Vec<Match<'t>> {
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
                let range = if is_run(first) { extent.start } else { start_of(first, &nodes[0]) }..stop;
                let (slot, context) = match self.grammar {
                    Grammar::Statements => (
                        Slot::Statements { extent: extent.clone(), ends_block: end == all.len() },
                        (extent, Grammar::Statements),
                    ),
                    Grammar::Arms => (Slot::Arms { extent }, context(list, above, root)),
                    grammar => {
                        let previous_end = all[..start].last().map_or(list.range.start + 1, |before| before.outer.end);
                        (Slot::Members { grammar, extent, previous_end }, context(list, above, root))
                    }
                };
                matches.push(Match { range, nodes, slot, context, bindings });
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

/// Where the match of `pattern` starts in `node`: attributes are replaced only if the pattern has them too.
fn start_of(pattern: &Node, node: &Node) -> usize {
    spelled_attributes(pattern, node).first().map_or(node.outer.start, |first| first.range.start.min(node.outer.start))
}
