//! Follows code that has moved to another item or file.

use crate::config::{Edit, Mutant};
use crate::patch::Sources;
use crate::patch::edit;
use crate::patch::program::Program;
use crate::patch::rule::Rule;
use crate::syntax::with_deep_stack;

/// The edits of a stale `mutant`, aimed at where their code is now, if that makes all of them apply.
pub(crate) fn retarget(sources: &Sources, mutant: &Mutant) -> Option<Vec<Edit>> {
    let program = sources.program().ok()?;
    with_deep_stack(|| {
        let edits: Vec<_> = mutant.change.edits().iter().map(|edit| follow(program, edit)).collect::<Option<_>>()?;
        (!edits.is_empty() && edit::apply(program, &edits).is_ok()).then_some(edits)
    })
}

/// `edit` itself if it matches where it is aimed, or else aimed at the one place where it does.
pub(super) fn follow(program: &Program, edit: &Edit) -> Option<Edit> {
    let rule = Rule::read(edit, program).ok()?;
    if !rule.sites(program).ok()?.is_empty() {
        return Some(edit.clone());
    }
    let unaimed = |item| Edit { item, file: None, ..edit.clone() };
    // An item that kept its name is the same item, even if other code matches too.
    let by_name = rule.item.as_ref().map(|path| unaimed(Some(path.name().to_owned())));
    let anywhere = edit.find.is_some().then(|| unaimed(None));
    [by_name, anywhere].into_iter().flatten().find_map(|wider| {
        let sites = Rule::read(&wider, program).ok()?.sites(program).ok()?;
        let scope = sites.first()?.scope;
        // With `nth`, all the matches that it counted must have moved together.
        let is_certain = sites.len() == edit.of.unwrap_or(1) && sites.iter().all(|site| site.scope.is(scope));
        let item = edit.item.as_ref().and(program.address(scope).item);
        is_certain.then(|| Edit { item, file: edit.file.as_ref().map(|_| scope.file.path.to_string()), ..edit.clone() })
    })
}
