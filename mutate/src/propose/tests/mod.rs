//! Inference and suggestions, on code in memory.

mod inference;
mod suggestions;
