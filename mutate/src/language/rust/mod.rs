//! Rust, and its tools.

pub(crate) mod syntax;
