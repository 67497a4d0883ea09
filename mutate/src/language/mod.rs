//! All that depends on a programming language or its tools.

pub(crate) mod text;
