//! Compares a matrix with the one at the merge base.
