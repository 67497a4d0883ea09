//! Writes the woven files.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rayon::prelude::*;

use super::addition::SharedText;
use super::comparison::Comparison;
use super::edits::{Edits, Owner, Piece};
use super::function::{Scope, Source};
use super::id::Id;
use super::landmark::{Landmark, LandmarkKind};
use super::layout::Layout;
use super::mutant::{self, Change, Mutant};
use super::rules::{Arm, Call, Rules};
use super::site::{Place, Shape};
use super::weaver::Weaver;
use super::woven::{Counters, Weave, WovenFile};
use crate::mutation::Splice;

/// What goes into one file.
#[derive(Default)]
struct Contents<'w> {
    changes: Vec<(Id, &'w Change)>,
    shared: BTreeMap<SharedText, Option<Owner>>,
    probes: BTreeSet<Id>,
    /// Each with its mutant, and the number of its function.
    landmarks: Vec<(Id, usize, &'w Landmark)>,
}

/// A switch, by the number of its function, the start and the end of its place, and its shape.
type SwitchKey = (usize, usize, usize, Shape);

pub(super) fn weave(weaver: &Weaver, layout: &Layout) -> Weave {
    let is_compared = |id: &Id| {
        let is_wanted = layout.has_comparisons && layout.is_woven(*id) && !layout.setbacks.uncompared.contains(id);
        is_wanted && weaver.mutants[id].is_comparable()
    };
    let compared: BTreeSet<_> = layout.members().filter(is_compared).collect();
    // The function may have changed since the setback.
    let is_widened = |id: &Id| layout.setbacks.widened.contains(id) && weaver.can_widen(*id);
    let widened: BTreeSet<_> = layout.members().filter(is_widened).collect();
    let mut files = BTreeMap::<usize, Contents>::new();
    for id in layout.members() {
        let mutant = &weaver.mutants[&id];
        for change in &mutant.changes {
            let file = files.entry(change.source).or_default();
            file.changes.push((id, change));
            file.probes.insert(id);
            file.probes.extend(compared.contains(&id).then_some(id.difference()));
            if layout.has_landmarks {
                let landmarks = weaver.landmarks_of(id, change).iter().filter(|it| layout.has_landmark(id, it));
                file.probes.extend(landmarks.clone().map(|landmark| landmark.probe));
                file.landmarks.extend(landmarks.map(|landmark| (id, change.function, landmark)));
            }
        }
        for (source, text) in mutant.additions.iter().filter(|_| layout.is_woven(id)) {
            let file = files.entry(*source).or_default();
            file.shared.insert(text.clone(), Some(Owner::Addition(id)));
            file.probes.insert(id);
        }
        for (source, function) in weaver.losing_constness(id) {
            let blank = |word: Range<usize>| (SharedText::replacement(word.clone(), " ".repeat(word.len())), None);
            files.entry(source).or_default().shared.extend(function.constness.clone().map(blank));
        }
    }
    let fields = layout.members().filter(|id| layout.is_woven(*id)).map(|id| (id, &weaver.mutants[&id]));
    let with_fields: Vec<_> = fields.filter(|(_, mutant)| !mutant.fields.is_empty()).collect();
    let render = |(source, mut contents): (usize, Contents)| {
        let source = &weaver.sources[source];
        let counters = Counters::new(source.path, std::mem::take(&mut contents.probes));
        let (rules, line_ends) = (&*weaver.rules, source.text.match_indices('\n').map(|(at, _)| at).collect());
        let file = File {
            rules,
            source,
            layout,
            counters,
            compared: &compared,
            widened: &widened,
            with_fields: &with_fields,
            line_ends,
        };
        (source.path.clone(), file.render(contents))
    };
    let files = files.into_par_iter().map(render).collect();
    Weave { files, compared, mutants: layout.members().collect() }
}

struct File<'w> {
    rules: &'w dyn Rules,
    source: &'w Source<'w>,
    layout: &'w Layout,
    counters: Counters,
    compared: &'w BTreeSet<Id>,
    widened: &'w BTreeSet<Id>,
    /// The woven mutants that add fields.
    with_fields: &'w [(Id, &'w Mutant)],
    line_ends: Vec<usize>,
}

impl File<'_> {
    fn render(self, Contents { changes, shared, landmarks, .. }: Contents) -> WovenFile {
        let mut edits = Edits::default();
        let [header, footer] = self.rules.support(self.source, &self.counters, self.layout.has_landmarks);
        edits.splice(Splice::insertion(self.source.outline.start, header), None);
        let mut switches = BTreeMap::<SwitchKey, Vec<(Id, Arm)>>::new();
        for (id, change) in changes {
            let places = self.places(id, change);
            self.add_probes(&mut edits, id, change, places);
            self.add_fillers(&mut edits, id, change, places);
            let text = change.text(self.source.scope(change.function));
            for place in places {
                let key = (change.function, place.old.start, place.old.end, place.shape);
                switches.entry(key).or_default().push((id, self.arm(id, change, &text, place)));
            }
        }
        for (id, function, Landmark { probe, kind, place, .. }) in landmarks {
            let scope = self.source.scope(function);
            match kind {
                LandmarkKind::Differs(contrast) => {
                    self.add_comparison(&mut edits, scope, place, &contrast.comparison, [id, *probe]);
                }
                _ => self.add_probe(&mut edits, scope, place.shape, &place.old, *probe),
            }
        }
        for ((function, start, end, shape), arms) in switches {
            let (ids, arms): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
            let switch = self.rules.switch(self.source.scope(function), shape, &arms);
            let arms = switch.arms.into_iter().zip(ids).map(|(arm, id)| Piece(arm, Some(Owner::Copy(id, shape))));
            let after = [Piece(switch.middle, None)].into_iter().chain(arms).chain([Piece(switch.close, None)]);
            edits.wrap(&(start..end), shape, Piece(switch.open, None), after);
        }
        for (SharedText { start, end, text, .. }, owner) in shared {
            edits.splice(Splice { range: start..end, text }, owner);
        }
        let original = self.source.text;
        let (text, origins) = edits.apply(original, 0..original.len(), |at| self.directive(self.line_at(at)));
        WovenFile { text: text + &footer, name: self.counters.name, probes: self.counters.probes, origins }
    }

    fn line_at(&self, offset: usize) -> usize {
        1 + self.line_ends.partition_point(|&end| end < offset)
    }

    fn directive(&self, line: usize) -> String {
        let is_numbered = !self.layout.unnumbered.contains(self.source.path);
        if is_numbered { self.rules.line_directive(line).unwrap_or_default() } else { String::new() }
    }

    /// Where the switches of a change are.
    fn places<'c>(&self, id: Id, change: &'c Change) -> &'c [Place] {
        match &change.body {
            _ if !self.layout.is_woven(id) => &[],
            Some(body) if self.widened.contains(&id) => std::slice::from_ref(body),
            _ => &change.switches,
        }
    }

    /// Adds to the original the probes that none of the mutant's `switches` stands in for.
    fn add_probes(&self, edits: &mut Edits, id: Id, change: &Change, switches: &[Place]) {
        let scope = self.source.scope(change.function);
        for mutant::Probe { place, comparison } in &change.probes {
            if !switches.iter().any(|switch| switch.starts_with(place)) {
                self.add_probe(edits, scope, place.shape, &place.old, id);
            }
            if let Some(comparison) = comparison.as_ref().filter(|_| self.compared.contains(&id)) {
                self.add_comparison(edits, scope, place, comparison, [id, id.difference()]);
            }
        }
    }

    fn add_comparison(
        &self,
        edits: &mut Edits,
        scope: Scope,
        site: &Place,
        comparison: &Comparison,
        [id, probe]: [Id; 2],
    ) {
        let (shape, range) = match comparison {
            Comparison::Test(_) => (site.shape, &site.old),
            Comparison::Entry(shape, range) => (*shape, range),
            Comparison::Failure(range) | Comparison::Change { range, .. } => (Shape::Expression, range),
        };
        let text = self.rules.comparison(scope, shape, self.counters.of(probe), comparison);
        surround(edits, shape, range, text, Some(Owner::Comparison(id)));
    }

    fn add_probe(&self, edits: &mut Edits, scope: Scope, shape: Shape, range: &Range<usize>, probe: Id) {
        surround(edits, shape, range, self.rules.probe(scope, shape, self.counters.of(probe)), None);
    }

    /// Gives the mutant's fields to the literals that it replaces. Any other that lacks them is its error to have.
    fn add_fillers(&self, edits: &mut Edits, id: Id, change: &Change, switches: &[Place]) {
        let scope = self.source.scope(change.function);
        let Some((_, mutant)) = self.with_fields.iter().find(|(other, _)| *other == id) else { return };
        let Some(tree) = mutant::tree(self.rules, scope) else { return };
        for (at, owner) in mutant::literals(self.rules, scope, tree) {
            if switches.iter().any(|switch| switch.holds(&(at..at))) {
                edits.splice(Splice::insertion(at, fillers(mutant, &owner)), Some(Owner::Addition(id)));
            }
        }
    }

    /// The branch at `place` for a mutant, whose function has this `text`.
    fn arm(&self, id: Id, change: &Change, text: &str, place: &Place) -> Arm {
        let (scope, Range { start, end }) = (self.source.scope(change.function), place.new.clone());
        let mut edits = Edits::default();
        for probe in change.probes.iter().map(|probe| &probe.place) {
            if place.holds(&probe.old) && !place.starts_with(probe) {
                self.add_probe(&mut edits, scope, probe.shape, &probe.new, id);
            }
        }
        for (at, owner) in change.literals.iter().filter(|(at, _)| place.new.contains(at)) {
            for (_, other) in self.with_fields.iter().filter(|(other, _)| *other != id) {
                edits.splice(Splice::insertion(*at, fillers(other, owner)), None);
            }
        }
        for Splice { range, text } in self.rules.adapt(&text[start..end], id) {
            edits.splice(Splice { range: start + range.start..start + range.end, text }, None);
        }
        let line = self.line_at(scope.function.range.start) + text[..start].matches('\n').count();
        let code = self.directive(line) + &edits.apply(text, start..end, |_| String::new()).0;
        let (counter, is_probe) = (self.counters.of(id), change.probes.iter().any(|it| place.starts_with(&it.place)));
        Arm { call: if is_probe { Call::Reach(counter) } else { Call::IsOn(counter) }, code }
    }
}

/// Puts a probe's `text` around an expression, or before statements.
fn surround(edits: &mut Edits, shape: Shape, range: &Range<usize>, text: [String; 2], owner: Option<Owner>) {
    let range = if shape.is_expression() { range.clone() } else { range.start..range.start };
    let [open, close] = text.map(|text| Piece(text, owner));
    edits.wrap(&range, shape, open, [close]);
}

/// What a literal of the struct `owner` needs for the fields that `mutant` adds.
fn fillers(mutant: &Mutant, owner: &str) -> String {
    mutant.fields.iter().filter(|field| field.owner == owner).map(|field| field.filler.as_str()).collect()
}
