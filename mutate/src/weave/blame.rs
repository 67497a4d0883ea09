//! Finds whose fault each compile error is, and takes those mutants one step down.
//!
//! A mutant's error need not be its fault: two branches must have one type, and the compiler does not know that only
//! one is ever taken. So a suspect first gets a copy of the whole body. An error within that is its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::edits::Owner;
use super::function::Returns;
use super::id::Id;
use super::layout::{Layout, Mode};
use super::mutant::Change;
use super::reason::Reason;
use super::site::Shape;
use super::weaver::Weaver;
use super::woven::Weave;
use crate::diagnostic::line_at;

/// So many of its errors are kept for a mutant that does not compile.
const ERRORS_KEPT: usize = 5;

/// A compile error.
pub(crate) struct Complaint<'e> {
    pub text: &'e str,
    /// An absolute path.
    pub file: &'e Path,
    pub line: usize,
}

/// What an error's message says of its cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The code at its place is wrong, whatever stands around that.
    Local,
    /// A function that it names has lost its `const`.
    Constness,
    Unknown,
}

/// An error, and where it is.
struct Located<'e> {
    error: &'e Complaint<'e>,
    owner: Option<Owner>,
    /// The numbers of the source and the function, and the line of the original.
    function: Option<[usize; 2]>,
    line: usize,
}

impl Complaint<'_> {
    /// Its first line.
    pub fn heading(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }
}

/// Changes `layout` so that the next build may be rid of `errors`. It stays as it is if they name no mutant.
pub(super) fn retreat(weaver: &Weaver, layout: &mut Layout, weave: &Weave, errors: &[Complaint]) {
    let failing = errors.iter().filter_map(|error| source_of(weaver, weave, error));
    let failing: BTreeSet<_> = failing.map(|source| weaver.sources[source].path.clone()).collect();
    // A copy has the line numbers of the code that it stands for, so its errors cannot be told from the original's.
    if weaver.rules.line_directive(1).is_some() && !failing.is_subset(&layout.unnumbered) {
        return layout.unnumbered.extend(failing);
    }
    layout.unnumbered.clear();
    let located: Vec<_> = errors.iter().map(|error| locate(weaver, weave, error)).collect();
    let mut blame = Blame { weaver, layout, all: &located, steps: BTreeMap::new() };
    located.iter().for_each(|located| blame.assign(located));
    for (id, steps) in blame.steps {
        take(weaver, layout, id, &steps);
    }
}

fn source_of(weaver: &Weaver, weave: &Weave, error: &Complaint) -> Option<usize> {
    let file = error.file.canonicalize().ok()?;
    weaver.sources.iter().position(|source| source.copy == file && weave.files.contains_key(source.path))
}

fn locate<'e>(weaver: &Weaver, weave: &Weave, error: &'e Complaint<'e>) -> Located<'e> {
    let Some(number) = source_of(weaver, weave, error) else {
        return Located { error, owner: None, function: None, line: error.line };
    };
    let source = &weaver.sources[number];
    let file = &weave.files[source.path];
    let text = file.text.trim_start_matches('\u{feff}');
    let line_start: usize = text.split_inclusive('\n').take(error.line.saturating_sub(1)).map(str::len).sum();
    let column = text[line_start..].char_indices().nth(weaver.rules.column(error) - 1).map_or(0, |(at, _)| at);
    let (owner, offset) = file.origins.of(file.text.len() - text.len() + line_start + column);
    let function = source.outline.functions.iter().position(|function| function.range.contains(&offset));
    let line = line_at(source.text, offset.min(source.text.len()));
    Located { error, owner, function: function.map(|function| [number, function]), line }
}

/// What an error asks of a mutant. The first that any asks for is taken.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Lower(Mode),
    /// It would not compile alone either, as this error shows.
    Remove(String),
    Widen,
    DropComparison,
}

struct Blame<'a> {
    weaver: &'a Weaver<'a>,
    layout: &'a Layout,
    all: &'a [Located<'a>],
    steps: BTreeMap<Id, BTreeSet<Step>>,
}

impl Blame<'_> {
    fn assign(&mut self, located: &Located) {
        let (layout, error) = (self.layout, located.error);
        let adding = |text: &str| {
            let is_named = |id: &Id| layout.is_woven(*id) && text.contains(&id.suffix());
            layout.members().filter(|id| !self.weaver.mutants[id].additions.is_empty()).filter(is_named).collect()
        };
        let needing_constness = self.needing_constness(error);
        let named: Vec<_> = adding(error.heading());
        let (ids, step) = match located.owner {
            _ if !needing_constness.is_empty() => (needing_constness, Step::Lower(Mode::Plain)),
            _ if !named.is_empty() => (named, Step::Lower(Mode::Probed)),
            Some(Owner::Addition(id)) => (vec![id], Step::Lower(Mode::Probed)),
            Some(Owner::Comparison(id)) => (vec![id], Step::DropComparison),
            // The original has this error too, so some other mutant is the cause.
            Some(Owner::Copy(..)) if self.is_in_original(located) => return,
            Some(Owner::Copy(id, shape)) if self.is_own_fault(id, shape, error) => {
                let text = error.text.replacen(&format!(":{}:", error.line), &format!(":{}:", located.line), 1);
                (vec![id], Step::Remove(text))
            }
            Some(Owner::Copy(id, _)) => (vec![id], Step::Widen),
            None => match self.suspects(located) {
                Some(suspects) => (suspects, Step::Widen),
                None => (adding(error.text), Step::Lower(Mode::Probed)),
            },
        };
        for id in ids {
            self.steps.entry(id).or_default().insert(step.clone());
        }
    }

    fn needing_constness(&self, error: &Complaint) -> Vec<Id> {
        if self.weaver.rules.cause(error) != Cause::Constness {
            return Vec::new();
        }
        let words: Vec<_> = error.heading().split(['`', ':', '#']).collect();
        let is_named = |id: &Id| self.weaver.losing_constness(*id).iter().any(|(_, it)| words.contains(&&*it.name));
        self.layout.members().filter(is_named).collect()
    }

    /// Whether the function's own code has an error with the same message.
    fn is_in_original(&self, located: &Located) -> bool {
        let is_alike = |other: &Located| other.error.heading() == located.error.heading();
        self.all.iter().any(|other| other.owner.is_none() && other.function == located.function && is_alike(other))
    }

    fn is_own_fault(&self, id: Id, shape: Shape, error: &Complaint) -> bool {
        let mutant = &self.weaver.mutants[&id];
        let is_typed = |change: &Change| change.scope(&self.weaver.sources).function.returns == Returns::Named;
        let stands_alone = shape == Shape::Body && mutant.changes.iter().all(is_typed);
        // One switch may hide from another the type that the mutant gives a variable.
        let has_one_switch = mutant.changes.iter().all(|change| change.switches.len() == 1);
        let is_local = has_one_switch && self.weaver.rules.cause(error) == Cause::Local;
        mutant.additions.is_empty() && (stands_alone || is_local)
    }

    /// The mutants that may have caused an error in the original code of a function. `None` if it has no mutants.
    fn suspects(&self, located: &Located) -> Option<Vec<Id>> {
        let function = located.function?;
        let changes = |id| self.weaver.mutants[&id].changes.iter().map(move |change| (id, change));
        let here: Vec<_> =
            self.layout.members().flat_map(changes).filter(|(_, it)| [it.source, it.function] == function).collect();
        if here.is_empty() {
            return None;
        }
        // One mistake often gives several errors, and the one in a mutant's own text tells whose it is.
        if self.all.iter().any(|other| other.function == located.function && !self.is_in_original(other)) {
            return Some(Vec::new());
        }
        let clues = self.weaver.rules.clues(located.error);
        let has_clue = |change: &Change| clues.iter().any(|clue| change.words.contains(*clue));
        let is_narrowed = here.iter().any(|(_, change)| has_clue(change));
        Some(here.into_iter().filter(|(_, change)| !is_narrowed || has_clue(change)).map(|(id, _)| id).collect())
    }
}

fn take(weaver: &Weaver, layout: &mut Layout, id: Id, steps: &BTreeSet<Step>) {
    match steps.first() {
        Some(Step::Lower(Mode::Plain)) => layout.lower(&[id], Mode::Plain, Reason::Constant),
        Some(Step::Lower(mode)) => layout.lower(&[id], *mode, Reason::DoesNotBuildWoven),
        Some(Step::Remove(_)) => {
            let errors =
                steps.iter().filter_map(|step| if let Step::Remove(text) = step { Some(&**text) } else { None });
            layout.unbuildable.insert(id, errors.take(ERRORS_KEPT).collect::<Vec<_>>().join("\n\n"));
            layout.modes.remove(&id);
        }
        Some(Step::Widen) if !layout.is_woven(id) => layout.lower(&[id], Mode::Plain, Reason::DoesNotBuildWoven),
        Some(Step::Widen) => {
            layout.setbacks.uncompared.insert(id);
            layout.setbacks.uncontrasted.insert(id);
            if !weaver.can_widen(id) || !layout.setbacks.widened.insert(id) {
                layout.lower(&[id], Mode::Probed, Reason::DoesNotBuildWoven);
            }
        }
        Some(Step::DropComparison) if layout.has_landmarks && layout.setbacks.uncontrasted.insert(id) => {}
        Some(Step::DropComparison) => _ = layout.setbacks.uncompared.insert(id),
        None => {}
    }
}
