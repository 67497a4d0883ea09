//! Builds the harness.

mod metadata;

pub use metadata::{Dependency, locked_dependencies};
