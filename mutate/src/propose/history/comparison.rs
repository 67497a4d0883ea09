//! What one commit did to each item, name and node of the files that it changed.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::forest::Forest;
use super::matching::{Matching, Sides};
use super::pairing::{Files, ItemId, successors};
use super::place::Place;
use super::renames::{Names, Renames};
use crate::patch::parsed::ParsedFile;
use crate::syntax::Dialect;

/// Code that keeps more than this share of its words is still the same code.
const SAME_CODE: f64 = 0.5;

pub(crate) struct Comparison {
    old: Side,
    new: Side,
    successors: BTreeMap<ItemId, ItemId>,
    renames: Renames,
    matching: Matching,
}

/// The files on one side of the commit, and the trees of the items that differ.
struct Side {
    files: Files,
    forest: Forest,
    roots: BTreeMap<ItemId, usize>,
}

/// What a commit did to the item around a place.
pub(super) enum Effect {
    /// None. The place is now this one.
    None(Place),
    /// It was edited or removed. The place is this node of the old forest.
    Edited(usize),
}

impl Side {
    fn new(files: Files, is_changed: impl Fn(ItemId) -> bool, spell: impl Fn(ItemId, &str) -> String) -> Self {
        let mut forest = Forest::default();
        let changed = files.ids().filter(|&id| is_changed(id));
        let roots = changed.map(|id| (id, forest.add(files.scope(id).tree(), &|word| spell(id, word)))).collect();
        Self { files, forest, roots }
    }

    fn item_of(&self, node: usize) -> (ItemId, usize) {
        let (&id, &root) = self.roots.iter().take_while(|(_, root)| **root <= node).last().expect("a node has a root");
        (id, root)
    }

    fn place(&self, node: usize) -> Place {
        let (id, root) = self.item_of(node);
        Place { file: self.files.file(id).clone(), item: id.item, node: node - root }
    }
}

impl Comparison {
    /// Compares the bodies of each pair of `files`, or else their `declarations`.
    pub fn new(files: Vec<[Option<Arc<ParsedFile>>; 2]>, declarations: bool) -> Self {
        let (old, new) = files.into_iter().map(|[old, new]| (old, new)).unzip();
        let (old, new) = (Files(old), Files(new));
        let successors = successors(&old, &new);
        let renames = Renames::find(&old, &new, &successors);
        let same = successors.iter().filter(|(before, after)| old.scope(**before).body() == new.scope(**after).body());
        let (same_old, same_new): (HashSet<ItemId>, HashSet<ItemId>) = same.unzip();
        let differing = |files: &Files, same: HashSet<ItemId>| -> HashSet<_> {
            files
                .ids()
                .filter(|id| files.scope(*id).item.is_declaration() == declarations && !same.contains(id))
                .collect()
        };
        let (old_ids, new_ids) = (differing(&old, same_old), differing(&new, same_new));
        let old = Side::new(old, |id| old_ids.contains(&id), |id, word| spell(&renames, Some(id), word));
        // An old name may also stand for something that kept it, so both sides get the new one.
        let new = Side::new(new, |id| new_ids.contains(&id), |_, word| spell(&renames, None, word));
        let roots = old.roots.iter().filter_map(|(id, &root)| Some((root, *new.roots.get(successors.get(id)?)?)));
        let matching = Matching::new(Sides { old: &old.forest, new: &new.forest }, &roots.collect::<Vec<_>>());
        Self { old, new, successors, renames, matching }
    }

    pub(super) fn sides(&self) -> Sides<'_> {
        Sides { old: &self.old.forest, new: &self.new.forest }
    }

    fn id_of(&self, place: &Place) -> Option<ItemId> {
        let is_own = |file: &Option<Arc<ParsedFile>>| file.as_ref().is_some_and(|file| file.path == place.file.path);
        Some(ItemId { file: self.old.files.0.iter().position(is_own)?, item: place.item })
    }

    pub(super) fn effect_on(&self, place: &Place) -> Effect {
        let Some(id) = self.id_of(place) else { return Effect::None(place.clone()) };
        match self.old.roots.get(&id) {
            Some(root) => Effect::Edited(root + place.node),
            None => {
                let after = self.successors[&id];
                Effect::None(Place { file: self.new.files.file(after).clone(), item: after.item, node: place.node })
            }
        }
    }

    /// Where the code at `place` is after the commit, if it is still the same code.
    pub fn follow(&self, place: &Place) -> Option<Place> {
        match self.effect_on(place) {
            Effect::None(place) => Some(place),
            Effect::Edited(_) if place.node == 0 => self.successor_of(place),
            Effect::Edited(old) => self.same_code(old).map(|new| self.place(new)),
        }
    }

    /// The top of the item that the one around `place` became.
    pub(super) fn successor_of(&self, place: &Place) -> Option<Place> {
        let after = self.successors.get(&self.id_of(place)?)?;
        Some(Place { file: self.new.files.file(*after).clone(), item: after.item, node: 0 })
    }

    /// The new node that is still the code of `old`, where it was or elsewhere.
    pub(super) fn same_code(&self, old: usize) -> Option<usize> {
        let is_same = |new: &usize| self.sides().similarity(old, *new) > SAME_CODE;
        self.matching.image(old).filter(is_same).or_else(|| self.matching.moved(self.sides(), old).filter(is_same))
    }

    /// The new node that has the role of `old`, however much it was rewritten.
    pub(super) fn image(&self, old: usize) -> Option<usize> {
        self.matching.image(old).or_else(|| self.matching.moved(self.sides(), old))
    }

    pub(super) fn place(&self, new: usize) -> Place {
        self.new.place(new)
    }

    /// `word` as the old forest has it in the item of `place`.
    pub(super) fn spell(&self, place: &Place, word: &str) -> String {
        spell(&self.renames, self.id_of(place), word)
    }

    /// Whether the commit renamed anything that was called `name`.
    pub fn renames(&self, name: &str) -> bool {
        self.renames.local.values().chain([&self.renames.global]).any(|names| names.contains_key(name))
    }

    /// What code at `place` must now write for `word`, if that is certain.
    pub(super) fn new_name(&self, place: &Place, word: &str) -> Option<&str> {
        let local = self.id_of(place).and_then(|id| self.renames.local.get(&id)?.get(word));
        let global = || {
            self.renames.global.get(word).filter(|new| self.has_vanished(word) || self.was_respelled(place, word, new))
        };
        local.or_else(global).map(String::as_str)
    }

    /// Whether no changed file has the word any more. If one does, it also names something else.
    fn has_vanished(&self, word: &str) -> bool {
        let has_it = |file: &Arc<ParsedFile>| {
            let tokens =
                file.text.contains(word).then(|| file.syntax.tokens(&file.text, Dialect::Code).unwrap_or_default());
            tokens.iter().flatten().any(|token| token.word() == Some(word))
        };
        !self.new.files.0.iter().flatten().any(has_it)
    }

    /// Whether the code at `place` had the word `old`, and has `new` instead.
    fn was_respelled(&self, place: &Place, old: &str, new: &str) -> bool {
        let has_only_new = |now: Place| now.node().words().contains(&new) && !now.node().words().contains(&old);
        place.node().words().contains(&old) && self.follow(place).is_some_and(has_only_new)
    }
}

fn spell(renames: &Renames, item: Option<ItemId>, word: &str) -> String {
    let names = item.and_then(|item| renames.local.get(&item)).into_iter().chain([&renames.global]);
    { names }.find_map(|names: &Names| names.get(word)).map_or(word, String::as_str).to_owned()
}
