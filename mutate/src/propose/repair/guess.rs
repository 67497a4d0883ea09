//! Retargets an edit of code that has no history: outside a repository, or in a dependency.

use crate::config::Edit;
use crate::git::changes::History;
use crate::mutation::SourcePath;
use crate::patch::program::Program;
use crate::patch::rule::Rule;

/// `edit` at the one place where it matches, if the item or file that it names is gone.
///
/// Where there is a history it has the last word, since only it can tell moved code from code that was always there.
pub(super) fn guess(history: Option<&History>, program: &Program, edit: &Edit) -> Option<Edit> {
    let rule = Rule::read(edit, program).ok()?;
    if edit.item.is_none() && edit.file.is_none()
        || !rule.bodies(program).is_empty()
        || !rule.sites(program).ok()?.is_empty()
    {
        return None;
    }
    let widened = |item| Edit { item, file: None, ..edit.clone() };
    // An item that kept its name is the same item, even if other code matches too.
    let by_name = rule.item.as_ref().map(|path| widened(Some(path.name().to_owned())));
    let anywhere = edit.find.is_some().then(|| widened(None));
    [by_name, anywhere].into_iter().flatten().find_map(|wider| {
        let sites = Rule::read(&wider, program).ok()?.sites(program).ok()?;
        let scope = sites.first()?.scope;
        // With `nth`, all the matches that it counted must have moved together.
        let is_only = sites.len() == edit.of.unwrap_or(1) && sites.iter().all(|site| site.scope.is(scope));
        let has_history = match (&scope.file.path, history) {
            (SourcePath::Project(_), Some(history)) => {
                history.tracks(program.files().iter().map(|file| file.path.relative()))
            }
            _ => false,
        };
        let item = edit.item.as_ref().and(program.address(scope).item);
        (is_only && !has_history).then(|| Edit {
            item,
            file: edit.file.as_ref().map(|_| scope.file.path.to_string()),
            ..edit.clone()
        })
    })
}
