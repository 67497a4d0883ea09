//! Why a mutant needs a build of its own.

use std::fmt;

/// What keeps a mutant out of the shared build. It displays as a clause about the mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    UnreadableFile,
    FileIsData,
    ChangesDeclaration,
    AdditionShows,
    NameIsTaken,
    UnknownAttribute,
    CopyDeclares,
    MindsLines,
    Constant,
    InitialisationOrder,
    NoSafeSwitch,
    DoesNotBuildWoven,
    IsReadAsText,
    RunsUnswitched,
    FailsWoven,
}

impl Reason {
    /// What the user is told of the mutant with this `name`.
    pub fn note(self, name: &str) -> String {
        format!("note: `{name}` needs a build of its own: {self}")
    }

    /// Whether the mutant may change a run that reaches none of its sites.
    pub(super) fn acts_from_afar(self) -> bool {
        !matches!(self, Self::UnknownAttribute | Self::Constant | Self::NoSafeSwitch | Self::DoesNotBuildWoven)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UnreadableFile => "it changes a file that is in another language, or does not parse",
            Self::FileIsData => "its file is also compiled in as data",
            Self::ChangesDeclaration => "it changes a declaration",
            Self::AdditionShows => "other mutants could notice what it adds",
            Self::NameIsTaken => "it declares a name that other code uses",
            Self::UnknownAttribute => "an attribute may rewrite its function",
            Self::CopyDeclares => "a copy of its code might declare something twice",
            Self::MindsLines => "it moves code that knows its own line",
            Self::Constant => "its function has to stay `const`",
            Self::InitialisationOrder => "it may change the order in which its package is initialised",
            Self::NoSafeSwitch => "a switch around it could change what its function does",
            Self::DoesNotBuildWoven => "it does not compile beside the original",
            Self::IsReadAsText => "a test reads its file as text",
            Self::RunsUnswitched => "its code runs where the switch does not reach",
            Self::FailsWoven => "weaving may be why it fails, as with a stack overflow",
        })
    }
}
