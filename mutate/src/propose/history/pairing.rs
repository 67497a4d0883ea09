//! Pairs the items of the files that one commit changed.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use super::forest::similarity;
use crate::patch::parsed::{ParsedFile, Scope};
use crate::syntax::{Dialect, Token, TokenKind};

/// How alike a declaration that vanished and one that appeared must be, with the same name and with another.
const MOVED: f64 = 0.3;
const RENAMED: f64 = 0.6;

/// The changed files on one side of a commit. A file has the same position on both sides.
pub(super) struct Files(pub Vec<Option<Arc<ParsedFile>>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ItemId {
    pub file: usize,
    pub item: usize,
}

impl Files {
    pub fn file(&self, id: ItemId) -> &Arc<ParsedFile> {
        self.0[id.file].as_ref().expect("an item has a file")
    }

    pub fn scope(&self, id: ItemId) -> Scope<'_> {
        let file = self.file(id);
        Scope { file, item: &file.items[id.item] }
    }

    pub fn ids(&self) -> impl Iterator<Item = ItemId> {
        let counts = self.0.iter().map(|file| file.as_ref().map_or(0, |file| file.items.len()));
        counts.enumerate().flat_map(|(file, count)| (0..count).map(move |item| ItemId { file, item }))
    }

    /// The body of the declaration `id`, which follows it in its file.
    pub fn body_of(&self, id: ItemId) -> Option<ItemId> {
        let next = self.file(id).items.get(id.item + 1);
        next.is_some_and(|next| !next.is_declaration()).then_some(ItemId { item: id.item + 1, ..id })
    }

    /// Whether `id` is a declaration that only holds others, as a module does.
    pub fn is_container(&self, id: ItemId) -> bool {
        let (item, next) = (self.scope(id).item, self.file(id).items.get(id.item + 1));
        item.is_declaration() && next.is_some_and(|next| next.is_declaration() && item.body.contains(&next.body.start))
    }

    /// The tokens of an item, with ranges in its own text.
    pub fn tokens(&self, id: ItemId) -> Vec<Token> {
        let scope = self.scope(id);
        scope.file.syntax.tokens(scope.body(), Dialect::Code).unwrap_or_default()
    }

    fn declarations(&self) -> impl Iterator<Item = ItemId> {
        self.ids().filter(|&id| self.scope(id).item.is_declaration())
    }

    /// The words of an item's code, and those of its path.
    fn words(&self, id: ItemId) -> [Vec<String>; 2] {
        let words = |tokens: Vec<Token>| {
            tokens
                .into_iter()
                .filter_map(|token| if let TokenKind::Word(word) = token.kind { Some(word.into()) } else { None })
                .collect()
        };
        [self.tokens(id), self.file(id).syntax.tokens(&self.scope(id).local_name(), Dialect::Code).unwrap_or_default()]
            .map(words)
    }
}

/// What each old item became: the one at its path in its file, or else the most alike of those that have appeared.
pub(super) fn successors(old: &Files, new: &Files) -> BTreeMap<ItemId, ItemId> {
    let key = |files: &Files, id: ItemId| (id.file, files.scope(id).item.kind, files.scope(id).local_name());
    let mut by_path = HashMap::<_, VecDeque<_>>::new();
    new.declarations().for_each(|id| by_path.entry(key(new, id)).or_default().push_back(id));
    let mut pairs = BTreeMap::new();
    // Of items with one path, those that are untouched pair first.
    for needs_same_text in [true, false] {
        for id in old.declarations() {
            let Some(namesakes) = by_path.get_mut(&key(old, id)).filter(|_| !pairs.contains_key(&id)) else { continue };
            let fits = |other: &ItemId| !needs_same_text || new.scope(*other).body() == old.scope(id).body();
            pairs.extend(namesakes.iter().position(fits).and_then(|at| Some((id, namesakes.remove(at)?))));
        }
    }
    let vanished = old.declarations().filter(|id| !pairs.contains_key(id)).collect();
    let mut appeared: Vec<_> = by_path.into_values().flatten().collect();
    appeared.sort();
    pairs.extend(most_alike(old, new, vanished, appeared));
    let bodies: Vec<_> =
        pairs.iter().filter_map(|(&before, &after)| old.body_of(before).zip(new.body_of(after))).collect();
    pairs.extend(bodies);
    pairs
}

fn most_alike(old: &Files, new: &Files, vanished: Vec<ItemId>, appeared: Vec<ItemId>) -> Vec<(ItemId, ItemId)> {
    let appeared: Vec<_> = appeared.into_iter().map(|id| (id, new.words(id))).collect();
    let mut scored = Vec::new();
    for before in vanished {
        let (item, [code, path]) = (old.scope(before).item, old.words(before));
        let mut own: Vec<_> = (appeared.iter())
            .filter(|(after, _)| {
                new.scope(*after).item.kind == item.kind
                    && new.body_of(*after).is_some() == old.body_of(before).is_some()
            })
            .filter_map(|(after, [other_code, other_path])| {
                let needed = if new.scope(*after).item.path.name() == item.path.name() { MOVED } else { RENAMED };
                let alike = similarity(&code, other_code);
                (alike >= needed).then(|| (alike + similarity(&path, other_path), before, *after))
            })
            .collect();
        own.sort_by(|a, b| b.0.total_cmp(&a.0));
        // Of two equal copies, neither is more the original.
        if !matches!(own[..], [(best, ..), (second, ..), ..] if best == second) {
            scored.extend(own);
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut paired_old, mut paired_new, mut pairs) = (HashSet::new(), HashSet::new(), Vec::new());
    for (_, before, after) in scored {
        if !paired_old.contains(&before) && paired_new.insert(after) {
            paired_old.insert(before);
            pairs.push((before, after));
        }
    }
    pairs
}
