//! Many trees as one list of nodes, in which code is quick to compare.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter;
use std::ops::Range;

use crate::syntax::{Kind, Node};

/// Signs that join code, and say nothing of what it does.
const JOINING_SIGNS: &[char] = &['.', ';', ':', '?'];

#[derive(Default)]
pub(super) struct Forest {
    /// Each tree with its parents first.
    pub nodes: Vec<Entry>,
}

pub(super) struct Entry {
    pub kind: Kind,
    pub parent: Option<usize>,
    /// Just past the last node below this one.
    pub end: usize,
    /// Equal for the same code.
    pub hash: u64,
    /// Its bytes, without attributes or redundant parentheses.
    pub range: Range<usize>,
}

impl Forest {
    /// Adds a tree with each word spelled as `spell` says, and returns its root.
    pub fn add(&mut self, root: &Node, spell: &dyn Fn(&str) -> String) -> usize {
        self.add_below(None, root, spell)
    }

    fn add_below(&mut self, parent: Option<usize>, node: &Node, spell: &dyn Fn(&str) -> String) -> usize {
        let (at, mut hasher) = (self.nodes.len(), DefaultHasher::new());
        node.word().map_or_else(|| node.kind.clone(), |word| Kind::Word(spell(word).into())).hash(&mut hasher);
        self.nodes.push(Entry { kind: node.kind.clone(), parent, end: 0, hash: 0, range: node.range.clone() });
        for child in &node.children {
            let child = self.add_below(Some(at), child, spell);
            self.nodes[child].hash.hash(&mut hasher);
        }
        (self.nodes[at].end, self.nodes[at].hash) = (self.nodes.len(), hasher.finish());
        at
    }

    /// The node `at` and all below it.
    pub fn subtree(&self, at: usize) -> Range<usize> {
        at..self.nodes[at].end
    }

    pub fn children(&self, at: usize) -> Vec<usize> {
        let within = |child: usize| Some(child).filter(|&child| child < self.nodes[at].end);
        iter::successors(within(at + 1), |&child| within(self.nodes[child].end)).collect()
    }

    /// The node `at`, and then each above it.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        iter::successors(Some(at), |&at| self.nodes[at].parent)
    }

    pub fn is_list(&self, at: usize) -> bool {
        matches!(self.nodes[at].kind, Kind::Block | Kind::Arms)
    }

    /// The words and operators in the node `at`, as their nodes.
    pub fn leaves(&self, at: usize) -> impl Iterator<Item = usize> {
        self.subtree(at).filter(|&at| match self.nodes[at].kind {
            Kind::Word(_) => true,
            Kind::Punct(sign) => !JOINING_SIGNS.contains(&sign),
            _ => false,
        })
    }

    /// The words and operators in the node `at`, as their hashes.
    pub fn words(&self, at: usize) -> Vec<u64> {
        self.leaves(at).map(|leaf| self.nodes[leaf].hash).collect()
    }
}

/// The share of their words that two pieces of code have in common, in any order: Dice's coefficient.
pub(super) fn similarity<T: Hash + Eq>(a: &[T], b: &[T]) -> f64 {
    let mut unmatched = HashMap::<_, usize>::new();
    a.iter().for_each(|word| *unmatched.entry(word).or_default() += 1);
    let is_shared = |word: &&T| unmatched.get_mut(*word).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    let shared = b.iter().filter(is_shared).count();
    if a.is_empty() && b.is_empty() { 1.0 } else { 2.0 * shared as f64 / (a.len() + b.len()) as f64 }
}
