//! A hint for the compiler.

/// Marks a path as rare, so that it is laid out of the way. `std::hint::cold_path` does nothing in an incremental build.
#[cold]
#[inline]
pub(crate) fn rarely() {}
