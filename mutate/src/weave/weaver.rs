//! What the engine asks of weaving.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::blame::{self, Complaint};
use super::function::{Function, Scope, Source};
use super::id::Id;
use super::landmark::{self, Landmark};
use super::layout::{Layout, Mode};
use super::mutant::{Change, Mutant};
use super::reason::Reason;
use super::render;
use super::rules::Rules;
use super::woven::Weave;
use crate::hash::Hash;
use crate::mutation::{Mutation, SourcePath};
use crate::syntax::with_deep_stack;

/// Weaves some of the mutants that it was made for, by the rules of one language.
pub(crate) struct Weaver<'a> {
    pub(super) rules: Box<dyn Rules>,
    /// Sorted by path.
    pub(super) sources: Vec<Source<'a>>,
    pub(super) mutants: BTreeMap<Id, Mutant>,
}

impl<'a> Weaver<'a> {
    /// `locate` gives the path of a source's copy. That lies under `tree` as the user's file does under the root.
    pub fn new(
        rules: Box<dyn Rules>,
        mutations: &BTreeMap<Id, &'a Mutation>,
        tree: &Path,
        locate: &(dyn Fn(&SourcePath) -> PathBuf + Sync),
    ) -> Self {
        let files = mutations.values().flat_map(|mutation| &mutation.files);
        let texts: BTreeMap<_, _> = files.map(|file| (&file.path, &*file.original)).collect();
        let read = |(&path, &text): (&&'a SourcePath, &&'a str)| {
            let copy = locate(path);
            let location = Path::new("/").join(copy.strip_prefix(tree).unwrap_or(&copy));
            let support = format!("_mutate_{:010x}", Hash::of(path.to_string()).short() >> 24);
            let outline = rules.outline(&location, text);
            outline.map(|outline| Source { path, text, location, copy, support, outline })
        };
        let (mut sources, mut numbers) = (Vec::new(), BTreeMap::new());
        for (path, source) in texts.keys().zip(with_deep_stack(|| texts.par_iter().map(read).collect::<Vec<_>>())) {
            numbers.insert(path, source.as_ref().map(|_| sources.len()).map_err(|reason| *reason));
            sources.extend(source);
        }
        let analyse = |(&id, mutation): (&Id, &&Mutation)| {
            let files: Vec<_> = mutation.files.iter().map(|file| (file, numbers[&&file.path])).collect();
            (id, Mutant::new(&*rules, &sources, id, &files))
        };
        let mutants = with_deep_stack(|| mutations.par_iter().map(analyse).collect());
        Self { rules, sources, mutants }
    }

    /// The functions that cannot stay `const` with the mutant in the build, each with the number of its source.
    pub(super) fn losing_constness(&self, id: Id) -> Vec<(usize, &Function)> {
        let changed = self.mutants[&id].changes.iter().map(|change| change.scope(&self.sources));
        let constant = changed.filter(|scope| scope.function.constness.is_some());
        let all =
            constant.flat_map(|scope| [scope].into_iter().chain(self.rules.constant_callers(scope, &self.sources)));
        let number = |scope: Scope| self.sources.partition_point(|source| source.path < scope.source.path);
        all.map(|scope| (number(scope), scope.function)).collect()
    }

    /// Whether each function that the mutant changes can have a copy of its whole body.
    pub(super) fn can_widen(&self, id: Id) -> bool {
        let can_widen = |change: &Change| {
            let scope = change.scope(&self.sources);
            change.body.is_some() && with_deep_stack(|| self.rules.refuses_copy(scope, &change.text(scope)).is_none())
        };
        self.mutants[&id].changes.iter().all(can_widen)
    }

    /// The most that a mutant can be in the shared build without behaving otherwise than it would alone.
    pub fn best_mode(&self, id: Id) -> Mode {
        self.mutants[&id].best_mode()
    }

    /// Why that is less than [`Mode::Woven`].
    pub fn refusal(&self, id: Id) -> Option<Reason> {
        self.mutants[&id].refusals.first().copied()
    }

    /// Whether silent probes prove that the mutant would change nothing.
    pub fn is_fully_probed(&self, id: Id) -> bool {
        let mutant = &self.mutants[&id];
        // A field shows in each value of its struct, wherever that was made.
        mutant.fields.is_empty() && !mutant.refusals.iter().any(|reason| reason.acts_from_afar())
    }

    /// Whether its probe for a difference can tell more than that its site was reached.
    pub fn is_comparable(&self, id: Id) -> bool {
        self.mutants[&id].is_comparable()
    }

    /// Whether weaving the mutant changes a declaration, which code that is compiled later may notice.
    pub fn changes_declarations(&self, id: Id) -> bool {
        !self.mutants[&id].fields.is_empty() || !self.losing_constness(id).is_empty()
    }

    /// The probes that explain why a mutant survives.
    pub fn landmarks(&self, id: Id) -> Vec<Landmark> {
        self.mutants[&id].changes.iter().flat_map(|change| self.landmarks_of(id, change)).cloned().collect()
    }

    pub(super) fn landmarks_of<'c>(&self, id: Id, change: &'c Change) -> &'c [Landmark] {
        let find = || landmark::find(&*self.rules, change.scope(&self.sources), id, change);
        change.landmarks.get_or_init(|| with_deep_stack(find))
    }

    /// The files of a shared build.
    pub fn weave(&self, layout: &Layout) -> Weave {
        with_deep_stack(|| render::weave(self, layout))
    }

    /// Changes `layout`, whose `weave` gave `errors`, so that the next build may be rid of them. It stays as it is if
    /// they name no mutant.
    pub fn retreat(&self, layout: &mut Layout, weave: &Weave, errors: &[Complaint]) {
        blame::retreat(self, layout, weave, errors);
    }
}
