//! The probes that explain why a mutant survives. They stand at its very sites, however large its switches are, and no
//! verdict rests on them.

use super::comparison::{self, Contrast};
use super::function::Scope;
use super::id::Id;
use super::mutant::{self, Change};
use super::rules::Rules;
use super::site::{Finder, Pair, Place, Shape, Site};
use crate::diagnostic::line_at;
use crate::mutation::SourcePath;

/// A probe at or near a mutant's site.
#[derive(Clone, Debug)]
pub(crate) struct Landmark {
    pub probe: Id,
    pub file: SourcePath,
    pub line: usize,
    pub kind: LandmarkKind,
    pub(super) place: Place,
}

/// When a [`Landmark`] fires.
#[derive(Clone, Debug)]
pub(crate) enum LandmarkKind {
    /// On entering a statement that holds the site.
    Encloses,
    Reaches,
    /// When the mutant's code would do anything else than the original, or may.
    Differs(Contrast),
}

/// The landmarks of one `change` of mutant `id`. Those around a site come from the innermost on.
pub(super) fn find(rules: &dyn Rules, scope: Scope, id: Id, change: &Change) -> Vec<Landmark> {
    let text = change.text(scope);
    let new = mutant::parse(rules, &text, 0..text.len());
    let pair = mutant::tree(rules, scope).zip(new.as_ref()).map(|(old, new)| Pair { old, new });
    let Some(mut finder) = pair.and_then(|pair| Finder::new(rules, scope, pair)) else { return Vec::new() };
    let found = finder.differences();
    let mut all = Vec::new();
    let mut add = |place: Place, kind| {
        let probe = Id::new(&id.to_string(), &format!("{} {} {}", change.source, change.function, all.len()));
        let line = line_at(scope.source.text, place.old.start);
        all.push(Landmark { probe, file: scope.source.path.clone(), line, kind, place });
    };
    for (site, enclosing) in found.sites.iter().flat_map(Site::finest) {
        add(site.place.clone(), LandmarkKind::Reaches);
        if let Some(contrast) = comparison::contrast(site, rules, scope, &text) {
            add(site.place.clone(), LandmarkKind::Differs(contrast));
        }
        for start in enclosing {
            add(Place { shape: Shape::Statement, old: start..start, new: 0..0 }, LandmarkKind::Encloses);
        }
    }
    all
}
