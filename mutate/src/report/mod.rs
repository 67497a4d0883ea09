//! Renders a matrix for people and tools.
