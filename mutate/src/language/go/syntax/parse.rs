//! Builds the plain tree: tree-sitter says which ranges are expressions, cases and so on.
//!
//! As in `go/ast`, a type is an expression, since a pattern cannot tell `pb.Entry` from `r.term`. Each statement is one
//! too, without its semicolon.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node as Parsed;

use super::tree::{Frame, Tree, children, parts};
use crate::syntax::{Bracket, Dialect, Form, Grammar, Kind, Mark, Node, SyntaxError, Token, TokenKind, nest};

/// The top-level nodes of `text[part]`, whose ranges are in `text`.
pub(super) fn parse(
    text: &str,
    part: Range<usize>,
    dialect: Dialect,
    grammar: Grammar,
) -> Result<Vec<Node>, SyntaxError> {
    let read = |frame: &Frame| {
        let tree = Tree::new(text, part.clone(), dialect, *frame)?;
        let mut marker = Marker::new(&tree);
        marker.visit(tree.root(), tree.root());
        Ok(marker.nodes(part.clone()))
    };
    let frames = frames(grammar);
    let nodes: Vec<_> = frames[1..]
        .iter()
        .fold(read(&frames[0]), |first, frame| first.or_else(|error: SyntaxError| read(frame).or(Err(error))))?;
    let is = |node: &Node, kind| node.kind == kind || matches!(node.kind, Kind::Hole(_) | Kind::Run(_));
    let (stray, expected) = match grammar {
        Grammar::Expression if nodes.is_empty() => (Some(part), "an expression"),
        Grammar::Expression => (nodes.get(1).map(Node::extent), "the end of the expression"),
        Grammar::Initialisers => (nodes.iter().find(|it| !is(it, Kind::Field)).map(Node::extent), "`name: value`"),
        Grammar::Items => (nodes.iter().find(|it| !is(it, Kind::Statement)).map(Node::extent), "a declaration"),
        _ => (None, ""),
    };
    stray.map_or(Ok(nodes), |range| Err(SyntaxError { message: format!("expected {expected}"), range }))
}

/// The places where code of a `grammar` may stand.
fn frames(grammar: Grammar) -> &'static [Frame] {
    match grammar {
        Grammar::Expression | Grammar::Statements => &[Frame("func _(){", "}")],
        // In a `switch`, the grammar would read the send `out <- m` as `out < -m`.
        Grammar::Arms => &[
            Frame("func _(){select{", "}}"),
            Frame("func _(){switch{", "}}"),
            Frame("func _(){switch _.(type){", "}}"),
        ],
        Grammar::Initialisers => &[Frame("var _=T{", "};")],
        Grammar::Fields => &[Frame("type _ struct{", "};"), Frame("type _ interface{", "};")],
        Grammar::Variants => {
            &[Frame("const(", ";);"), Frame("var(", ";);"), Frame("type(", ");"), Frame("import(", ");")]
        }
        Grammar::Items => &[Frame("", ";")],
    }
}

struct Marker<'a> {
    tree: &'a Tree<'a>,
    marks: Vec<Mark>,
    /// The braces that hold statements or cases, by their end.
    lists: HashMap<usize, Kind>,
    /// The starts of the semicolons in headers, which are the only ones that mean anything, and of the colons of cases.
    semicolons: HashSet<usize>,
    colons: HashSet<usize>,
}

impl<'a> Marker<'a> {
    fn new(tree: &'a Tree) -> Self {
        Self { tree, marks: Vec::new(), lists: HashMap::new(), semicolons: HashSet::new(), colons: HashSet::new() }
    }

    fn visit(&mut self, node: Parsed, parent: Parsed) {
        if self.tree.is_own(node) {
            self.mark(node, parent);
        }
        // A field's name is no expression, though the key of a map looks the same.
        let is_key = parent.kind() == "keyed_element" && parent.start_byte() == node.start_byte();
        if !(is_key && node.child(0).is_some_and(|key| key.kind() == "identifier")) {
            children(node).into_iter().for_each(|child| self.visit(child, node));
        }
    }

    fn mark(&mut self, node: Parsed, parent: Parsed) {
        let (range, whole) = (self.trimmed(self.tree.range(node)), self.trimmed(self.tree.range(parent)));
        let mut mark =
            |kind, range: Range<usize>| self.marks.extend((!range.is_empty()).then_some(Mark { kind, range }));
        match (node.kind(), parent.kind()) {
            ("parenthesized_expression" | "parenthesized_type", _) => mark(None, range.clone()),
            (":", "expression_case" | "type_case" | "communication_case" | "default_case") => {
                // With its colon, the body of a case has an opening sign as any block has.
                mark(Some(Kind::Block), range.start..whole.end);
            }
            ("type_arguments", "call_expression") => {
                mark(Some(Kind::Expression(Form::Other)), whole.start..range.end);
            }
            _ => kind(node, parent).into_iter().for_each(|kind| mark(Some(kind), range.clone())),
        }
        match (node.kind(), parent.kind()) {
            ("block", _) => _ = self.lists.insert(range.end, Kind::Block),
            ("expression_switch_statement" | "type_switch_statement" | "select_statement", _) => {
                self.lists.insert(range.end, Kind::Arms);
            }
            (":", parent) if parent.ends_with("_case") => _ = self.colons.insert(range.start),
            (";", "if_statement" | "for_clause" | "expression_switch_statement" | "type_switch_statement") => {
                self.semicolons.insert(self.tree.range(node).start);
            }
            _ => {}
        }
    }

    /// `range` without a semicolon at its end.
    fn trimmed(&self, range: Range<usize>) -> Range<usize> {
        let tokens = &self.tree.tokens[..self.tree.tokens.partition_point(|token| token.range.end <= range.end)];
        let last = tokens.iter().rfind(|token| token.kind != TokenKind::Punct(';'));
        range.start..last.map_or(0, |token| token.range.end).max(range.start)
    }

    /// Nests the tokens that lie in `part`.
    fn nodes(mut self, part: Range<usize>) -> Vec<Node> {
        let all = &self.tree.tokens;
        let tokens = &all
            [all.partition_point(|it| it.range.start < part.start)..all.partition_point(|it| it.range.end <= part.end)];
        let (mut kept, mut open) = (Vec::new(), Vec::new());
        for Token { kind, range } in tokens {
            match kind {
                TokenKind::Open(_) => open.push(range.start),
                TokenKind::Close(close) => {
                    let bracket = match close {
                        ')' => Bracket::Round,
                        ']' => Bracket::Square,
                        _ => Bracket::Curly,
                    };
                    let kind = self.lists.remove(&range.end).unwrap_or(Kind::Group(bracket));
                    self.marks.push(Mark { kind: Some(kind), range: open.pop().unwrap_or_default()..range.end });
                }
                TokenKind::Punct(';') if !self.semicolons.contains(&range.start) => continue,
                _ => {}
            }
            // A case's colon leaves no leaf, like a brace.
            let kind = if self.colons.contains(&range.start) { TokenKind::Open(':') } else { kind.clone() };
            kept.push(Token { kind, range: range.clone() });
        }
        nest(kept, self.marks)
    }
}

/// `None` for a node that only groups others.
fn kind(node: Parsed, parent: Parsed) -> Option<Kind> {
    let is_grouped = || parent.kind().ends_with("_list") || parent.child(1).is_some_and(|second| second.kind() == "(");
    Some(match node.kind() {
        _ if !node.is_named() => return None,
        "function_declaration" | "method_declaration" | "import_declaration" => Kind::Statement,
        "const_declaration" | "var_declaration" | "type_declaration" if parent.kind() == "source_file" => {
            Kind::Statement
        }
        "const_spec" | "var_spec" | "type_spec" | "type_alias" | "import_spec" if is_grouped() => Kind::Variant,
        "expression_case" | "type_case" | "communication_case" | "default_case" => Kind::Arm,
        "keyed_element" => Kind::Field,
        "field_declaration" | "method_elem" => Kind::Member,
        "type_elem" if parent.kind() == "interface_type" => Kind::Member,
        "parameter_declaration" | "variadic_parameter_declaration" | "type_parameter_declaration" => Kind::Pattern,
        _ => Kind::Expression(form(node, parent)?),
    })
}

fn form(node: Parsed, parent: Parsed) -> Option<Form> {
    let has = |sign| children(node).iter().any(|child| child.kind() == sign);
    Some(match node.kind() {
        "block" => match parent.kind() {
            "function_declaration" | "method_declaration" | "for_statement" => return None,
            "if_statement" if parent.child_by_field_name("consequence") == Some(node) => return None,
            _ => Form::Block,
        },
        "assignment_statement" | "inc_statement" | "dec_statement" => Form::Assign,
        "receive_statement" if has("=") => Form::Assign,
        "receive_statement" if has(":=") => Form::Let,
        "short_var_declaration" | "const_declaration" | "var_declaration" | "type_declaration" => Form::Let,
        "binary_expression" => Form::Binary,
        "type_elem" if parts(node).len() > 1 => Form::Binary,
        "call_expression" | "type_conversion_expression" => Form::Call,
        "func_literal" => Form::Closure,
        "selector_expression" | "qualified_type" => Form::Field,
        "if_statement" => Form::If,
        "return_statement" | "break_statement" | "continue_statement" | "goto_statement" | "fallthrough_statement" => {
            Form::Jump
        }
        "expression_switch_statement" | "type_switch_statement" | "select_statement" => Form::Match,
        "for_statement" | "labeled_statement" => Form::OtherBlock,
        "type_identifier" if parent.kind() == "qualified_type" => return None,
        "identifier" | "type_identifier" | "package_identifier" | "nil" | "true" | "false" | "iota" => Form::Path,
        "literal_value" if parent.kind() == "literal_element" => Form::Other,
        "composite_literal" | "defer_statement" | "go_statement" | "send_statement" => Form::Other,
        kind if kind.ends_with("_literal") => Form::Literal,
        kind if kind.ends_with("_expression") || kind.ends_with("_type") => Form::Other,
        _ => return None,
    })
}
