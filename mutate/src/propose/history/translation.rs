//! Changes a mutant's own code as a commit changed the code around it.

use std::ops::Range;

use super::comparison::{Comparison, Effect};
use super::forest::Forest;
use super::place::Place;
use crate::mutation::{Splice, spliced};
use crate::syntax::{Dialect, Form, Grammar, Kind, Token};

/// `code`, which is written for `places` and may have holes, with the names that the commit gave.
pub(crate) fn renamed(comparison: &Comparison, places: &[Place], code: &str) -> String {
    spliced(code, 0..code.len(), &renamings(comparison, places, code))
}

fn renamings(comparison: &Comparison, places: &[Place], code: &str) -> Vec<Splice> {
    let tokens = places.first().and_then(|place| place.file.syntax.tokens(code, Dialect::Pattern).ok());
    let renaming = |token: &Token| {
        let name = places.iter().find_map(|place| comparison.new_name(place, token.word()?))?;
        Some(Splice { range: token.range.clone(), text: name.to_owned() })
    };
    tokens.iter().flatten().filter_map(renaming).collect()
}

/// A mutant's code, as trees that can be compared with the old side of a commit.
pub(super) struct Quotation<'c> {
    comparison: &'c Comparison,
    place: &'c Place,
    code: &'c str,
    pub forest: Forest,
}

impl<'c> Quotation<'c> {
    pub fn new(comparison: &'c Comparison, place: &'c Place, code: &'c str) -> Self {
        let grammars = [Grammar::Expression, Grammar::Statements, Grammar::Arms];
        let nodes = grammars.into_iter().find_map(|grammar| place.file.syntax.parse_code(code, grammar).ok());
        let mut forest = Forest::default();
        nodes.iter().flatten().for_each(|node| _ = forest.add(node, &|word| comparison.spell(place, word)));
        Self { comparison, place, code, forest }
    }

    /// The code with its new names, and with each part that the old nodes `models` have too changed as theirs was.
    ///
    /// If `self.term` became `self.term()` there, it does here. Of the `models`, the first to have a part counts.
    pub fn translated(&self, models: &[Vec<Range<usize>>]) -> String {
        let (mut splices, mut at) = (Vec::new(), 0);
        while let Some(entry) = self.forest.nodes.get(at) {
            match self.new_code(at, models) {
                Some(text) => {
                    splices.push(Splice { range: entry.range.clone(), text });
                    at = entry.end;
                }
                None => at += 1,
            }
        }
        let mut renamings = renamings(self.comparison, std::slice::from_ref(self.place), self.code);
        renamings.retain(|renaming| !splices.iter().any(|splice| splice.range.contains(&renaming.range.start)));
        splices.extend(renamings);
        splices.sort_by_key(|splice| splice.range.start);
        spliced(self.code, 0..self.code.len(), &splices)
    }

    /// What the part `at` became in `models`, if all its copies there became the same.
    fn new_code(&self, at: usize, models: &[Vec<Range<usize>>]) -> Option<String> {
        let (entry, sides) = (&self.forest.nodes[at], self.comparison.sides());
        if !matches!(
            entry.kind,
            Kind::Expression(_) | Kind::Statement | Kind::Arm | Kind::Pattern | Kind::Type | Kind::Path
        ) {
            return None;
        }
        // Elsewhere, an equal number or name is more likely chance than a copy.
        let models = &models[..if self.forest.leaves(at).count() > 1 { models.len() } else { models.len().min(1) }];
        let copies_in = |model: &Vec<Range<usize>>| {
            let copies: Vec<_> =
                model.iter().cloned().flatten().filter(|&old| sides.old.nodes[old].hash == entry.hash).collect();
            (!copies.is_empty()).then_some(copies)
        };
        let images: Vec<_> =
            models.iter().find_map(copies_in)?.into_iter().filter_map(|old| self.comparison.image(old)).collect();
        let image = *images.first()?;
        images.iter().all(|&other| sides.new.nodes[other].hash == sides.new.nodes[image].hash).then(|| {
            let place = self.comparison.place(image);
            let code = &place.file.text[place.node().range.clone()];
            let is_operand = entry.parent.is_some_and(|parent| takes_operands(&self.forest.nodes[parent].kind));
            let is_looser = is_loose(&place.node().kind) && !is_loose(&entry.kind);
            if is_operand && is_looser { format!("({code})") } else { code.to_owned() }
        })
    }
}

/// Whether such code may mean something else as an operand, without parentheses.
fn is_loose(kind: &Kind) -> bool {
    matches!(kind, Kind::Expression(Form::Assign | Form::Binary | Form::Closure | Form::Range | Form::Other))
}

fn takes_operands(kind: &Kind) -> bool {
    is_loose(kind) || matches!(kind, Kind::Expression(Form::Field | Form::MethodCall | Form::Postfix))
}

/// The nodes of the old forest at and below `place`; none if the commit left its item as it was.
pub(super) fn old_nodes(comparison: &Comparison, place: &Place) -> Option<Range<usize>> {
    match comparison.effect_on(place) {
        Effect::Edited(old) => Some(comparison.sides().old.subtree(old)),
        Effect::None(_) => None,
    }
}
