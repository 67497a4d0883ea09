//! Why a mutant needs a build of its own.

use std::fmt;

use crate::format::one_line;

const MOST_NAMED: usize = 10;

/// What keeps a mutant out of the shared build. It displays as a clause about the mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    /// What the user is told of the mutants with these `names`.
    pub fn note(self, names: &[&str]) -> String {
        let listed =
            Vec::from_iter(names.iter().take(MOST_NAMED).map(|name| format!("`{}`", one_line(name)))).join(", ");
        match names.len() {
            1 => format!("note: {listed} needs a build of its own: {self}"),
            ..=MOST_NAMED => format!("note: each of {listed} needs a build of its own: {self}"),
            all => format!("note: each of {listed} and {} more needs a build of its own: {self}", all - MOST_NAMED),
        }
    }

    /// Whether the mutant may change a run that reaches none of its sites.
    pub(super) fn acts_from_afar(self) -> bool {
        !matches!(self, Self::UnknownAttribute | Self::NoSafeSwitch | Self::DoesNotBuildWoven)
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
