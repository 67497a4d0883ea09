//! Commands that work on the declarations.
