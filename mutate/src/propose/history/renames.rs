//! The names that one commit changed where they are declared.

use std::collections::{BTreeMap, HashMap};

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::pairing::{Files, ItemId};
use crate::syntax::Token;

/// Each old name, and the new one.
pub(super) type Names = HashMap<String, String>;

#[derive(Default)]
pub(super) struct Renames {
    /// Of items, fields and variants.
    pub global: Names,
    /// Of the parameters and variables of each old function, by its body.
    pub local: HashMap<ItemId, Names>,
}

impl Renames {
    pub fn find(old: &Files, new: &Files, successors: &BTreeMap<ItemId, ItemId>) -> Self {
        let mut renames = Self::default();
        for (&before, &after) in successors {
            let (was, is) = (old.scope(before), new.scope(after));
            if !was.item.is_declaration() || was.body() == is.body() {
                continue;
            }
            if was.item.path.name() != is.item.path.name() {
                renames.global.insert(was.item.path.name().to_owned(), is.item.path.name().to_owned());
            }
            if !old.is_container(before) {
                let within = renamed_within(&Declaration::new(old, before), &Declaration::new(new, after));
                match old.body_of(before) {
                    Some(body) => _ = renames.local.insert(body, within),
                    None => renames.global.extend(within),
                }
            }
        }
        renames
    }
}

struct Declaration {
    tokens: Vec<Token>,
    /// The positions of the tokens that declare a name, other than its own.
    declaring: Vec<usize>,
}

impl Declaration {
    fn new(files: &Files, id: ItemId) -> Self {
        let (scope, tokens) = (files.scope(id), files.tokens(id));
        let declares = |at: &usize| {
            let start = scope.item.body.start + tokens[*at].range.start;
            scope.file.names.binary_search_by_key(&start, |name| name.start).is_ok()
        };
        Self { declaring: (0..tokens.len()).filter(declares).skip(1).collect(), tokens }
    }

    fn names_in(&self, range: std::ops::Range<usize>) -> Vec<&str> {
        self.declaring.iter().filter(|at| range.contains(at)).filter_map(|&at| self.tokens[at].word()).collect()
    }
}

/// The declared names that took the place of others.
fn renamed_within(old: &Declaration, new: &Declaration) -> Names {
    let [old_kinds, new_kinds] = [old, new].map(|side| side.tokens.iter().map(|token| &token.kind).collect::<Vec<_>>());
    let [old_names, new_names] = [old, new].map(|side| side.names_in(0..side.tokens.len()));
    let mut renames = Names::new();
    for op in capture_diff_slices(Algorithm::Myers, &old_kinds, &new_kinds) {
        let (gone, come) = (old.names_in(op.old_range()), new.names_in(op.new_range()));
        if op.tag() == DiffTag::Replace && gone.len() == come.len() {
            // Names that both versions have were only put in another order.
            let pairs =
                gone.into_iter().zip(come).filter(|(was, is)| !new_names.contains(was) || !old_names.contains(is));
            renames.extend(pairs.map(|(was, is)| (was.to_owned(), is.to_owned())));
        }
    }
    renames
}
