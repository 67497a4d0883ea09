//! Follows a diff from the text that it last applied to.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::carry::carry_differences;
use crate::error::Result;
use crate::format::{newline_of, plain_lines};
use crate::git::changes::Version;
use crate::language::text::diff::{Diff, FileDiff};
use crate::mutation::{SourcePath, spliced, unified_diff};
use crate::patch::Sources;
use crate::propose::history::Timeline;

/// The mutated text of each of today's files.
type Mutated = Vec<(PathBuf, String)>;

/// The diff `text` for today's files, if it is out of date and all of it can be followed.
pub(super) fn follow(timeline: &Timeline, sources: &Sources, text: &str) -> Result<Option<String>> {
    let diffs = Diff::parse(text).and_then(Diff::into_edits).unwrap_or_default();
    let today = |path: &PathBuf| sources.text(&SourcePath::Project(path.clone())).map(|text| plain_lines(&text));
    let applied = |diff: &FileDiff| {
        let (path, text) = diff.paths().concat().into_iter().find_map(|path| Some((path.clone(), today(&path)?)))?;
        Some(vec![(path, patched(diff, &text)?)])
    };
    if diffs.iter().all(|diff| applied(diff).is_some()) {
        return Ok(None);
    }
    let mut files = BTreeMap::new();
    for diff in &diffs {
        let Some(mutated) = applied(diff).map_or_else(|| follow_file(timeline, diff), |files| Ok(Some(files)))? else {
            return Ok(None);
        };
        for (path, mutated) in mutated {
            let new = today(&path).map(|text| unified_diff(path.display(), &text, &mutated));
            if new.as_ref().is_none_or(String::is_empty) || files.insert(path, new).is_some() {
                return Ok(None);
            }
        }
    }
    let is_prose = |line: &&str| !["diff ", "--- ", "Index: "].iter().any(|start| line.starts_with(start));
    let prose: String = text.split_inclusive('\n').take_while(is_prose).collect();
    Ok(Some(prose + &files.into_values().flatten().collect::<String>().replace('\n', newline_of(text))))
}

fn patched(diff: &FileDiff, text: &str) -> Option<String> {
    let mut splices = diff.splices(text).ok()?;
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    splices.array_windows().all(|[a, b]| a.range.end <= b.range.start).then(|| spliced(text, 0..text.len(), &splices))
}

fn follow_file(timeline: &Timeline, diff: &FileDiff) -> Result<Option<Mutated>> {
    let paths = diff.paths().concat();
    for at in 0..timeline.len() {
        let versions = timeline.step(at)?.revisions.iter().flat_map(|revision| &revision.before);
        let applied = |version: &'_ Version| patched(diff, &timeline.text(version)?);
        for version in versions.filter(|version| paths.contains(&version.path)) {
            if let Some(mutated) = applied(version) {
                return carry_file(timeline, at, version, mutated);
            }
        }
    }
    Ok(None)
}

/// As text if that will do, since it keeps the layout; otherwise as syntax, which also follows renames and moves.
fn carry_file(timeline: &Timeline, from: usize, version: &Version, mutated: String) -> Result<Option<Mutated>> {
    if let Ok(file) = timeline.carry_text(from, &version.path, mutated.clone())? {
        return Ok(Some(vec![file]));
    }
    let Some(file) = timeline.parse(version) else { return Ok(None) };
    let files = carry_differences(timeline, from, &file, &mutated)?;
    Ok(files.map(|files| {
        files
            .into_iter()
            .map(|file| (file.original.path.relative().to_owned(), file.mutated.text.to_string()))
            .collect()
    }))
}
