//! Reads `mutants.toml`.
