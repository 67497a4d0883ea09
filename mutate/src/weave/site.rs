//! Finds the smallest places at which two versions of a function can be switched.
//!
//! The places of any two mutants lie apart, or one within the other. That is why a switch holds an expression, one
//! statement, or the rest of a block, and why a longer run of statements gets a switch for each.

use std::cmp::Reverse;
use std::ops::Range;
use std::slice;

use super::function::Scope;
use super::rules::Rules;
use crate::syntax::{Form, Kind, Node, extent, same};

/// A node of the original, and the one that a mutant has in its place.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'t> {
    pub old: &'t Node,
    pub new: &'t Node,
}

/// What a switch holds. Of two on the same bytes, the earlier is the outer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shape {
    /// All the statements of the function.
    Body,
    /// The statements from one to the end of its block.
    Tail,
    /// One statement, or the gap between two.
    Statement,
    /// The expression that is all of an arm's body, and so may have no comma after it.
    Branch,
    Expression,
}

impl Shape {
    pub fn is_expression(self) -> bool {
        self >= Self::Branch
    }
}

/// Bytes of the original file, and those of the mutant's function that stand for them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub shape: Shape,
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// A change. A run in which the baseline gets to none of a mutant's sites is also the mutant's run.
pub(crate) struct Site<'t> {
    /// An expression, or any number of statements.
    pub old: &'t [Node],
    pub new: &'t [Node],
    pub(super) place: Place,
    /// The start of each statement that holds it, the innermost first.
    enclosing: Vec<usize>,
    /// The smaller sites that it stands for, since their types may show before they are reached.
    inner: Vec<Self>,
}

impl Site<'_> {
    /// The smallest sites within it, each with the start of each statement that holds it.
    pub(super) fn finest(&self) -> Vec<(&Self, Vec<usize>)> {
        let mut all: Vec<_> = self.inner.iter().flat_map(Self::finest).collect();
        if all.is_empty() {
            all.push((self, Vec::new()));
        }
        all.iter_mut().for_each(|(_, enclosing)| enclosing.extend(&self.enclosing));
        all
    }
}

/// How two versions of some code differ.
#[derive(Default)]
pub(super) struct Differences<'t> {
    pub sites: Vec<Site<'t>>,
    /// They hold all the sites. One is larger than its site where a switch just there would not be safe.
    pub switches: Vec<Place>,
}

impl Place {
    pub fn holds(&self, range: &Range<usize>) -> bool {
        self.old.start <= range.start && range.end <= self.old.end
    }

    /// Whether a run gets to one of these places just when it gets to the other.
    pub fn starts_with(&self, other: &Self) -> bool {
        if self.shape.is_expression() || other.shape.is_expression() {
            self == other
        } else {
            self.old.start == other.old.start
        }
    }
}

impl Differences<'_> {
    fn add(&mut self, other: Self) {
        self.sites.extend(other.sites);
        self.switches.extend(other.switches);
    }

    fn keep_outermost_switches(&mut self) {
        self.switches.sort_by_key(|place| (place.old.start, Reverse(place.old.end), place.shape));
        self.switches.dedup_by(|inner, outer| outer.holds(&inner.old));
    }
}

/// Walks down both versions of a function together.
pub(super) struct Finder<'a, 't> {
    rules: &'a dyn Rules,
    scope: Scope<'a>,
    path: Vec<Pair<'t>>,
}

impl<'a, 't> Finder<'a, 't> {
    /// `None` unless the two declarations differ in their bodies alone.
    pub fn new(rules: &'a dyn Rules, scope: Scope<'a>, function: Pair<'t>) -> Option<Self> {
        let (old, old_signature) = function.old.children.split_last()?;
        let (new, new_signature) = function.new.children.split_last()?;
        let is_alike = same(old_signature, new_signature) && same(&old.attributes, &new.attributes);
        (is_alike && new.kind == Kind::Block).then(|| Self { rules, scope, path: vec![function, Pair { old, new }] })
    }

    /// The smallest sites and switches. It has no switches if none is safe.
    pub fn differences(&mut self) -> Differences<'t> {
        let mut found = self.in_block().filter(|found| !found.sites.is_empty()).unwrap_or_else(|| {
            let Pair { old, new } = self.current();
            let site = self.site(0..old.children.len(), 0..new.children.len());
            Differences { sites: vec![site], switches: Vec::from_iter(self.tail(0)) }
        });
        found.keep_outermost_switches();
        found
    }

    /// The place of a switch between the whole bodies, if that is safe.
    pub fn body(&self) -> Option<Place> {
        self.tail(0)
    }

    fn current(&self) -> Pair<'t> {
        self.path[self.path.len() - 1]
    }

    /// `None` if the switch must hold more than `pair`.
    fn at(&mut self, pair: Pair<'t>) -> Option<Differences<'t>> {
        if pair.old.same(pair.new) {
            return Some(Differences::default());
        }
        self.path.push(pair);
        let found = self.inside().or_else(|| self.expression());
        self.path.pop();
        found
    }

    fn inside(&mut self) -> Option<Differences<'t>> {
        let Pair { old, new } = self.current();
        if old.kind != new.kind || !same(&old.attributes, &new.attributes) || !self.rules.enters(&self.path) {
            return None;
        }
        if old.kind == Kind::Block {
            return self.in_block();
        }
        if old.children.len() != new.children.len() {
            return None;
        }
        let mut found = Differences::default();
        for (old, new) in old.children.iter().zip(&new.children) {
            found.add(self.at(Pair { old, new })?);
        }
        // A clause that is added to a chain moves the others, and then both operands differ.
        let whole = if old.is(Form::Binary) && found.sites.len() > 1 { self.expression() } else { None };
        whole.or(Some(found))
    }

    fn expression(&self) -> Option<Differences<'t>> {
        let Pair { old, new } = self.current();
        let is_expression = |node: &Node| node.form().is_some() && node.attributes.is_empty();
        if !is_expression(old) || !is_expression(new) || !self.rules.switches(self.scope, &self.path) {
            return None;
        }
        let parent = self.path[self.path.len() - 2].old;
        let shape = if parent.kind == Kind::Arm && parent.range.end == old.outer.end {
            Shape::Branch
        } else {
            Shape::Expression
        };
        let place = Place { shape, old: old.outer.clone(), new: new.outer.clone() };
        let (old, new) = (slice::from_ref(old), slice::from_ref(new));
        let site = Site { old, new, place: place.clone(), enclosing: Vec::new(), inner: Vec::new() };
        Some(Differences { sites: vec![site], switches: vec![place] })
    }

    fn in_block(&mut self) -> Option<Differences<'t>> {
        let block = self.current();
        let (old, new) = (&block.old.children, &block.new.children);
        let mut found = Differences::default();
        if old.len() == new.len() {
            for (at, (old, new)) in old.iter().zip(new).enumerate() {
                let Some(mut inner) = self.at(Pair { old, new }) else {
                    found.add(self.run(at..at + 1, at..at + 1)?);
                    continue;
                };
                inner.sites.iter_mut().for_each(|site| site.enclosing.push(old.extent().start));
                found.add(inner);
            }
        } else {
            let is_same = |(old, new): &(&Node, &Node)| old.same(new);
            let before = old.iter().zip(new).take_while(is_same).count();
            let after = old[before..].iter().rev().zip(new[before..].iter().rev()).take_while(is_same).count();
            found = self.run(before..old.len() - after, before..new.len() - after)?;
        }
        if let Some(first) = self.rules.first_inferred(block, &found.sites) {
            found.switches.push(self.tail(first)?);
            // Another type may show before the changed code is reached.
            let mut site = self.site(first..old.len(), first..new.len());
            site.inner = found.sites.extract_if(.., |inner| site.place.holds(&inner.place.old)).collect();
            found.sites.push(site);
        }
        Some(found)
    }

    /// For the statements `old` of the current block, in whose place the mutant has `new`.
    fn run(&self, old: Range<usize>, new: Range<usize>) -> Option<Differences<'t>> {
        let block = self.current();
        let site = self.site(old.clone(), new);
        let changed = || site.old.iter().chain(site.new);
        if changed().any(|statement| self.rules.is_hoisted(statement)) {
            let site = self.site(0..block.old.children.len(), 0..block.new.children.len());
            return Some(Differences { sites: vec![site], switches: vec![self.tail(0)?] });
        }
        if old.end == block.old.children.len() || changed().any(|statement| self.rules.declares(statement)) {
            return Some(Differences { sites: vec![site], switches: vec![self.tail(old.start)?] });
        }
        // The new code goes with the last statement, so that a run that ends in a jump does so in both branches.
        let nothing = site.place.new.start..site.place.new.start;
        let deletion = |statement: &Node| Place { old: statement.extent(), new: nothing.clone(), ..site.place };
        let mut switches: Vec<_> = site.old.iter().map(deletion).collect();
        match switches.last_mut() {
            Some(last) => last.new = site.place.new.clone(),
            None => switches.push(site.place.clone()),
        }
        Some(Differences { sites: vec![site], switches })
    }

    fn site(&self, old: Range<usize>, new: Range<usize>) -> Site<'t> {
        let block = self.current();
        let place = Place { shape: Shape::Statement, old: bytes(block.old, &old), new: bytes(block.new, &new) };
        let (old, new) = (&block.old.children[old], &block.new.children[new]);
        Site { old, new, place, enclosing: Vec::new(), inner: Vec::new() }
    }

    /// The place of a switch that holds at least the rest of the current block, from its statement `first`.
    fn tail(&self, first: usize) -> Option<Place> {
        let Pair { old, new } = self.current();
        let first = self.rules.tail(self.scope, &self.path, first)?;
        let shape = match first {
            _ if first == old.children.len() => Shape::Statement,
            0 if self.path.len() == 2 => Shape::Body,
            _ => Shape::Tail,
        };
        let rest = |block: &Node| bytes(block, &(first..block.children.len()));
        Some(Place { shape, old: rest(old), new: rest(new) })
    }
}

/// The bytes of some `statements` of a `block`, or the gap where they would be.
fn bytes(block: &Node, statements: &Range<usize>) -> Range<usize> {
    extent(&block.children[statements.clone()]).unwrap_or_else(|| {
        let next = block.children.get(statements.start).map(|next| next.extent().start);
        let opening = block.attributes.last().map_or(block.range.start + 1, |attribute| attribute.range.end);
        let gap = next.or(block.children.last().map(|last| last.outer.end)).unwrap_or(opening);
        gap..gap
    })
}
