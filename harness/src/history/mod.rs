//! Client histories and the linearizability check.
