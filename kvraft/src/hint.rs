//! Hints for the compiler, on the paths that every message takes.

use std::mem::ManuallyDrop;

/// Marks a path as rare, so that it is laid out of the way. `std::hint::cold_path` does nothing in an incremental build.
#[cold]
#[inline]
pub(crate) fn rarely() {}

/// Like `Vec::push`. That one builds `item` on the stack, to drop it if growing panics, and the copy from there stalls.
#[inline(always)]
pub(crate) fn push_in_place<T>(list: &mut Vec<T>, item: T) {
    let item = ManuallyDrop::new(item);
    list.extend(std::iter::once_with(|| ManuallyDrop::into_inner(item)));
}
