//! Builds the tree: syn says which ranges are expressions, statements and so on, and the tokens are nested by them.

use std::collections::HashMap;
use std::mem;
use std::ops::Range;

use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Arm, Block, Expr, Pat, Stmt};

use super::attributes::is_test_only;
use super::edition::in_any_edition;
use super::holes::is_punct;
use super::lex::{Lexer, span_of};
use super::select::{Branch, Head, Select, is_select};
use crate::syntax::{Bracket, Dialect, Form, Grammar, Kind, Mark, Node, SyntaxError, nest};

/// The top-level nodes of `text[part]`, whose ranges are in `text`.
pub(super) fn parse(
    text: &str,
    part: Range<usize>,
    dialect: Dialect,
    grammar: Grammar,
) -> Result<Vec<Node>, SyntaxError> {
    let mut lexer = Lexer::new(text, part, dialect);
    let stream = lexer.read(grammar)?;
    let mut marker = Marker { lexer: &lexer, marks: Vec::new(), lists: HashMap::new() };
    let marked = in_any_edition(stream, |stream| match grammar {
        Grammar::Expression => marker.expression(stream),
        Grammar::Statements => {
            marker.statements(stream.clone()).or_else(|error| marker.statements(quote!(#stream;)).map_err(|_| error))
        }
        Grammar::Arms => marker
            .each(stream.clone(), sequence, |marker, part| marker.visit_arm(part))
            .or_else(|error| marker.select(stream).map_err(|_| error)),
        Grammar::Initialisers => {
            marker.each(stream, |input| list(input, Parse::parse), |marker, part| marker.visit_field_value(part))
        }
        Grammar::Fields => {
            marker.each(stream, |input| list(input, syn::Field::parse_named), |marker, part| marker.visit_field(part))
        }
        Grammar::Variants => {
            marker.each(stream, |input| list(input, Parse::parse), |marker, part| marker.visit_variant(part))
        }
        Grammar::Items => marker.each(stream, sequence, |marker, part| marker.visit_item(part)),
    });
    marked.map_err(|error| lexer.error(error.span(), &error))?;
    let Marker { mut marks, mut lists, .. } = marker;
    for (bracket, range) in lexer.groups {
        marks.push(Mark { kind: Some(lists.remove(&range.start).unwrap_or(Kind::Group(bracket))), range });
    }
    Ok(nest(lexer.tokens, marks))
}

fn sequence<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
}

fn list<T>(input: ParseStream, parse: fn(ParseStream) -> syn::Result<T>) -> syn::Result<Vec<T>> {
    input.parse_terminated(parse, syn::Token![,]).map(Vec::from_iter)
}

struct Marker<'a> {
    lexer: &'a Lexer<'a>,
    marks: Vec<Mark>,
    /// The braces that hold statements or arms, by their start.
    lists: HashMap<usize, Kind>,
}

impl Marker<'_> {
    fn mark(&mut self, kind: impl Into<Option<Kind>>, code: &impl ToTokens) {
        if let Some(span) = span_of(code.to_token_stream()) {
            self.marks.push(Mark { kind: kind.into(), range: self.lexer.range(span) });
        }
    }

    fn mark_list(&mut self, kind: Kind, braces: Span) {
        self.lists.insert(self.lexer.range(braces).start, kind);
    }

    fn each<T>(
        &mut self,
        stream: TokenStream,
        parse: fn(ParseStream) -> syn::Result<Vec<T>>,
        visit: impl Fn(&mut Self, &T),
    ) -> syn::Result<()> {
        parse.parse2(stream).map(|parts| parts.iter().for_each(|part| visit(self, part)))
    }

    fn expression(&mut self, stream: TokenStream) -> syn::Result<()> {
        syn::parse2(stream).map(|expr| self.visit_expr(&expr))
    }

    fn statements(&mut self, stream: TokenStream) -> syn::Result<()> {
        Block::parse_within.parse2(stream).map(|statements| statements.iter().for_each(|s| self.visit_stmt(s)))
    }

    fn select(&mut self, stream: TokenStream) -> syn::Result<()> {
        let Select { bias, branches } = syn::parse2(stream)?;
        self.mark(Kind::Statement, &bias);
        for Branch { head, condition, body, ends } in &branches {
            self.mark(Kind::Arm, ends);
            match head {
                Head::Else(_) => {}
                Head::Pattern(pattern) => self.visit_pat(pattern),
                Head::Expression(expression, pattern) => {
                    self.visit_expr(expression);
                    pattern.iter().for_each(|pattern| self.visit_pat(pattern));
                }
                Head::Future(pattern, future) => {
                    self.mark(Kind::Expression(Form::Assign), head);
                    self.visit_pat(pattern);
                    self.visit_expr(future);
                }
            }
            condition.iter().chain([body]).for_each(|expression| self.visit_expr(expression));
        }
        Ok(())
    }

    /// Marks as much of a macro's arguments as reads as Rust.
    fn macro_arguments(&mut self, stream: TokenStream, delimiter: Delimiter, span: Span) {
        if delimiter == Delimiter::Brace && self.statements(stream.clone()).is_ok() {
            self.mark_list(Kind::Block, span);
        } else if let Ok(list) = Punctuated::<Expr, syn::Token![,]>::parse_terminated.parse2(stream.clone()) {
            list.iter().for_each(|expr| self.visit_expr(expr));
        } else {
            pieces(stream).into_iter().for_each(|piece| self.macro_piece(&piece));
        }
    }

    fn macro_piece(&mut self, piece: &[TokenTree]) {
        if self.expression(piece.iter().cloned().collect()).is_ok() {
            return;
        }
        // A guard, as in `matches!`, or an arm that follows a block without a comma.
        let is_if = |tree: &TokenTree| matches!(tree, TokenTree::Ident(word) if word == "if");
        match piece {
            [TokenTree::Group(block), next @ ..] if block.delimiter() == Delimiter::Brace && !next.is_empty() => {
                self.macro_piece(&piece[..1]);
                self.macro_piece(next);
            }
            _ if let Some(at) = piece.iter().position(is_if) => {
                self.macro_piece(&piece[..at]);
                self.macro_piece(&piece[at + 1..]);
            }
            _ => {
                for tree in piece {
                    if let TokenTree::Group(group) = tree {
                        self.macro_arguments(group.stream(), group.delimiter(), group.span());
                    }
                }
            }
        }
    }
}

/// The tokens between each `,`, `;` and `=>`.
fn pieces(stream: TokenStream) -> Vec<Vec<TokenTree>> {
    let (mut pieces, mut piece) = (Vec::new(), Vec::new());
    for tree in stream {
        let starts_arrow =
            |last: &mut _| matches!(last, TokenTree::Punct(p) if p.as_char() == '=' && p.spacing() == Spacing::Joint);
        if is_punct(&tree, ',') || is_punct(&tree, ';') || is_punct(&tree, '>') && piece.pop_if(starts_arrow).is_some()
        {
            pieces.push(mem::take(&mut piece));
        } else {
            piece.push(tree);
        }
    }
    pieces.push(piece);
    pieces
}

fn form(expr: &Expr) -> Form {
    match expr {
        Expr::Assign(_) => Form::Assign,
        Expr::Binary(_) => Form::Binary,
        Expr::Block(block) if block.label.is_none() => Form::Block,
        Expr::Block(_) | Expr::Const(_) | Expr::Unsafe(_) | Expr::TryBlock(_) => Form::OtherBlock,
        Expr::ForLoop(_) | Expr::Loop(_) | Expr::While(_) => Form::OtherBlock,
        Expr::Call(_) => Form::Call,
        Expr::Closure(_) => Form::Closure,
        Expr::Field(_) => Form::Field,
        Expr::If(_) => Form::If,
        Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => Form::Jump,
        Expr::Let(_) => Form::Let,
        Expr::Lit(_) => Form::Literal,
        Expr::Macro(_) => Form::Macro,
        Expr::Match(_) => Form::Match,
        Expr::MethodCall(_) => Form::MethodCall,
        Expr::Path(_) => Form::Path,
        Expr::Range(_) => Form::Range,
        Expr::Await(_) | Expr::Try(_) => Form::Postfix,
        _ => Form::Other,
    }
}

impl Visit<'_> for Marker<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.mark((!matches!(expr, Expr::Paren(_))).then(|| Kind::Expression(form(expr))), expr);
        match expr {
            Expr::Match(inner) => self.mark_list(Kind::Arms, inner.brace_token.span.join()),
            Expr::Struct(inner) => self.mark(Kind::Path, &inner.path),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_pat(&mut self, pat: &Pat) {
        match pat {
            // A guard belongs to the arm: `$pattern => ...` does not match an arm that has one.
            Pat::Guard(_) => {}
            Pat::Paren(_) => self.mark(None, pat),
            _ => self.mark(Kind::Pattern, pat),
        }
        if let Pat::Struct(syn::PatStruct { path, .. }) | Pat::TupleStruct(syn::PatTupleStruct { path, .. }) = pat {
            self.mark(Kind::Path, path);
        }
        visit::visit_pat(self, pat);
    }

    fn visit_type(&mut self, ty: &syn::Type) {
        self.mark((!matches!(ty, syn::Type::Paren(_))).then_some(Kind::Type), ty);
        visit::visit_type(self, ty);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        self.mark(Kind::Statement, statement);
        let form = match statement {
            Stmt::Local(_) => Some(Form::Let),
            Stmt::Macro(_) => Some(Form::Macro),
            Stmt::Item(_) | Stmt::Expr(..) => None,
        };
        if let Some(form) = form {
            let mut trees: Vec<_> = statement.to_token_stream().into_iter().collect();
            trees.pop_if(|last| is_punct(last, ';'));
            self.mark(Kind::Expression(form), &TokenStream::from_iter(trees));
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_block(&mut self, block: &Block) {
        self.mark_list(Kind::Block, block.brace_token.span.join());
        visit::visit_block(self, block);
    }

    fn visit_arm(&mut self, arm: &Arm) {
        self.mark(Kind::Arm, arm);
        visit::visit_arm(self, arm);
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        self.mark(Kind::Field, field);
        visit::visit_field_value(self, field);
    }

    fn visit_field_pat(&mut self, field: &syn::FieldPat) {
        self.mark(Kind::Field, field);
        visit::visit_field_pat(self, field);
    }

    fn visit_field(&mut self, field: &syn::Field) {
        self.mark(Kind::Member, field);
        visit::visit_field(self, field);
    }

    fn visit_fn_arg(&mut self, parameter: &syn::FnArg) {
        self.mark(Kind::Pattern, parameter);
        visit::visit_fn_arg(self, parameter);
    }

    fn visit_variant(&mut self, variant: &syn::Variant) {
        self.mark(Kind::Variant, variant);
        visit::visit_variant(self, variant);
    }

    fn visit_item(&mut self, item: &syn::Item) {
        self.mark(Kind::Statement, item);
        match item {
            // Outside a trait, syn does not look into a declaration without a body.
            syn::Item::Verbatim(tokens) => {
                _ = self.each(tokens.clone(), sequence, |marker, part| marker.visit_trait_item(part))
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item(&mut self, item: &syn::ImplItem) {
        self.mark(Kind::Statement, item);
        visit::visit_impl_item(self, item);
    }

    fn visit_trait_item(&mut self, item: &syn::TraitItem) {
        self.mark(Kind::Statement, item);
        visit::visit_trait_item(self, item);
    }

    fn visit_visibility(&mut self, visibility: &syn::Visibility) {
        self.mark(Kind::Attribute { test_only: false, conditional: false }, visibility);
    }

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        let (test_only, conditional) = (is_test_only(attribute), attribute.path().is_ident("cfg"));
        self.mark(Kind::Attribute { test_only, conditional }, attribute);
    }

    /// What `macro_rules!` holds is a template, not code.
    fn visit_item_macro(&mut self, _: &syn::ItemMacro) {}

    fn visit_macro(&mut self, call: &syn::Macro) {
        let span = call.delimiter.span().join();
        if call.path.segments.last().is_some_and(|name| is_select(&name.ident))
            && self.select(call.tokens.clone()).is_ok()
        {
            return self.mark_list(Kind::Arms, span);
        }
        let is_braced = matches!(call.delimiter, syn::MacroDelimiter::Brace(_));
        // `vec!(..)` is `vec![..]`.
        self.mark_list(Kind::Group(Bracket::Round), span);
        self.macro_arguments(call.tokens.clone(), if is_braced { Delimiter::Brace } else { Delimiter::None }, span);
    }
}
