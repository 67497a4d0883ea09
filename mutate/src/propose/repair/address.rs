//! Points an edit at code that has been followed to today.

use std::slice;

use crate::config::Edit;
use crate::patch::edit::apply;
use crate::patch::program::Program;
use crate::patch::rule::{Rule, Site};
use crate::propose::history::Place;
use crate::propose::infer::counterpart;
use crate::syntax::Node;

/// `edit`, with an `in`, a `file` and an `nth` that pick `matches`. It keeps as many of its own as still do.
pub(super) fn addressed(today: &Program, edit: &Edit, matches: &[Vec<Place>]) -> Option<Edit> {
    // The last version in the history may have other line ends than today's file.
    let in_today = |place: &Place| {
        let file = today.file(&place.file.path)?;
        let scope = counterpart(place.scope(), file)?;
        Some(Place { node: place.node, ..Place::of(file, scope, scope.tree())? })
    };
    let matches: Vec<Vec<_>> =
        matches.iter().map(|nodes| nodes.iter().map(in_today).collect()).collect::<Option<_>>()?;
    let scope = matches[0][0].scope();
    let address = today.address(scope);
    let file = address.file.or(edit.file.as_ref().map(|_| scope.file.path.to_string()));
    let addresses = [
        (edit.item.clone(), edit.file.clone()),
        (edit.item.clone(), edit.file.as_ref().and(file.clone())),
        (address.item.clone(), edit.file.clone()),
        (address.item, file),
    ];
    let edits =
        addresses.into_iter().filter_map(|(item, file)| picking(today, Edit { item, file, ..edit.clone() }, &matches));
    edits.min_by_key(|edit| edit.of.filter(|_| !edit.all))
}

/// `edit` with the `nth` of `matches`, if it has them all.
fn picking(today: &Program, edit: Edit, matches: &[Vec<Place>]) -> Option<Edit> {
    let sites = Rule::read(&edit, today).ok()?.sites(today).ok()?;
    let position = |nodes: &Vec<Place>| sites.iter().position(|site| nodes.iter().all(|place| holds(site, place)));
    let (positions, count) = (matches.iter().map(position).collect::<Option<Vec<_>>>()?, sites.len());
    let (nth, of) = (count > 1).then_some((positions[0] + 1, count)).unzip();
    let edit = if edit.all { edit } else { Edit { nth, of, ..edit } };
    apply(today, slice::from_ref(&edit)).is_ok().then_some(edit)
}

fn holds(site: &Site, place: &Place) -> bool {
    let range = |node: &Node| node.without_semicolon().range.clone();
    site.scope.file.path == place.file.path && site.found.nodes.iter().any(|node| range(node) == range(place.node()))
}
