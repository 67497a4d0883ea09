//! All that depends on a programming language or its tools.

pub(crate) mod rust;
pub(crate) mod syntaxes;
pub(crate) mod text;
