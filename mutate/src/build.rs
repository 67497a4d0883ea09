//! The dependencies whose source may be mutated.

pub use crate::language::{Dependency, locked_dependencies};
