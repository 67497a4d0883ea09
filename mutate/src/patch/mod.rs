//! Turns a declaration into edited file text.
