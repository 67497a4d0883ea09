//! Matches nodes against a pattern's nodes, and binds its names.

use std::mem;

use crate::syntax::{self, Kind, Node};

/// The most steps that one pattern may take in one item. Only many `$$$` in one long list come near it.
const MAX_STEPS: u64 = 20_000_000;

pub(super) type Bindings<'t> = Vec<(Box<str>, &'t [Node])>;

/// What is left to match: these patterns against these nodes, and then the rest of every list around them.
#[derive(Clone, Copy)]
pub(super) struct Todo<'a, 't> {
    pub patterns: &'a [Node],
    pub nodes: &'t [Node],
    pub then: Option<&'a Todo<'a, 't>>,
}

/// A backtracking search, so that a later use of a name can overrule how an earlier `$$$` was split.
#[derive(Default)]
pub(super) struct Search<'t> {
    bindings: Bindings<'t>,
    steps: u64,
}

impl<'t> Search<'t> {
    pub fn gave_up(&self) -> bool {
        self.steps > MAX_STEPS
    }

    pub fn solve_all(&mut self, todo: Todo<'_, 't>) -> Option<Bindings<'t>> {
        self.solve(todo).then(|| mem::take(&mut self.bindings))
    }

    fn solve(&mut self, todo: Todo<'_, 't>) -> bool {
        self.steps += 1;
        let Some((pattern, patterns)) = todo.patterns.split_first() else {
            return todo.nodes.is_empty() && todo.then.is_none_or(|then| self.solve(*then));
        };
        let after = |taken: usize| Todo { patterns, nodes: &todo.nodes[taken..], ..todo };
        match (&pattern.kind, todo.nodes.first()) {
            _ if self.gave_up() => false,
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
                syntax::same(&pattern.attributes, spelled_attributes(pattern, node))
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

/// The attributes of `node` that `pattern` must spell out: its last ones, so that `pub` need not come with a `derive`.
pub(super) fn spelled_attributes<'t>(pattern: &Node, node: &'t Node) -> &'t [Node] {
    &node.attributes[node.attributes.len().saturating_sub(pattern.attributes.len())..]
}
