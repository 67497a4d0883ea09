//! The kinds of code that can be parsed on their own.

/// What a piece of code must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grammar {
    Expression,
    /// Any number, of which the last needs no semicolon.
    Statements,
    Arms,
    /// `name: value`, as in a struct literal.
    Initialisers,
    /// The named fields of a type's declaration.
    Fields,
    Variants,
    /// Declarations such as functions, types and imports.
    Items,
}
