//! Go for the patch language and for `suggest`, read with tree-sitter.

mod bindings;
pub(super) mod buildable;
mod errors;
mod lex;
mod noise;
mod operators;
mod outline;
mod parse;
mod path;
pub(super) mod tree;

use std::ops::Range;

use rayon::prelude::*;

use crate::syntax::{
    Binding, Body, Dialect, Form, Grammar, Help, ItemPath, Kind, Mistake, Module, Node, Outline, Source, Syntax,
    SyntaxError, Token,
};

#[derive(Debug)]
pub(crate) struct Go;

impl Syntax for Go {
    fn name(&self) -> &'static str {
        "Go"
    }

    fn tokens(&self, code: &str, dialect: Dialect) -> Result<Vec<Token>, SyntaxError> {
        lex::tokens(code, 0..code.len(), dialect)
    }

    fn parse(
        &self,
        text: &str,
        part: Range<usize>,
        dialect: Dialect,
        grammar: Grammar,
    ) -> Result<Vec<Node>, SyntaxError> {
        parse::parse(text, part, dialect, grammar)
    }

    fn separator(&self, last: &Node, on_same_line: bool) -> Option<char> {
        let is_statement = last.form().is_some_and(|form| !matches!(form, Form::Path | Form::Field | Form::Literal));
        match last.kind {
            Kind::Field => Some(','),
            Kind::Arm | Kind::Member | Kind::Variant | Kind::Statement => on_same_line.then_some(';'),
            _ => (is_statement && on_same_line).then_some(';'),
        }
    }

    fn arm_end(&self) -> &'static str {
        ""
    }

    fn takes_parentheses(&self, node: &Node) -> bool {
        node.is(Form::Binary) || node.children.first().is_some_and(|first| matches!(first.kind, Kind::Punct(_)))
    }

    fn help(&self) -> Help {
        Help {
            item: "write it like `Step`, `raftLog.append`, `(*raftLog).append` or `raft.raftLog.append`",
            find: "`find` is an expression, statements, cases, fields, keyed elements, specs or a declaration",
        }
    }

    fn parse_path(&self, text: &str) -> Result<ItemPath, String> {
        path::parse(text)
    }

    fn write_path(&self, path: &ItemPath) -> String {
        path::write(path)
    }

    fn outline(&self, text: &str) -> Result<Outline, SyntaxError> {
        outline::read(text).map(|(outline, _)| outline)
    }

    fn modules(&self, files: &[Source]) -> Vec<(Module, Result<Outline, SyntaxError>)> {
        files.par_iter().map(outline::of_source).collect()
    }

    fn binding<'n>(&self, node: &'n Node) -> Option<Binding<'n>> {
        bindings::binding(node)
    }

    fn receiver<'n>(&self, function: &'n Node) -> Option<&'n str> {
        bindings::receiver(function)
    }

    fn mistakes<'t>(&self, body: Body<'t>) -> Vec<Mistake<'t>> {
        if noise::is_noisy_item(body.item, body.text) { Vec::new() } else { operators::mistakes(body) }
    }

    fn buildable(&self, original: &str, mutated: String) -> String {
        buildable::file(original, &mutated).unwrap_or(mutated)
    }
}
