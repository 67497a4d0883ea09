//! Tells whether evaluating an expression once more could be noticed.
//!
//! There are no types to go by, so a call is as pure as the least pure function of its name in the package, and
//! anything unknown has effects. The compiler proves the rest: that nothing is moved, and no variable changed.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use super::context::regex;
use super::position::{first_word, is_comparison, is_index, is_lazy, macro_name};
use super::{functions, is_among, parse};
use crate::syntax::{Form, Kind, Node};

/// Functions of the standard library that only look, and never panic.
const LOOKING: &str = "abs_diff as_bytes as_deref as_ref as_slice as_str back bytes chars checked_add checked_mul \
    checked_sub cmp contains contains_key copied count count_ones ends_with enumerate first front get is_empty is_err \
    is_none is_ok is_some is_zero iter keys last len max min partial_cmp rev saturating_add saturating_mul \
    saturating_sub skip starts_with then_some unwrap_or values wrapping_add wrapping_mul wrapping_sub";
/// Those that also call their arguments.
const CALLING: &str =
    "all and_then any filter find is_none_or is_ok_and is_some_and map map_or partition_point position";
/// Those that only look, but may panic.
const PANICKING: &str = "abs clamp div_ceil expect pow sum unwrap";
/// Those that change something through a shared reference, whatever the package has under the same name.
const CHANGING: &str = "borrow_mut elapsed flush insert load lock now read recv remove replace send set store swap \
    take try_recv update wait write";
const PANICKING_MACROS: &str =
    "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne panic unreachable";
/// The traits whose methods are called without being named.
const OPERATORS: &str = "Add BitAnd BitOr BitXor Deref Div Index Mul Neg Not Ord PartialEq PartialOrd Rem Shl Shr Sub";

/// What evaluating some code may do, besides giving a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purity {
    Total,
    /// It may panic, or never end.
    Partial,
    Effectful,
}

/// The functions of a package.
pub(super) struct Functions {
    /// The text of each by its name; `None` for one that cannot be read, as in a trait or a macro.
    texts: HashMap<String, Vec<Option<String>>>,
    /// Statics, whose first use may run code, and types with a destructor.
    effectful: HashSet<String>,
    /// The names of the functions that implement operators.
    operators: HashSet<String>,
    known: Mutex<HashMap<String, Purity>>,
}

impl Functions {
    pub fn of<'t>(files: impl Iterator<Item = &'t str>) -> Self {
        let (named, special) = (regex(r"\bfn (\w+)"), regex(r"\b(?:Drop for|static(?: mut| ref)?) ([A-Z]\w*)"));
        let operator = regex(&format!(r"\b(?:{})\b[^{{;]* for [^{{;]*\{{[^{{]*?fn (\w+)", OPERATORS.replace(' ', "|")));
        let mut texts = HashMap::<_, Vec<_>>::new();
        let (mut effectful, mut operators) = (HashSet::new(), HashSet::new());
        for text in files {
            let functions = functions::outline(text).unwrap_or_default().functions;
            for found in named.captures_iter(text) {
                let start = found.get_match().start();
                let function = functions.iter().find(|it| (it.range.start..it.body.start).contains(&start));
                let code = function.filter(|it| it.refusal.is_none() && it.rewritten_if.is_empty()).map(|function| {
                    text[function.range.clone()].replace("Self", function.owner.as_deref().unwrap_or("Self"))
                });
                texts.entry(found[1].to_owned()).or_default().push(code);
            }
            effectful.extend(special.captures_iter(text).map(|found| found[1].to_owned()));
            operators.extend(operator.captures_iter(text).map(|found| found[1].to_owned()));
        }
        Self { texts, effectful, operators, known: Mutex::default() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.texts.contains_key(name)
    }

    /// The purity of all of `node`.
    pub fn purity(&self, node: &Node) -> Purity {
        self.judge(|judge| judge.whole(node))
    }

    /// The purity of what `node` itself does with the values of its parts.
    pub fn own_purity(&self, node: &Node) -> Purity {
        self.judge(|judge| judge.own(node))
    }

    fn judge(&self, question: impl FnOnce(&mut Judge) -> Purity) -> Purity {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let mut judge = Judge { functions: self, known: &mut known, callers: Vec::new() };
        let has_effects = self.operators.iter().any(|name| judge.function(name) == Purity::Effectful);
        if has_effects { Purity::Effectful } else { question(&mut judge) }
    }
}

struct Judge<'a> {
    functions: &'a Functions,
    known: &'a mut HashMap<String, Purity>,
    /// The names of the functions that are being judged.
    callers: Vec<String>,
}

impl Judge<'_> {
    fn whole(&mut self, node: &Node) -> Purity {
        let mut purity = self.own(node);
        for child in &node.children {
            if purity != Purity::Effectful {
                purity = purity.max(self.whole(child));
            }
        }
        purity
    }

    fn own(&mut self, node: &Node) -> Purity {
        match (node.form(), &node.children[..]) {
            (None, _) => match node.word() {
                Some(word) if is_among(word, "async await unsafe") || self.functions.effectful.contains(word) => {
                    Purity::Effectful
                }
                _ => Purity::Total,
            },
            (Some(Form::MethodCall), [_, _, name, .., arguments]) => self.call(name.word(), arguments),
            (Some(Form::Call), [function, arguments]) => self.call(callee(function), arguments),
            (Some(Form::Macro), _) => match macro_name(node) {
                Some("matches") => Purity::Total,
                Some(name) if is_among(name, PANICKING_MACROS) => Purity::Partial,
                _ => Purity::Effectful,
            },
            // They would leave the probe, and not the function.
            (Some(Form::Jump | Form::Postfix | Form::Assign), _) if self.callers.is_empty() => Purity::Effectful,
            (Some(Form::Binary), _) if node.is_compound_assignment() && self.callers.is_empty() => Purity::Effectful,
            (Some(Form::Binary), _) if is_lazy(node) || is_comparison(node) => Purity::Total,
            (Some(Form::Binary), _) if is_among(&node.operator(), "& | ^") => Purity::Total,
            (Some(Form::Binary), _) => Purity::Partial,
            // A loop may drive an iterator with effects.
            (Some(Form::OtherBlock), _) if first_word(node) != Some("while") => Purity::Effectful,
            (Some(Form::OtherBlock), _) => Purity::Partial,
            (_, [sign, operand]) if sign.kind == Kind::Punct('-') && !operand.is(Form::Literal) => Purity::Partial,
            _ if is_index(node) => Purity::Partial,
            _ => Purity::Total,
        }
    }

    fn call(&mut self, name: Option<&str>, arguments: &Node) -> Purity {
        let Some(name) = name else { return Purity::Effectful };
        match arguments.children.last() {
            Some(function) if is_among(name, CALLING) && !function.is(Form::Closure) => Purity::Effectful,
            _ if name.starts_with(char::is_uppercase) => Purity::Total,
            _ => self.function(name),
        }
    }

    fn function(&mut self, name: &str) -> Purity {
        if let Some(purity) = self.known.get(name) {
            return *purity;
        }
        let texts = self.functions.texts.get(name);
        let standard = match name {
            _ if is_among(name, LOOKING) || is_among(name, CALLING) => Some(Purity::Total),
            _ if is_among(name, PANICKING) => Some(Purity::Partial),
            _ if is_among(name, CHANGING) || texts.is_none() => return Purity::Effectful,
            _ => None,
        };
        // A `len` that calls a `len` most often calls the standard one. A longer circle would need a second pass.
        if self.callers.last().is_some_and(|caller| caller == name) {
            return standard.unwrap_or(Purity::Partial);
        } else if self.callers.iter().any(|caller| caller == name) {
            return Purity::Effectful;
        }
        self.callers.push(name.to_owned());
        let own = texts.into_iter().flatten().map(|text| self.definition(text.as_deref())).max();
        self.callers.pop();
        let purity = own.max(standard).unwrap_or(Purity::Effectful);
        self.known.insert(name.to_owned(), purity);
        purity
    }

    fn definition(&mut self, text: Option<&str>) -> Purity {
        let function = text.filter(|text| !text.contains("&mut")).and_then(|text| parse(text, 0..text.len())?.pop());
        function.map_or(Purity::Effectful, |function| self.whole(&function))
    }
}

/// The last word of a path that is called. A word alone may be a variable, unless it names a variant.
fn callee(function: &Node) -> Option<&str> {
    let name = function.children.last()?.word().filter(|_| function.is(Form::Path))?;
    (function.children.len() > 1 || name.starts_with(char::is_uppercase)).then_some(name)
}
