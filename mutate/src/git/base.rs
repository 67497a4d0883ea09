//! Files as committed at a merge base.
