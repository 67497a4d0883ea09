//! Rust for the patch language and for `suggest`, read with syn.

mod attributes;
mod bindings;
mod chain;
mod edition;
mod effects;
mod holes;
#[cfg(test)]
pub(crate) mod judge;
mod lex;
mod modules;
mod noise;
mod operators;
mod outcomes;
mod outline;
mod parse;
mod path;
mod select;
mod timeouts;
mod wanted;

use std::ops::Range;

pub(crate) use lex::without_layout;
pub(super) use outline::file;

use crate::syntax::{
    Binding, Body, Dialect, Form, Grammar, Help, ItemPath, Kind, Mistake, Module, Node, Outline, Source, Syntax,
    SyntaxError, Token,
};

#[derive(Debug)]
pub(crate) struct Rust;

impl Syntax for Rust {
    fn name(&self) -> &'static str {
        "Rust"
    }

    fn tokens(&self, code: &str, dialect: Dialect) -> Result<Vec<Token>, SyntaxError> {
        lex::tokens(code, dialect)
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

    fn separator(&self, last: &Node, _: bool) -> Option<char> {
        match last.kind {
            Kind::Field | Kind::Member | Kind::Variant => Some(','),
            // In `select!`, even an `if` or a `match` needs its comma.
            Kind::Arm if last.range == last.outer && !last.children.last().is_some_and(|body| body.is(Form::Block)) => {
                Some(',')
            }
            Kind::Expression(_) if !last.is_block_like() => Some(';'),
            _ => None,
        }
    }

    fn arm_end(&self) -> &'static str {
        ","
    }

    fn takes_parentheses(&self, node: &Node) -> bool {
        !node.binds() && !node.is(Form::Path) && !node.is(Form::Literal)
    }

    fn help(&self) -> Help {
        Help {
            item: "write it like `on_append`, `Follower::on_append` or `<Log as Default>::default`",
            find: "`find` is an expression, statements, arms of `match` or `select!`, fields, initialisers, variants or an item",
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
        modules::read(files)
    }

    fn binding<'n>(&self, node: &'n Node) -> Option<Binding<'n>> {
        bindings::binding(node)
    }

    fn receiver<'n>(&self, function: &'n Node) -> Option<&'n str> {
        bindings::receiver(function)
    }

    fn mistakes<'t>(&self, body: Body<'t>) -> Vec<Mistake<'t>> {
        if noise::is_noisy_item(body.item) { Vec::new() } else { operators::mistakes(body) }
    }
}
