//! Works out which functions a mutant changes, and what each of them becomes.

use super::function::{File, Function, minds_its_caller};
use super::site::{Site, sites};
use crate::diagnostic::line_at;
use crate::language::go::syntax::tree::Tree;
use crate::language::go::syntax::{buildable, parse};
use crate::mutation::{FileChange, Splice, spliced};

/// One function as a mutant has it.
pub(super) struct ChangedFunction<'a> {
    pub file: &'a FileChange,
    /// Which of the file's functions it is.
    pub index: usize,
    /// The sites in the original on the way to the change, the outermost first; at least one.
    pub sites: Vec<Site>,
    /// `None` if a copy would behave otherwise than the function does in the mutant built alone.
    pub copy: Option<FunctionCopy>,
}

/// What the mutant's copy of a function is made from. Thousands of mutants may each copy a long one, so it is not kept.
pub(super) struct FunctionCopy {
    /// The mutant's changes to the file.
    splices: Vec<Splice>,
    /// The changes to the mutated declaration that keep it building, and the place for its probe.
    uses: Vec<Splice>,
    site: Site,
    /// The line on which it starts.
    pub line: usize,
}

impl<'a> ChangedFunction<'a> {
    fn new(file: &'a FileChange, index: usize, function: &Function, splices: &[Splice]) -> Option<Self> {
        let mutated = spliced(&file.original, function.declaration.clone(), splices);
        let tree = Tree::of_file(&mutated).ok()?;
        // A diff may end the function early, and start another.
        let declaration = tree.root().named_child(0).filter(|it| tree.range(*it).end == mutated.len())?;
        let parsed = declaration.child_by_field_name("body")?;
        let body = parse::body(&tree, parsed)?;
        // The mutant's version of a condition may not be one, so its own probe is a statement.
        let site =
            sites(&body, &function.body, &file.original).into_iter().rfind(|it| !matches!(it, Site::Condition(..)))?;
        let line = line_at(&file.original, function.declaration.start);
        let copy = (function.call.is_some() && !minds_its_caller(&tree, parsed)).then(|| FunctionCopy {
            splices: splices.to_vec(),
            uses: buildable::uses(&tree, declaration),
            site,
            line,
        });
        Some(Self { file, index, sites: sites(&function.body, &body, &mutated), copy })
    }
}

impl FunctionCopy {
    /// The declaration, with this `name` and the `call` of its probe. `original` is the file that has `function`.
    pub fn text(&self, original: &str, function: &Function, name: &str, call: &str) -> String {
        let (mutated, start) =
            (spliced(original, function.declaration.clone(), &self.splices), function.declaration.start);
        let rename = Splice { range: function.name.start - start..function.name.end - start, text: name.to_owned() };
        let mut splices = [self.uses.clone(), self.site.probe(call), vec![rename]].concat();
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        spliced(&mutated, 0..mutated.len(), &splices)
    }
}

/// The functions that `change` makes to `file`, and whether they hold every one of its splices.
pub(super) fn changed_functions<'a>(change: &'a FileChange, file: &File) -> (Vec<ChangedFunction<'a>>, bool) {
    let holder = |splice: &Splice| {
        let at = file.functions.partition_point(|function| function.body.range.end <= splice.range.end);
        file.functions.get(at).filter(|function| function.body.range.start < splice.range.start).map(|_| at)
    };
    let splices = change.narrowed();
    let (mut changed, mut is_complete) = (Vec::new(), !splices.is_empty());
    for splices in splices.chunk_by(|one, other| holder(one) == holder(other)) {
        let function =
            holder(&splices[0]).and_then(|at| ChangedFunction::new(change, at, &file.functions[at], splices));
        is_complete &= function.is_some();
        changed.extend(function);
    }
    (changed, is_complete)
}
