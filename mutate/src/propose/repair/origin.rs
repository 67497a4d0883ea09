//! Finds the newest state of the code in which an edit applied.

use std::collections::BTreeMap;
use std::slice;

use crate::config::Edit;
use crate::error::Result;
use crate::mutation::SourcePath;
use crate::patch::edit;
use crate::patch::program::Program;
use crate::patch::rule::Rule;
use crate::propose::history::Timeline;

/// The sources as they were before one step.
pub(super) struct Origin {
    pub step: usize,
    /// Only the files in which the edit could match.
    pub program: Program,
}

/// The newest state before the step `newest` in which `edit` applies.
pub(super) fn origin(timeline: &Timeline, today: &Program, edit: &Edit, newest: usize) -> Result<Option<Origin>> {
    let Ok(rule) = Rule::read(edit, today) else { return Ok(None) };
    let mut names =
        if edit.find.is_some() { rule.words() } else { Vec::from_iter(rule.item.as_ref().map(|path| path.name())) };
    // A literal may be spelled in several ways.
    names.retain(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '_'));
    let could_match = |text: &str| names.iter().all(|name| text.contains(name));
    let candidates = today.files().iter().filter(|file| could_match(&file.text));
    let mut files: BTreeMap<_, _> = candidates.map(|file| (file.path.clone(), file.clone())).collect();
    let mut is_untried = true;
    for step in 0..timeline.len() {
        let revisions = &timeline.step(step)?.revisions;
        for after in revisions.iter().flat_map(|revision| &revision.after) {
            is_untried |= files.remove(&SourcePath::Project(after.path.clone())).is_some();
        }
        for before in revisions.iter().flat_map(|revision| &revision.before) {
            let is_candidate = timeline.may_have_been_source(&before.path)
                && timeline.text(before).is_some_and(|text| could_match(&text));
            if let Some(file) = is_candidate.then(|| timeline.parse(before)).flatten() {
                files.insert(file.path.clone(), file);
                is_untried = true;
            }
        }
        if step >= newest && std::mem::take(&mut is_untried) {
            let program = Program::new(files.values().cloned().collect());
            if edit::apply(&program, slice::from_ref(edit)).is_ok() {
                return Ok(Some(Origin { step, program }));
            }
        }
    }
    Ok(None)
}
