//! The commands that cargo would have run as tests.

use serde::{Deserialize, Serialize};

pub(super) type Recorded = crate::language::recording::Recorded<Role>;

/// What a recorded command is.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    /// A test executable and its arguments.
    Tests,
    /// The arguments with which rustdoc compiles and runs a package's doc tests.
    Rustdoc,
    /// The executable of the doc test with this name.
    DocTest(String),
    /// The executable of a doc test that must fail.
    PanickingDocTest,
    /// The one executable into which rustdoc has merged many doc tests.
    MergedDocTests,
}
