//! The files and functions that mutants change.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::reason::Reason;
use crate::mutation::SourcePath;
use crate::syntax::Node;

/// A file that some mutant changes.
pub(crate) struct Source<'a> {
    pub path: &'a SourcePath,
    pub text: &'a str,
    /// Where the user has it, and where the compiler finds its copy.
    pub location: PathBuf,
    pub copy: PathBuf,
    /// The name under which the woven file has its switch and its counters.
    pub support: String,
    pub outline: Outline,
}

/// What weaving needs to know of a file.
#[derive(Default)]
pub(crate) struct Outline {
    /// Where its declarations start.
    pub start: usize,
    /// In order. One inside another counts as part of the outer one.
    pub functions: Vec<Function>,
}

/// A function with a body.
#[derive(Default)]
pub(crate) struct Function {
    pub name: String,
    /// The type that it is a method of.
    pub owner: Option<String>,
    /// From the start of its signature to the end of its body.
    pub range: Range<usize>,
    /// With its braces.
    pub body: Range<usize>,
    /// How many modules of its file lie around it.
    pub depth: usize,
    pub returns: Returns,
    /// The word that lets the compiler evaluate it, which must go before it can read a switch.
    pub constness: Option<Range<usize>>,
    /// Why it can have probes, but no switch.
    pub refusal: Option<Reason>,
    /// The conditions of a build under which an attribute may rewrite it. A switch must not compile under those.
    pub rewritten_if: Vec<String>,
    /// The code in `range`, once it has been parsed.
    pub tree: OnceLock<Option<Node>>,
}

/// What a function's signature says of two versions of its body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Returns {
    /// They give the same type.
    #[default]
    Named,
    /// They may give two types, for which a third can stand in.
    Either,
    /// They may give any two types.
    Opaque,
}

/// A function, and the file that it is in.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'s> {
    pub source: &'s Source<'s>,
    pub function: &'s Function,
}

impl<'s> Scope<'s> {
    /// The function as the user has it.
    pub fn code(&self) -> &'s str {
        &self.source.text[self.function.range.clone()]
    }
}

impl Source<'_> {
    /// Which function has all of `range` between its braces.
    pub(super) fn holder(&self, range: &Range<usize>) -> Option<usize> {
        let functions = &self.outline.functions;
        let at = functions.partition_point(|function| function.body.end <= range.end);
        functions.get(at).filter(|function| function.body.start < range.start).map(|_| at)
    }

    pub(super) fn scope(&self, function: usize) -> Scope<'_> {
        Scope { source: self, function: &self.outline.functions[function] }
    }
}
