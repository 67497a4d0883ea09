//! Carries a mutant's change to the bodies of one file up to today.

use std::sync::Arc;

use crate::error::Result;
use crate::patch::parsed::ParsedFile;
use crate::propose::difference::differences;
use crate::propose::history::{MutatedFile, Rewrite, Strictness, Timeline, carry, mutated_files};
use crate::propose::infer::{changed_bodies, differ_in_declarations};

/// Today's files with the change from `file`, as it was before the step `from`, to `mutated`. None unless all the
/// words that the change removes are still there.
pub(super) fn carry_differences(
    timeline: &Timeline,
    from: usize,
    file: &Arc<ParsedFile>,
    mutated: &str,
) -> Result<Option<Vec<MutatedFile>>> {
    let Some(rewrites) = rewrites(file, mutated) else { return Ok(None) };
    let carried = carry(timeline, from, rewrites, Strictness::SameWords)?;
    let rewrites: Option<Vec<_>> = carried.into_iter().map(std::result::Result::ok).collect();
    Ok(rewrites.and_then(|rewrites| mutated_files(&rewrites)))
}

fn rewrites(file: &Arc<ParsedFile>, mutated: &str) -> Option<Vec<Rewrite>> {
    let mutated = file.with_text(mutated).filter(|mutated| !differ_in_declarations(file, mutated))?;
    let mut rewrites = Vec::new();
    for (old, new) in changed_bodies(file, &mutated) {
        for difference in differences(old, new)? {
            rewrites.extend(difference.rewrites(file, old)?);
        }
    }
    (!rewrites.is_empty()).then_some(rewrites)
}
