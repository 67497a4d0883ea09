//! One change to a tree, carried from commit to commit.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::comparison::{Comparison, Effect};
use super::intact::keeps_removed_words;
use super::place::Place;
use super::timeline::Timeline;
use super::translation::{Quotation, old_nodes};
use crate::error::Result;
use crate::mutation::{Splice, spliced};
use crate::patch::parsed::ParsedFile;
use crate::syntax::layout::indentation_at;
use crate::syntax::{Grammar, Kind, same};

#[derive(Clone)]
pub(crate) struct Rewrite {
    pub place: Place,
    /// Before which child of the list at `place` the code goes; none if it takes the place of that node.
    pub insert_at: Option<usize>,
    pub code: String,
}

/// How much the code that a rewrite replaces may change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// Each word that the rewrite removes must stay, under whichever name.
    SameWords,
    /// It must stay recognisable.
    SameCode,
}

/// Why a rewrite could be carried no further.
pub(crate) struct Loss {
    /// The commit at fault, in words.
    pub commit: String,
    /// Whether that commit removed the whole statement, and did not just edit it.
    pub is_removed: bool,
    /// Where the rewrite last was.
    pub place: Place,
}

/// Carries `rewrites`, which make one mutant, from the state before the step `from` to the working tree.
pub(crate) fn carry(
    timeline: &Timeline,
    from: usize,
    rewrites: Vec<Rewrite>,
    strictness: Strictness,
) -> Result<Vec<std::result::Result<Rewrite, Loss>>> {
    let mut carried: Vec<_> = rewrites.into_iter().map(Ok).collect();
    for at in (0..=from).rev() {
        let (step, live) = (timeline.step(at)?, carried.iter().flatten().cloned().collect::<Vec<_>>());
        if !live.iter().any(|rewrite| timeline.concerns(step, &rewrite.place, &rewrite.code)) {
            continue;
        }
        let comparison = timeline.compare(step, false);
        for slot in &mut carried {
            let Ok(rewrite) = slot else { continue };
            *slot = rewrite.after(comparison, &live, strictness).ok_or_else(|| Loss {
                commit: step.name(),
                is_removed: rewrite.is_removed(comparison),
                place: rewrite.place.clone(),
            });
        }
    }
    Ok(carried)
}

impl Rewrite {
    /// This rewrite after one commit. `all` are those of the same mutant, whose code it may quote.
    fn after(&self, comparison: &Comparison, all: &[Self], strictness: Strictness) -> Option<Self> {
        let quotation = Quotation::new(comparison, &self.place, &self.code);
        let replaced = all.iter().filter(|rewrite| rewrite.insert_at.is_none());
        let mut models = vec![replaced.filter_map(|rewrite| old_nodes(comparison, &rewrite.place)).collect()];
        if strictness == Strictness::SameCode {
            models.push(Vec::from_iter(old_nodes(comparison, &Place { node: 0, ..self.place.clone() })));
        }
        let (place, insert_at) = match (comparison.effect_on(&self.place), self.insert_at) {
            (Effect::None(place), insert_at) => (place, insert_at),
            (Effect::Edited(list), Some(at)) => {
                let (list, at) = gap_after(comparison, list, at)?;
                (comparison.place(list), Some(at))
            }
            (Effect::Edited(old), None) => {
                let new = comparison.same_code(old)?;
                let sides = comparison.sides();
                let fits = match strictness {
                    // To replace a whole body would undo all later work in it.
                    _ if self.place.node == 0 && self.place.scope().item.is_function() => {
                        sides.old.nodes[old].hash == sides.new.nodes[new].hash
                    }
                    Strictness::SameWords => keeps_removed_words(sides, old, new, &quoted(comparison, all)),
                    Strictness::SameCode => true,
                };
                (fits.then(|| comparison.place(new))?, None)
            }
        };
        Some(Self { place, insert_at, code: quotation.translated(&models) })
    }

    fn is_removed(&self, comparison: &Comparison) -> bool {
        let (Effect::Edited(old), forest) = (comparison.effect_on(&self.place), comparison.sides().old) else {
            return false;
        };
        let is_statement = |at: &usize| forest.nodes[*at].parent.is_none_or(|parent| forest.is_list(parent));
        forest.ancestors(old).find(is_statement).is_some_and(|statement| comparison.image(statement).is_none())
    }

    /// Whether the code would bind otherwise in the expression around its place.
    fn needs_parentheses(&self) -> bool {
        let (file, Some(parent)) = (&self.place.file, self.place.parent()) else { return false };
        let read = |text| {
            let code = spliced(&file.text, parent.extent(), &[Splice { range: self.place.node().extent(), text }]);
            file.syntax.parse_code(&code, Grammar::Expression).ok()
        };
        let bare = read(self.code.clone());
        read(format!("({})", self.code)).is_some_and(|meant| bare.is_none_or(|bare| !same(&bare, &meant)))
    }

    /// The change to the text of its file.
    fn splice(&self) -> Splice {
        let (text, node, code) = (&self.place.file.text, self.place.node(), self.code.as_str());
        let arm_end = self.place.file.syntax.arm_end();
        let line_at = |offset| format!("\n{}", indentation_at(text, offset));
        let Some(at) = self.insert_at else {
            return match node.kind {
                _ if code.is_empty() => Splice { range: node.extent(), text: String::new() },
                Kind::Statement => Splice { range: node.extent(), text: closed(code, ";") },
                Kind::Arm => Splice { range: node.extent(), text: closed(code, arm_end) },
                _ if self.needs_parentheses() => Splice { range: node.extent(), text: format!("({code})") },
                _ => Splice { range: node.extent(), text: code.to_owned() },
            };
        };
        let code = if node.kind == Kind::Arms { closed(code, arm_end) } else { code.to_owned() };
        let (offset, text) = match at.checked_sub(1).map(|before| &node.children[before]) {
            Some(before) => {
                let comma = if node.kind == Kind::Arms && !text[..before.outer.end].ends_with([',', '}']) {
                    arm_end
                } else {
                    ""
                };
                (before.outer.end, format!("{comma}{}{code}", line_at(before.range.start)))
            }
            None => (
                node.range.start + 1,
                node.children.first().map_or(String::new(), |first| line_at(first.range.start)) + &code,
            ),
        };
        Splice { range: offset..offset, text }
    }
}

fn closed(code: &str, separator: &str) -> String {
    if code.ends_with(separator) || code.ends_with('}') { code.to_owned() } else { format!("{code}{separator}") }
}

/// The new list and position of the gap before the child `at` of the old `list`: beside its nearest neighbour that stays.
fn gap_after(comparison: &Comparison, list: usize, at: usize) -> Option<(usize, usize)> {
    let (sides, new_list) = (comparison.sides(), comparison.image(list));
    let children = sides.old.children(list);
    let beside = |child: usize, is_after: bool| {
        let image = comparison.image(*children.get(child)?)?;
        let statement = sides
            .new
            .ancestors(image)
            .find(|&at| sides.new.nodes[at].parent.is_some_and(|list| sides.new.is_list(list)))?;
        let list = sides.new.nodes[statement].parent?;
        Some((list, sides.new.children(list).iter().position(|&child| child == statement)? + usize::from(is_after)))
    };
    let gaps = |distance: usize| {
        [at.checked_sub(distance + 1).and_then(|before| beside(before, true)), beside(at + distance, false)]
    };
    let adjacent = gaps(0);
    let is_in_list = |(list, _): &(usize, usize)| Some(*list) == new_list;
    let in_place = adjacent.into_iter().flatten().find(is_in_list).or(adjacent.into_iter().flatten().next());
    in_place.or_else(|| (1..children.len()).flat_map(gaps).flatten().find(is_in_list))
}

/// The hashes of the expressions and statements in the code of `rewrites`.
fn quoted(comparison: &Comparison, rewrites: &[Rewrite]) -> HashSet<u64> {
    let parts =
        rewrites.iter().flat_map(|rewrite| Quotation::new(comparison, &rewrite.place, &rewrite.code).forest.nodes);
    parts.filter(|part| matches!(part.kind, Kind::Expression(_) | Kind::Statement)).map(|part| part.hash).collect()
}

/// A file without and with a mutant.
pub(crate) struct MutatedFile {
    pub original: Arc<ParsedFile>,
    pub mutated: ParsedFile,
}

/// Each file that `rewrites` change; none if they overlap or leave code that does not parse.
pub(crate) fn mutated_files(rewrites: &[Rewrite]) -> Option<Vec<MutatedFile>> {
    let mut files = BTreeMap::new();
    for rewrite in rewrites {
        let file = &rewrite.place.file;
        files.entry(&file.path).or_insert((file, Vec::new())).1.push(rewrite.splice());
    }
    let mutated = |(file, mut splices): (&Arc<ParsedFile>, Vec<Splice>)| {
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        if splices.array_windows().any(|[a, b]| a.range.end > b.range.start) {
            return None;
        }
        Some(MutatedFile {
            original: file.clone(),
            mutated: file.with_text(&spliced(&file.text, 0..file.text.len(), &splices))?,
        })
    };
    files.into_values().map(mutated).collect()
}
