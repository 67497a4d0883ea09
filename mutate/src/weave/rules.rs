//! What the weaver asks of a language.
//!
//! A `path` is the nodes from a function's declaration down to the one in question, each in both versions.

use std::ops::Range;
use std::path::Path;

use super::addition::{Adopted, Declaration};
use super::blame::{Cause, Complaint};
use super::comparison::{Comparison, Outcomes};
use super::function::{Outline, Scope, Source};
use super::id::Id;
use super::reason::Reason;
use super::site::{Pair, Shape, Site};
use super::woven::Counters;
use crate::mutation::Splice;
use crate::syntax::{Node, Syntax};

/// How one language's files and compile errors are read.
pub(crate) trait Rules: Safety + Spelling + Additions + Comparisons + Sync {
    fn syntax(&self) -> &'static dyn Syntax;

    /// Reads the `text` of the file at `location`.
    fn outline(&self, location: &Path, text: &str) -> Result<Outline, Reason>;

    /// The declarations in `text[part]`, if they parse.
    fn declarations(&self, text: &str, part: Range<usize>) -> Option<Vec<Node>>;

    /// What an error's message says of its cause.
    fn cause(&self, error: &Complaint) -> Cause;

    /// The column that an error points to, from 1.
    fn column(&self, error: &Complaint) -> usize;

    /// Words, one of which a change must have in order to cause this error elsewhere in its function.
    fn clues<'e>(&self, error: &'e Complaint) -> Vec<&'e str>;
}

/// Where a switch leaves the meaning of both versions as it is.
pub(crate) trait Safety {
    /// Whether a switch may lie inside the last node of `path`.
    fn enters(&self, path: &[Pair]) -> bool;

    /// Whether a switch may stand for the last node of `path`, as an expression.
    fn switches(&self, scope: Scope, path: &[Pair]) -> bool;

    /// Whether `statement` may declare a name for those after it.
    fn declares(&self, statement: &Node) -> bool;

    /// Whether `statement` may declare a name for its whole block.
    fn is_hoisted(&self, statement: &Node) -> bool;

    /// The statement at which a switch must start, in order to hold those from `first` to the end of the last block of
    /// `path`. `None` if no switch within that block is safe.
    fn tail(&self, scope: Scope, path: &[Pair], first: usize) -> Option<usize>;

    /// The first statement of `block` that declares a variable whose type may depend on the code at `sites`.
    fn first_inferred(&self, block: Pair, sites: &[Site]) -> Option<usize>;

    /// Why a function cannot have both versions, wherever the switch is. `text` is that of the new one.
    fn refuses_change(&self, scope: Scope, function: Pair, text: &str) -> Option<Reason>;

    /// Why a mutant's `code` cannot be compiled beside the original.
    fn refuses_copy(&self, scope: Scope, code: &str) -> Option<Reason>;

    /// The `const` functions of `sources` that must lose the word when this one does.
    fn constant_callers<'s>(&self, scope: Scope<'s>, sources: &'s [Source<'s>]) -> Vec<Scope<'s>>;
}

/// A question that woven code asks of its file's support, about one probe.
#[derive(Clone, Copy)]
pub(crate) enum Call {
    /// Whether the mutant is on. This fires the probe.
    Reach(usize),
    /// The same, without firing it.
    IsOn(usize),
}

/// A mutant's branch of a switch.
pub(crate) struct Arm {
    /// What the switch asks first. Once it knows that some mutant is on, it asks only [`Call::IsOn`].
    pub call: Call,
    pub code: String,
}

/// The text of a switch: `open`, the original code, `middle`, each of the `arms`, and `close`.
pub(crate) struct Switch {
    pub open: String,
    pub middle: String,
    pub arms: Vec<String>,
    pub close: String,
}

/// How switches and probes are written. Nothing may move the user's code to another line.
pub(crate) trait Spelling {
    /// The text before and after code of this `shape` that fires a probe. For statements it all goes before them.
    fn probe(&self, scope: Scope, shape: Shape, counter: usize) -> [String; 2];

    /// Likewise for a probe that fires only if `comparison` finds a difference.
    fn comparison(&self, scope: Scope, shape: Shape, counter: usize, comparison: &Comparison) -> [String; 2];

    fn switch(&self, scope: Scope, shape: Shape, arms: &[Arm]) -> Switch;

    /// The changes that let the `code` of mutant `id` stand beside the original.
    fn adapt(&self, code: &str, id: Id) -> Vec<Splice>;

    /// Text that gives what follows it this `line` number, if the language has such. If not, no text may add a line.
    fn line_directive(&self, line: usize) -> Option<String>;

    /// What goes at the start of a woven file's declarations, and what after its last line.
    fn support(&self, source: &Source, counters: &Counters, has_landmarks: bool) -> [String; 2];
}

/// Which of a mutant's declarations can be there for all.
pub(crate) trait Additions {
    /// Makes a `declaration` of mutant `id` a part of the shared build, if no other mutant could notice.
    fn adopt(&self, source: &Source, declaration: &Declaration, id: Id) -> Result<Adopted, Reason>;

    /// The name of `node`, if it declares a constant whose value could be switched wherever it is used.
    fn constant<'n>(&self, source: &Source, node: &'n Node) -> Option<&'n str>;

    /// If `node` is a literal of a struct, the name of that and its braces.
    fn literal<'n>(&self, scope: Scope, node: &'n Node) -> Option<(String, &'n Node)>;
}

/// Which code the baseline can evaluate, only to compare it, without any effect.
pub(crate) trait Comparisons {
    /// A test of whether the two `outcomes` differ. `text` is that of the new version of the function. A test that
    /// `explains` may leave an example of the values, or a mark that it could not tell.
    fn compare(&self, scope: Scope, outcomes: Outcomes, text: &str, explains: bool) -> Option<Comparison>;

    /// For an explanation: the variable that a `statement` may change, and a look at it before and after.
    fn change<'n>(&self, scope: Scope, statement: &'n Node) -> Option<(&'n Node, Comparison)>;

    /// The expression in `old` that must fail for `new` to do anything else.
    fn fallible<'n>(&self, old: &'n Node, new: &Node) -> Option<&'n Node>;
}
