//! Where a switch may stand.

use super::context::{Context, Uses, words};
use super::inference::{self, are_independent};
use super::position::{self, Position, first_word, has_temporaries, is_place, is_unary, macro_name};
use super::{captures, is_among};
use crate::mutation::difference;
use crate::syntax::{Form, Kind, Node};
use crate::weave::{Pair, Reason, Returns, Safety, Scope, Site, Source};

/// Macros that neither print the text of their arguments nor take them apart.
const TRANSPARENT_MACROS: &str = "select select_biased vec";
/// Well-known macros that declare variables.
const BINDING_MACROS: &str = "pin pin_mut";
/// The words with which the project's own macros may declare an item that code before their call can use.
const ITEM_WORDS: &str = "const enum fn static struct trait type use";

impl Safety for Context {
    fn enters(&self, path: &[Pair]) -> bool {
        let pair @ Pair { old, .. } = path[path.len() - 1];
        match old.kind {
            Kind::Type | Kind::Pattern | Kind::Path => false,
            Kind::Statement => !is_item(old) || first_word(old) == Some("fn"),
            // The length of an array is a constant.
            Kind::Group(_) => old.children.iter().all(|child| child.kind != Kind::Punct(';')),
            Kind::Expression(Form::Macro) => macro_name(old).is_some_and(|name| is_among(name, TRANSPARENT_MACROS)),
            Kind::Expression(Form::Closure) => captures::are_same(pair, path[0]),
            _ if first_word(old) == Some("async") => captures::are_same(pair, path[0]),
            // A reference to a constant lives for ever.
            _ if is_unary(old, '&') => old.words().iter().any(|word| is_variable(word)),
            _ => first_word(old) != Some("const"),
        }
    }

    fn switches(&self, scope: Scope, path: &[Pair]) -> bool {
        let Pair { old, new } = path[path.len() - 1];
        let either = |test: fn(&Node) -> bool| test(old) || test(new);
        // These would not compile, as no two have one type.
        let has_own_type = either(|node| node.is(Form::Closure) || first_word(node) == Some("async"))
            || old.is(Form::Range) && old.operator() != new.operator();
        let fits = || {
            let is_typed = position::is_typed(path, scope.function.returns == Returns::Named);
            !has_own_type && (is_typed || are_independent(old, new))
        };
        match position::of(path) {
            Position::Condition => !either(Node::binds),
            Position::Sealed => fits(),
            Position::Value => !either(has_temporaries) && fits(),
            Position::Scrutinee => !either(has_temporaries) && !either(is_place) && fits(),
            Position::Other => false,
        }
    }

    fn declares(&self, statement: &Node) -> bool {
        let statement = statement.without_semicolon();
        let binds = |name| is_among(name, BINDING_MACROS) || self.may_expand_to(name, "let");
        statement.is(Form::Let) || macro_name(statement).is_some_and(binds)
    }

    fn is_hoisted(&self, statement: &Node) -> bool {
        let declares_item = |name| name == "thread_local" || self.may_expand_to(name, ITEM_WORDS);
        is_item(statement) || macro_name(statement.without_semicolon()).is_some_and(declares_item)
    }

    fn tail(&self, scope: Scope, path: &[Pair], first: usize) -> Option<usize> {
        let Pair { old, new } = path[path.len() - 1];
        let returns = scope.function.returns;
        if path.len() == 2 && returns == Returns::Either {
            return Some(0);
        }
        let values = [old, new].map(|block| block.children.last().filter(|last| last.form().is_some()));
        if let [Some(old), Some(new)] = values
            && !old.same(new)
            && !position::is_typed(path, returns == Returns::Named)
            && !are_independent(old, new)
        {
            return None;
        }
        if old.children[first..].iter().any(|statement| self.is_hoisted(statement)) {
            return if first == 0 { Some(0) } else { self.tail(scope, path, 0) };
        }
        if !values.into_iter().flatten().any(has_temporaries) {
            return Some(first);
        }
        // Before the 2024 edition, those temporaries are dropped after all the variables of the block.
        let first_variable = old.children[..first].iter().position(|statement| self.declares(statement));
        match first_variable {
            Some(earlier) => self.tail(scope, path, earlier),
            None => position::is_sealed(path).then_some(first),
        }
    }

    fn first_inferred(&self, block: Pair, sites: &[Site]) -> Option<usize> {
        inference::first_inferred(block, sites)
    }

    fn refuses_change(&self, scope: Scope, Pair { old, new }: Pair, text: &str) -> Option<Reason> {
        let code = scope.code();
        let change = scope.function.range.start + difference(code, text).0.start;
        if code.lines().count() != text.lines().count() && self.minds_moving(scope.source, change) {
            return Some(Reason::MindsLines);
        }
        // Without the word, nothing would tell that a new call, loop or `?` is not allowed there.
        let has_more = || {
            let known = old.words();
            new.words().iter().any(|word| is_variable(word) && !known.contains(word))
                || text.matches('?').count() > code.matches('?').count()
        };
        let must_stay = || has_more() || self.is_in_doc_constant(&scope.function.name);
        (scope.function.constness.is_some() && must_stay()).then_some(Reason::Constant)
    }

    fn refuses_copy(&self, scope: Scope, code: &str) -> Option<Reason> {
        let uses = Uses::of(code);
        if self.may_declare(&uses) {
            Some(Reason::CopyDeclares)
        } else {
            let moves_panics = code.contains('\n') && self.reads_panic_lines(scope.source);
            (moves_panics || self.minds_lines(&uses)).then_some(Reason::MindsLines)
        }
    }

    /// Names can be shared, so if a constant mentions any of them there are none, and the compiler decides whether the
    /// function can do without them.
    fn constant_callers<'s>(&self, scope: Scope<'s>, sources: &'s [Source<'s>]) -> Vec<Scope<'s>> {
        let scopes =
            |source: &'s Source| source.outline.functions.iter().map(move |function| Scope { source, function });
        let mut others: Vec<_> = sources.iter().flat_map(scopes).filter(|it| it.function.constness.is_some()).collect();
        let (mut callers, mut names) = (Vec::new(), vec![scope.function.name.as_str()]);
        while let Some(name) = names.pop() {
            if self.is_in_constant(name) {
                return Vec::new();
            }
            let calls = |other: &mut Scope| other.code().contains(name) && words(other.code()).contains(name);
            for caller in others.extract_if(.., calls) {
                names.push(&caller.function.name);
                callers.push(caller);
            }
        }
        callers
    }
}

fn is_item(statement: &Node) -> bool {
    statement.kind == Kind::Statement && statement.children[0].form().is_none()
}

/// Whether `word` may name a variable or a function, and not a constant, a type or a literal.
fn is_variable(word: &str) -> bool {
    word.starts_with(|c: char| c.is_lowercase() || c == '_')
        && !word.contains(['"', '\''])
        && !is_among(word, "true false")
}
