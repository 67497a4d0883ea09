//! Commands that work on results.
