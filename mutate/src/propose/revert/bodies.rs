//! Undoes what a fix did within bodies, as edits of today's code.

use std::sync::Arc;

use crate::config::Edit;
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::patch::edit;
use crate::patch::parsed::{ParsedFile, Scope};
use crate::patch::program::Program;
use crate::propose::difference::differences;
use crate::propose::draft::Draft;
use crate::propose::history::{Loss, Place, Rewrite, Strictness, Timeline, carry, mutated_files};
use crate::propose::infer::{changed_bodies, edits_for};

/// One thing that the fix did in one body, and how to undo it.
pub(super) struct Part {
    rewrites: Vec<Rewrite>,
    /// The ways to word that for the code as it was then; never empty.
    drafts: Vec<Draft>,
}

/// What turns the body `fixed` of `file` into `broken`, but for what cannot build without the old declarations.
pub(super) fn parts(file: &Arc<ParsedFile>, fixed: Scope, broken: Scope) -> Vec<Part> {
    let whole = || Draft::whole_body(broken);
    let parts = differences(fixed, broken).and_then(|differences| {
        let own = differences.iter().filter(|difference| !difference.needs_declaration);
        own.map(|difference| {
            let drafts = difference.drafts(fixed, &[]).into_iter().chain([whole()]).collect();
            Some(Part { rewrites: difference.rewrites(file, fixed)?, drafts })
        })
        .collect()
    });
    parts.unwrap_or_else(|| {
        let rewrite = Place::of(file, fixed, fixed.tree()).map(|place| Rewrite {
            place,
            insert_at: None,
            code: broken.body().to_owned(),
        });
        vec![Part { rewrites: Vec::from_iter(rewrite), drafts: vec![whole()] }]
    })
}

/// The edits that undo `parts` in today's `program`. What the user should know is added to `notes`.
pub(super) fn edits(
    timeline: &Timeline,
    program: &Program,
    parts: &[Part],
    notes: &mut Vec<String>,
) -> Result<Vec<Edit>> {
    let mut carried = carry_parts(timeline, parts)?;
    if carried.iter().any(std::result::Result::is_err) {
        // Code that went for a time, or did not parse, may be back.
        for (part, again) in carried.iter_mut().zip(carry_parts(&timeline.squashed(), parts)?) {
            if part.is_err() && again.is_ok() {
                *part = again;
            }
        }
    }
    let (mut kept, mut lost) = (Vec::new(), Vec::new());
    for (part, carried) in parts.iter().zip(carried) {
        match carried {
            Ok(rewrites) => kept.extend(rewrites),
            Err(loss) => lost.push((part, loss)),
        }
    }
    kept.retain(|rewrite| program.file(&rewrite.place.file.path).is_some());
    let inferred = mutated_files(&kept).and_then(|files| edits_for(program, &files)).ok_or_else(|| {
        Diagnostic::new("the code that the fix replaced does not fit into today's")
            .help("plant the bug in your editor, and add it with `--from-diff`")
    })?;
    let reworded: Vec<_> = inferred.iter().map(|edit| in_words_of_the_fix(program, parts, edit)).collect();
    let mut edits = if edit::apply(program, &reworded).is_ok() { reworded } else { inferred };
    let has_some = !edits.is_empty();
    for (part, loss) in lost {
        let (item, commit) = (loss.place.scope().short_name(), &loss.commit);
        // What a later commit took out again needs no undoing.
        if loss.is_removed && has_some {
            notes.push(format!("a part of the fix in `{item}` is left out, since {commit} removed its code"));
        } else {
            notes.push(format!("{commit} changed the fixed code in `{item}`"));
            edits.push(stale_edit(program, part, &loss)?);
        }
    }
    Ok(edits)
}

/// The rewrites of each of `parts` for today's code.
fn carry_parts(timeline: &Timeline, parts: &[Part]) -> Result<Vec<std::result::Result<Vec<Rewrite>, Loss>>> {
    let rewrites = parts.iter().flat_map(|part| part.rewrites.clone()).collect();
    let mut carried = carry(timeline, timeline.len() - 1, rewrites, Strictness::SameCode)?.into_iter();
    let own = |part: &Part| carried.by_ref().take(part.rewrites.len()).collect::<Vec<_>>().into_iter().collect();
    Ok(parts.iter().map(own).collect())
}

/// `edit` as the fix had it, if that still makes the same code. Later layout and parentheses only add noise.
fn in_words_of_the_fix(program: &Program, parts: &[Part], edit: &Edit) -> Edit {
    let mutated = |edit: &Edit| {
        let change = edit::apply(program, std::slice::from_ref(edit)).ok()?.files.pop()?;
        program.file(&change.path)?.with_text(&change.mutated())
    };
    let Some(meant) = mutated(edit) else { return edit.clone() };
    let drafts = parts.iter().flat_map(|part| &part.drafts).filter(|draft| draft.find.is_some());
    let is_same = |other: &Edit| mutated(other).is_some_and(|made| changed_bodies(&made, &meant).next().is_none());
    drafts.map(|draft| draft.at(edit.clone())).find(is_same).unwrap_or_else(|| edit.clone())
}

/// An edit that shows the user what was sought, and that matches nothing.
fn stale_edit(program: &Program, part: &Part, loss: &Loss) -> Result<Edit> {
    let (scope, commit) = (loss.place.scope(), &loss.commit);
    let edit = part.drafts[0].at(program.address(scope));
    if edit.find.is_some() && edit::apply(program, std::slice::from_ref(&edit)).is_err() {
        return Ok(edit);
    }
    // It would match, but not the code that was fixed.
    Err(Diagnostic::new(format!("what the fix did in `{}` has changed since, in {commit}", scope.short_name()))
        .help(format!("before the fix it was:\n{}", edit.replace))
        .into())
}
