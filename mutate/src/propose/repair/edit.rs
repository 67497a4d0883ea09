//! Follows an edit from the code that it last applied to.

use std::slice;

use super::address::addressed;
use super::carry::carry_differences;
use super::origin::{Origin, origin};
use crate::config::Edit;
use crate::error::Result;
use crate::patch::edit::{apply, chosen_sites};
use crate::patch::parsed::Scope;
use crate::patch::program::Program;
use crate::patch::rule::{Rule, Site};
use crate::propose::history::{Place, Timeline, renamed};
use crate::propose::infer::edits_for;
use crate::syntax::{Dialect, Form, Grammar, Node};

/// `edit` for today's code, if it is out of date and its code can be followed. `existed` tells whether it was declared
/// before a step.
pub(super) fn follow(
    timeline: &Timeline,
    today: &Program,
    edit: &Edit,
    existed: impl Fn(usize) -> bool,
) -> Result<Option<Edit>> {
    if apply(today, slice::from_ref(edit)).is_ok() {
        return follow_replacement(timeline, today, edit, existed);
    }
    let Some(origin) = origin(timeline, today, edit, 0)? else { return Ok(None) };
    match keep_wording(timeline, today, edit, &origin)? {
        Some(new) => Ok(Some(new)),
        None => reword(timeline, today, edit, &origin),
    }
}

/// An edit that still matches may put in a name that has changed since, which only a build would show.
fn follow_replacement(
    timeline: &Timeline,
    today: &Program,
    edit: &Edit,
    existed: impl Fn(usize) -> bool,
) -> Result<Option<Edit>> {
    let names = unknown_names(today, edit).unwrap_or_default();
    // What was renamed before the edit was written has nothing to do with it.
    for at in (0..timeline.len()).take_while(|&at| !names.is_empty() && existed(at)) {
        let step = timeline.step(at)?;
        if names.iter().any(|name| timeline.renames(step, name))
            && let Some(origin) = origin(timeline, today, edit, at)?
            && let Some(new) = keep_wording(timeline, today, edit, &origin)?
            && new.find == edit.find
            && new.replace != edit.replace
        {
            return Ok(Some(Edit { replace: new.replace, ..edit.clone() }));
        }
    }
    Ok(None)
}

/// The names in `replace` that today's code does not have: anywhere or, for a variable, in the edited function.
fn unknown_names(today: &Program, edit: &Edit) -> Option<Vec<String>> {
    let rule = Rule::read(edit, today).ok()?;
    let scope = rule.sites(today).ok()?.first()?.scope;
    let has = |scope: Scope, name: &str| scope.tree().words().contains(&name);
    let (mut names, mut variables) = (Vec::new(), Vec::new());
    let replacement = rule.syntax.parse(&edit.replace, 0..edit.replace.len(), Dialect::Pattern, Grammar::Statements);
    for node in replacement.iter().flatten() {
        node.walk(&mut |node, above| {
            let is_callee = above.last().is_some_and(|call| call.is(Form::Call));
            let name =
                node.children.first().and_then(Node::word).filter(|_| node.is(Form::Path) && node.children.len() == 1);
            variables.extend(name.filter(|name| !is_callee && name.starts_with(char::is_lowercase)));
            names.extend(node.word().filter(|word| word.starts_with(char::is_alphabetic)));
        });
    }
    let is_known = |name: &str| match variables.contains(&name) {
        true => scope.file.scopes().any(|other| other.item.path == scope.item.path && has(other, name)),
        false => !today.declarations().with_all(&[name]).is_empty(),
    };
    Some(names.iter().filter(|name| !is_known(name)).map(|name| name.to_string()).collect())
}

/// `edit` with today's names and address, if it then matches the very code that it matched at `origin`.
fn keep_wording(timeline: &Timeline, today: &Program, edit: &Edit, origin: &Origin) -> Result<Option<Edit>> {
    let Some(mut matches) = places(&origin.program, edit) else { return Ok(None) };
    let mut new = edit.clone();
    for at in (0..=origin.step).rev() {
        let (step, places) = (timeline.step(at)?, matches.concat());
        if !places.iter().any(|place| timeline.concerns(step, place, &new.replace)) {
            continue;
        }
        let comparison = timeline.compare(step, places[0].scope().item.is_declaration());
        new.find = new.find.map(|find| renamed(comparison, &places, &find));
        new.replace = renamed(comparison, &places, &new.replace);
        let follow = |nodes: &Vec<Place>| {
            let followed: Vec<_> = nodes.iter().filter_map(|place| comparison.follow(place)).collect();
            (!followed.is_empty()).then_some(followed)
        };
        let Some(followed) = matches.iter().map(follow).collect() else { return Ok(None) };
        matches = followed;
    }
    Ok(addressed(today, &new, &matches))
}

/// The nodes of each match that `edit` means.
fn places(program: &Program, edit: &Edit) -> Option<Vec<Vec<Place>>> {
    let nodes = |Site { scope, found }: &Site| {
        found.nodes.iter().map(|node| Place::of(program.file(&scope.file.path)?, *scope, node)).collect()
    };
    chosen_sites(&Rule::read(edit, program).ok()?, program).ok()?.iter().map(nodes).collect()
}

/// A new edit that makes the same change, if later work touched only code that the mutant keeps.
fn reword(timeline: &Timeline, today: &Program, edit: &Edit, origin: &Origin) -> Result<Option<Edit>> {
    let mutation = apply(&origin.program, slice::from_ref(edit)).ok().filter(|_| !edit.all);
    let Some(change) = mutation.as_ref().and_then(|mutation| mutation.files.first()) else { return Ok(None) };
    let Some(file) = origin.program.file(&change.path) else { return Ok(None) };
    let files = carry_differences(timeline, origin.step, file, &change.mutated())?;
    Ok(match files.and_then(|files| edits_for(today, &files)).as_deref() {
        Some([new]) if new.find.is_some() => {
            let file = new.file.clone().or_else(|| {
                let mutation = apply(today, slice::from_ref(new)).ok().filter(|_| edit.file.is_some())?;
                Some(mutation.site().0.to_string())
            });
            Some(Edit { file, ..new.clone() })
        }
        _ => None,
    })
}
