//! Finds the functions that no mutant touches.

use std::collections::HashMap;
use std::ops::Range;

use crate::config::Config;
use crate::format::{counted, number};
use crate::matrix::Unmutated;
use crate::mutation::SourcePath;
use crate::patch::Sources;

/// The functions of `sources` whose body no mutant of `config` changes. Only files with a syntax have any.
pub(crate) fn unmutated(config: &Config, sources: &Sources) -> Unmutated {
    let mutations = sources.apply_all(&config.mutants.iter().collect::<Vec<_>>());
    let mut changed = HashMap::<_, Vec<&Range<usize>>>::new();
    for file in mutations.iter().flatten().flat_map(|mutation| &mutation.files) {
        changed.entry(&file.path).or_default().extend(file.splices.iter().map(|splice| &splice.range));
    }
    let files = sources.program().files();
    let mut unmutated = Unmutated::default();
    for file in files.iter().filter(|file| matches!(file.path, SourcePath::Project(_))) {
        let changed = changed.remove(&file.path).unwrap_or_default();
        let is_mutated =
            |body: &Range<usize>| changed.iter().any(|range| range.start < body.end && body.start < range.end);
        let functions: Vec<_> = file.bodies().filter(|scope| scope.item.is_function()).collect();
        let without = functions.iter().filter(|scope| !is_mutated(&scope.item.body));
        let names: Vec<_> = without.map(|scope| scope.local_name()).collect();
        unmutated.functions += functions.len();
        unmutated.files.extend((!names.is_empty()).then(|| (file.path.to_string(), names)));
    }
    unmutated
}

/// How many functions have no mutant, as a sentence; none if no function is known.
pub(super) fn headline(unmutated: &Unmutated) -> Option<String> {
    let all = counted(unmutated.functions as u64, "function");
    match unmutated.count() {
        _ if unmutated.functions == 0 => None,
        0 => Some("Every function in the sources has a mutant.".to_owned()),
        1 => Some(format!("1 of {all} in the sources has no mutant.")),
        count => Some(format!("{} of {all} in the sources have no mutant.", number(count as u64))),
    }
}
