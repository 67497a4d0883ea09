//! Pairs the nodes of two versions of some code, one to one.

use std::collections::HashMap;
use std::mem;

use super::forest::{Forest, similarity};
use crate::syntax::Kind;

/// Children that are less alike than this are paired only by their position.
const ALIKE: f64 = 0.4;
/// Code that is found elsewhere must be this alike, or the very same if it has fewer words than `SHORT`.
const MOVED: f64 = 0.7;
const SHORT: usize = 8;
/// The same code at another position counts as moved from this many words.
const TELLING: usize = 3;

#[derive(Clone)]
pub(super) struct Matching {
    /// The new node of each old one.
    images: Vec<Option<usize>>,
    /// Whether each new node has an old one.
    is_taken: Vec<bool>,
}

/// Both versions.
#[derive(Clone, Copy)]
pub(super) struct Sides<'f> {
    pub old: &'f Forest,
    pub new: &'f Forest,
}

impl Sides<'_> {
    pub fn similarity(self, old: usize, new: usize) -> f64 {
        similarity(&self.old.words(old), &self.new.words(new))
    }

    fn are_equal(self, old: usize, new: usize) -> bool {
        self.old.nodes[old].hash == self.new.nodes[new].hash
    }

    /// Whether one could have been edited into the other.
    fn are_comparable(self, old: usize, new: usize) -> bool {
        match (&self.old.nodes[old].kind, &self.new.nodes[new].kind) {
            (Kind::Statement | Kind::Expression(_), Kind::Statement | Kind::Expression(_)) => true,
            (old, new) => mem::discriminant(old) == mem::discriminant(new),
        }
    }
}

impl Matching {
    /// Pairs what lies in each pair of `roots`.
    pub fn new(sides: Sides, roots: &[(usize, usize)]) -> Self {
        let mut matching =
            Self { images: vec![None; sides.old.nodes.len()], is_taken: vec![false; sides.new.nodes.len()] };
        roots.iter().for_each(|&(old, new)| matching.pair_trees(sides, old, new));
        matching
    }

    /// What became of `old` where it was.
    pub fn image(&self, old: usize) -> Option<usize> {
        self.images[old]
    }

    /// What became of `old`, if it has moved by itself or with code around it. It can only have become code that is new.
    pub fn moved(&self, sides: Sides, old: usize) -> Option<usize> {
        let unpaired = sides.old.ancestors(old).filter(|&at| at == old || self.images[at].is_none());
        unpaired.collect::<Vec<_>>().into_iter().rev().find_map(|around| {
            let mut trial = self.clone();
            sides.old.subtree(around).for_each(|at| trial.images[at] = None);
            trial.pair_trees(sides, around, self.only_new_code_like(sides, around)?);
            trial.images[old]
        })
    }

    fn only_new_code_like(&self, sides: Sides, old: usize) -> Option<usize> {
        let words = sides.old.words(old);
        let score = |new: usize| match sides.are_equal(old, new) {
            true => 2.0,
            false if words.len() < SHORT || sides.old.nodes[old].kind != sides.new.nodes[new].kind => 0.0,
            false => {
                let free = sides.new.leaves(new).filter(|&leaf| !self.is_taken[leaf]);
                similarity(&words, &free.map(|leaf| sides.new.nodes[leaf].hash).collect::<Vec<_>>())
            }
        };
        let free = (0..self.is_taken.len()).filter(|&new| !self.is_taken[new] && words.len() > 1);
        let mut scored: Vec<_> = free.map(|new| (score(new), new)).filter(|(score, _)| *score >= MOVED).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        match scored[..] {
            [(best, _), (second, _), ..] if best == second => None,
            _ => scored.first().map(|(_, new)| *new),
        }
    }

    fn pair_trees(&mut self, sides: Sides, old: usize, new: usize) {
        // Code that each version has exactly once is the same code, wherever it stands.
        let [old_only, new_only] = [(sides.old, old), (sides.new, new)].map(|(forest, root)| {
            let mut only = HashMap::new();
            for at in forest.subtree(root) {
                only.entry(forest.nodes[at].hash).and_modify(|place| *place = None).or_insert(Some(at));
            }
            only
        });
        for at in sides.old.subtree(old) {
            let hash = &sides.old.nodes[at].hash;
            if let (Some(_), Some(&Some(image))) = (old_only[hash], new_only.get(hash))
                && sides.old.leaves(at).nth(TELLING - 1).is_some()
            {
                self.pair(sides, at, image);
            }
        }
        self.pair(sides, old, new);
    }

    /// Pairs the two, and as many of their children as keep their order.
    fn pair(&mut self, sides: Sides, old: usize, new: usize) {
        let is_expression = matches!(sides.old.nodes[old].kind, Kind::Expression(_));
        if is_expression && sides.new.nodes[new].kind == Kind::Statement {
            return self.pair(sides, old, new + 1);
        }
        if self.images[old].is_some() || self.is_taken[new] {
            return;
        }
        (self.images[old], self.is_taken[new]) = (Some(new), true);
        let (olds, news) = (sides.old.children(old), sides.new.children(new));
        if sides.are_equal(old, new) {
            return olds.into_iter().zip(news).for_each(|(old, new)| self.pair(sides, old, new));
        }
        let mut next = (0, 0);
        for (old_at, new_at) in self.align(sides, &olds, &news).into_iter().chain([(olds.len(), news.len())]) {
            // An operand that was rewritten is still that operand. A statement may have been replaced by any other.
            if let ([only_old], [only_new]) = (&olds[next.0..old_at], &news[next.1..new_at])
                && !sides.old.is_list(old)
                && sides.are_comparable(*only_old, *only_new)
            {
                self.pair(sides, *only_old, *only_new);
            }
            if let Some((&old, &new)) = olds.get(old_at).zip(news.get(new_at)) {
                self.pair(sides, old, new);
            }
            next = (old_at + 1, new_at + 1);
        }
    }

    /// The pairs of positions, in order, whose nodes are most alike in total.
    fn align(&self, sides: Sides, olds: &[usize], news: &[usize]) -> Vec<(usize, usize)> {
        let old_words: Vec<_> = olds.iter().map(|&old| sides.old.words(old)).collect();
        let new_words: Vec<_> = news.iter().map(|&new| sides.new.words(new)).collect();
        let score = |old_at: usize, new_at: usize| {
            let (old, new, a, b) = (olds[old_at], news[new_at], &old_words[old_at], &new_words[new_at]);
            match self.images[old] {
                Some(image) => f64::from(image == new),
                None if self.is_taken[new] || !sides.are_comparable(old, new) => 0.0,
                None if sides.are_equal(old, new) => 1.0,
                None if a.is_empty() && b.is_empty() => 0.0,
                // `let node = ...` is the same statement whatever follows.
                None => Some(similarity(a, b))
                    .filter(|&score| score >= ALIKE || a.len() > 2 && b.starts_with(&a[..2]))
                    .unwrap_or(0.0),
            }
        };
        let mut best = vec![vec![0.0_f64; news.len() + 1]; olds.len() + 1];
        for old in (0..olds.len()).rev() {
            for new in (0..news.len()).rev() {
                best[old][new] =
                    (score(old, new) + best[old + 1][new + 1]).max(best[old + 1][new]).max(best[old][new + 1]);
            }
        }
        let (mut pairs, mut old, mut new) = (Vec::new(), 0, 0);
        while old < olds.len() && new < news.len() {
            let score = score(old, new);
            if score > 0.0 && best[old][new] == score + best[old + 1][new + 1] {
                pairs.push((old, new));
                (old, new) = (old + 1, new + 1);
            } else if best[old][new] == best[old + 1][new] {
                old += 1;
            } else {
                new += 1;
            }
        }
        pairs
    }
}
