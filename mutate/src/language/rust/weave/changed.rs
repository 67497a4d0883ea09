//! Works out which function bodies a mutant changes, and how far each can be woven.

use super::context::{Context, Uses};
use super::functions::{Attributes, Function, Returns};
use super::probe::{Probe, Reading};
use crate::language::weave::Mode;
use crate::mutation::{FileChange, Splice, difference, spliced};

/// One function as a mutant has it.
#[derive(Debug)]
pub(super) struct ChangedFunction<'a> {
    pub file: &'a FileChange,
    pub function: Function,
    splices: Vec<Splice>,
    /// How many lines the mutant's changes above it add to the file.
    pub lines_added: isize,
    /// The probe for the mutated body.
    pub probe: Probe,
    /// The probe for the original body, and then one in each block further out.
    pub original_probes: Vec<Probe>,
    pub best_mode: Mode,
}

impl<'a> ChangedFunction<'a> {
    /// `None` if no probe can stand before the change.
    fn new(
        file: &'a FileChange,
        function: &Function,
        splices: &[Splice],
        above: isize,
        context: &Context,
    ) -> Option<Self> {
        let old = &file.original[function.body.clone()];
        let new = spliced(&file.original, function.body.clone(), splices);
        let (old_change, new_change) = difference(old, &new);
        if old_change.start < function.entry - function.body.start {
            return None;
        }
        let (before, after) = (Reading::of(old, old_change)?, Reading::of(&new, new_change)?);
        let is_plain = |body: &str| body.parse().is_ok_and(|code| context.is_plain(&Uses::of(code)));
        // Built alone, it would move the lines below it, which only such code would notice.
        let moves_lines = file.lines_added(splices) != 0
            && ["line!", "Location::caller"].iter().any(|call| file.original[function.body.end..].contains(call));
        let can_be_copied = function.attributes != Attributes::Unknown
            && function.returns != Returns::Opaque
            && (function.returns == Returns::Named || !old.contains("return") && !new.contains("return"))
            && !moves_lines
            && is_plain(old)
            && is_plain(&new);
        Some(Self {
            file,
            function: function.clone(),
            splices: splices.to_vec(),
            lines_added: above,
            probe: after.probes(&before).into_iter().next()?,
            original_probes: Some(before.probes(&after)).filter(|probes| !probes.is_empty())?,
            best_mode: if can_be_copied { Mode::Woven } else { Mode::Probed },
        })
    }

    pub fn original_body(&self) -> &'a str {
        &self.file.original[self.function.body.clone()]
    }

    /// Made anew each time, since thousands of mutants may each have a copy of a long body.
    pub fn mutated_body(&self) -> String {
        spliced(&self.file.original, self.function.body.clone(), &self.splices)
    }
}

/// The functions that `file` changes, given all that it has, and whether they hold every one of its changes.
pub(super) fn changed_functions<'a>(
    file: &'a FileChange,
    functions: &[Function],
    context: &Context,
) -> (Vec<ChangedFunction<'a>>, bool) {
    let holder = |splice: &Splice| {
        let at = functions.partition_point(|function| function.body.end <= splice.range.end);
        functions.get(at).filter(|function| function.body.start < splice.range.start).map(|_| at)
    };
    let splices = file.narrowed();
    let (mut changed, mut is_complete, mut above) = (Vec::new(), !splices.is_empty(), 0);
    for splices in splices.chunk_by(|one, other| holder(one) == holder(other)) {
        let function =
            holder(&splices[0]).and_then(|at| ChangedFunction::new(file, &functions[at], splices, above, context));
        is_complete &= function.is_some();
        changed.extend(function);
        above += file.lines_added(splices);
    }
    // The parser keeps all text that a thread has given it.
    proc_macro2::extra::invalidate_current_thread_spans();
    (changed, is_complete)
}
