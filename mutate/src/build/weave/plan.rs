//! Works out which function bodies a mutation changes.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Id;
use super::functions::{Function, functions};
use super::probe::{Probe, Reading};
use crate::mutation::{FileChange, Mutation, SourcePath, Splice};
use crate::syntax::with_deep_stack;

/// How one mutant gets into a build.
#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub(crate) id: Id,
    pub(super) files: Vec<FilePlan<'a>>,
}

#[derive(Debug)]
pub(super) struct FilePlan<'a> {
    /// The file's entry in the snapshot.
    pub(super) path: PathBuf,
    pub(super) change: &'a FileChange,
    /// The changed functions, in order.
    pub(super) grafts: Vec<Graft>,
    /// Whether every change to the file is in one of them.
    is_all_grafts: bool,
}

/// One function as a mutant has it.
#[derive(Debug)]
pub(super) struct Graft {
    pub(super) function: Function,
    /// Where the body is in the mutated file.
    pub(super) mutated_range: Range<usize>,
    pub(super) probe: Option<Probe>,
    splices: Vec<Splice>,
    can_be_copied: bool,
}

impl<'a> Plan<'a> {
    pub(super) fn grafts(&self) -> impl Iterator<Item = (&FilePlan<'a>, &Graft)> {
        self.files.iter().flat_map(|file| file.grafts.iter().map(move |graft| (file, graft)))
    }

    /// Whether it can share a build with other mutants.
    pub(crate) fn can_be_woven(&self) -> bool {
        self.is_only_grafts(|graft| graft.can_be_copied)
    }

    /// Whether weaving it takes the `const` off a function.
    pub(crate) fn drops_const(&self) -> bool {
        self.grafts().any(|(_, graft)| graft.function.constness.is_some())
    }

    /// Whether silent probes prove that none of the mutated code ran.
    pub(crate) fn is_fully_probed(&self) -> bool {
        self.is_only_grafts(|graft| graft.probe.is_some())
    }

    fn is_only_grafts(&self, suits: impl Fn(&Graft) -> bool) -> bool {
        self.files.iter().all(|file| file.is_all_grafts && file.grafts.iter().all(&suits))
    }

    /// The line of the unmutated file at `path` from which `line` of the mutated one came.
    pub(crate) fn original_line(&self, path: &Path, mut line: usize) -> usize {
        let Some(FilePlan { change, .. }) = self.files.iter().find(|file| file.path == path) else { return line };
        let breaks = |text: &str| text.matches('\n').count();
        for Splice { range, text } in &change.splices {
            let first = 1 + breaks(&change.original[..range.start]);
            if line < first + breaks(text) {
                return line.min(first);
            }
            line = line - breaks(text) + breaks(&change.original[range.clone()]);
        }
        line
    }
}

impl Graft {
    /// `None` if the mutated body is not one block.
    fn new(function: &Function, splices: Vec<Splice>, original: &str, mutated_start: usize) -> Option<Self> {
        let old = &original[function.body.clone()];
        let new = spliced(original, function, &splices);
        let (before, after) = difference(old, &new);
        let keeps_attributes = before.start >= function.entry - function.body.start;
        let (before, after) = (Reading::of(old, before)?, Reading::of(&new, after)?);
        let probe = after.probe(&before);
        let are_copyable = probe.is_some() && before.can_be_copied() && after.can_be_copied();
        Some(Self {
            function: function.clone(),
            mutated_range: mutated_start..mutated_start + new.len(),
            // Built alone, a `const fn` can have none, and both ways must give the same cause.
            probe: probe.filter(|_| function.constness.is_none()),
            splices,
            can_be_copied: function.takes_copies && keeps_attributes && are_copyable,
        })
    }

    /// Made anew each time, since thousands of mutants may each have a copy of a long body.
    pub(super) fn mutated_body(&self, change: &FileChange) -> String {
        spliced(&change.original, &self.function, &self.splices)
    }

    pub(super) fn with_probe(&self, mutated_body: &str, module: &str, id: Id) -> String {
        let call = format!("{}::reach(\"{id}\")", self.function.path_to(module));
        self.probe.as_ref().map_or_else(|| mutated_body.to_owned(), |probe| probe.insert(mutated_body, &call))
    }
}

fn spliced(original: &str, function: &Function, splices: &[Splice]) -> String {
    let shift = |at: usize| at - function.body.start;
    let mut body = original[function.body.clone()].to_owned();
    for Splice { range, text } in splices.iter().rev() {
        body.replace_range(shift(range.start)..shift(range.end), text);
    }
    body
}

/// Plans each mutation. `locate` gives a file's entry in the snapshot.
pub(crate) fn plan_all<'a>(
    mutations: &[(Id, &'a Mutation)],
    locate: impl Fn(&SourcePath) -> PathBuf + Sync,
) -> Vec<Plan<'a>> {
    let changes = mutations.iter().flat_map(|(_, mutation)| &mutation.files);
    let is_rust = |change: &&FileChange| change.path.relative().extension().is_some_and(|extension| extension == "rs");
    let originals: HashMap<_, _> = changes.filter(is_rust).map(|change| (&change.path, &change.original)).collect();
    let functions: HashMap<_, _> =
        with_deep_stack(|| originals.par_iter().map(|(&path, text)| (path, functions(text))).collect());
    let plan_file = |change: &'a FileChange| {
        let (grafts, is_all_grafts) = graft(change, functions.get(&change.path).map_or(&[], Vec::as_slice));
        // The parser keeps all text that a thread has given it.
        proc_macro2::extra::invalidate_current_thread_spans();
        FilePlan { path: locate(&change.path), change, grafts, is_all_grafts }
    };
    let plan =
        |&(id, mutation): &(Id, &'a Mutation)| Plan { id, files: mutation.files.iter().map(plan_file).collect() };
    with_deep_stack(|| mutations.par_iter().map(plan).collect())
}

/// The grafts for one file, and whether they hold all of its changes.
fn graft(change: &FileChange, functions: &[Function]) -> (Vec<Graft>, bool) {
    let holder = |splice: &Splice| {
        let at = functions.partition_point(|function| function.body.end <= splice.range.end);
        functions.get(at).filter(|function| function.body.start < splice.range.start).map(|_| at)
    };
    let splices: Vec<_> = change.splices.iter().filter_map(|splice| narrowed(&change.original, splice)).collect();
    let (mut grafts, mut is_all_grafts) = (Vec::new(), !splices.is_empty());
    let (mut added, mut removed) = (0, 0);
    for splices in splices.chunk_by(|one, other| holder(one) == holder(other)) {
        let graft = holder(&splices[0]).map(|at| &functions[at]).and_then(|function| {
            Graft::new(function, splices.to_vec(), &change.original, function.body.start + added - removed)
        });
        is_all_grafts &= graft.is_some();
        grafts.extend(graft);
        added += splices.iter().map(|splice| splice.text.len()).sum::<usize>();
        removed += splices.iter().map(|splice| splice.range.len()).sum::<usize>();
    }
    (grafts, is_all_grafts)
}

/// `splice` without the text that it leaves as it was: a diff replaces whole lines, signature and braces included.
fn narrowed(original: &str, Splice { range, text }: &Splice) -> Option<Splice> {
    let (old, new) = difference(&original[range.clone()], text);
    (!old.is_empty() || !new.is_empty())
        .then(|| Splice { range: range.start + old.start..range.start + old.end, text: text[new].to_owned() })
}

/// What is left of each text without the start and the end that they share.
pub(super) fn difference(old: &str, new: &str) -> (Range<usize>, Range<usize>) {
    fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
        one.zip(other).take_while(|(one, other)| one == other).map(|(one, _)| one.len_utf8()).sum()
    }
    let start = shared(old.chars(), new.chars());
    let tail = shared(old[start..].chars().rev(), new[start..].chars().rev());
    (start..old.len() - tail, start..new.len() - tail)
}
