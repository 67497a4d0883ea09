//! Weaving a `const fn`, which cannot read a switch.
//!
//! The woven function loses its `const`. That changes nothing unless the compiler has to evaluate it, and then the
//! build fails. Each mutated body also goes into an unused `const fn`, so that one that would not build alone is found.

use std::ops::Range;

use syn::spanned::Spanned;
use syn::{Attribute, Signature};

use super::flatten::one_line;

/// The error for a call that is not `const`, where one has to be.
pub(super) const NOT_CONST: &str = "E0015";

/// Attributes that an unused function can do without. Others may remove or rewrite the function.
const INERT: [&str; 10] =
    ["doc", "inline", "must_use", "cold", "track_caller", "deprecated", "allow", "expect", "warn", "deny"];

/// The parts of a `const fn`'s signature.
#[derive(Clone, Debug)]
pub(super) struct Constness {
    pub(super) keyword: Range<usize>,
    pub(super) name: Range<usize>,
    pub(super) can_be_dropped: bool,
}

impl Constness {
    /// `skipped` bytes of the file come before what was parsed.
    pub(super) fn of(attributes: &[Attribute], signature: &Signature, skipped: usize) -> Option<Self> {
        let place = |range: Range<usize>| range.start + skipped..range.end + skipped;
        Some(Self {
            keyword: place(signature.constness?.span().byte_range()),
            name: place(signature.ident.span().byte_range()),
            can_be_dropped: attributes.iter().all(|attribute| INERT.iter().any(|name| attribute.path().is_ident(name))),
        })
    }

    /// The function, on one line, under another name and with another body. Its own starts at `body_start` in `file`.
    pub(super) fn twin(&self, file: &str, body_start: usize, name: &str, body: &str) -> String {
        let (qualifiers, rest) = (&file[self.keyword.start..self.name.start], &file[self.name.end..body_start]);
        one_line(&format!("{qualifiers}{name}{rest}{body}"))
    }
}
