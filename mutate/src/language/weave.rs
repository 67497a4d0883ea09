//! How many mutants share one build, and how their probes report.
//!
//! Woven code reads two variables. [`SWITCH`] names the mutant that is on, and [`PROBES`] a folder in which each woven
//! file keeps a file of counters, eight bytes for each of its probes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use super::toolchain::CompileError;
use crate::hash::Hash;
use crate::mutation::SourcePath;

pub(crate) const SWITCH: &str = "MUTATE_ACTIVE";
pub(crate) const PROBES: &str = "MUTATE_PROBES";

/// Names a mutant, or a probe, inside a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(u64);

impl Id {
    /// The unmutated code, with every probe.
    pub const BASELINE: Self = Self(0);

    /// An id that does not depend on the other mutants, so that their files need no rebuild when it comes or goes.
    pub fn new(name: &str, digest: &str) -> Self {
        Self(Hash::of(name).and(digest).short() >> 2 | 2)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How often each probe fired, for those that did.
pub(crate) type Hits = BTreeMap<Id, u64>;

/// How much of a mutant the shared build has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    /// Nothing. It is built alone.
    Plain,
    /// Probes at its sites, which tell whether the baseline gets there. It is built alone.
    Probed,
    /// Those probes and its code, behind the switch.
    Woven,
}

/// The instrumented files of one build.
#[derive(Debug, Default)]
pub(crate) struct Weave {
    pub files: BTreeMap<SourcePath, WovenFile>,
    /// The files in the folder of bodies, each named by its content, and their texts.
    pub bodies: BTreeMap<PathBuf, String>,
}

/// A source file with switches and probes.
#[derive(Debug)]
pub(crate) struct WovenFile {
    pub text: String,
    /// The name of its counters, and of its mark among the loaded files.
    pub name: String,
    /// The folder of its bodies, and the name by which the compiler knows the file itself.
    pub bodies: PathBuf,
    pub known_as: PathBuf,
    /// Sorted, as its counters are.
    pub probes: Vec<Id>,
}

/// The `name` and the `probes` of the [`WovenFile`] for the source at `path`.
pub(super) fn counters(path: &SourcePath, probes: impl Iterator<Item = Id>) -> (String, Vec<Id>) {
    let probes = Vec::from_iter(BTreeSet::from_iter(probes));
    // Counters that a build has left are of no use once the probes are others.
    let hash = Hash::of(path.to_string()).and_all(probes.iter().map(Id::to_string));
    (format!("__mutate_{:016x}", hash.short()), probes)
}

impl Weave {
    pub fn has_probe(&self, id: Id) -> bool {
        self.files.values().any(|file| file.probes.binary_search(&id).is_ok())
    }

    /// `text`, with the name of its source file in place of that of each body. Their lines are the same.
    pub fn restore_names(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for WovenFile { bodies, known_as, .. } in self.files.values() {
            let (folder, mut from) = (format!("{}/", bodies.display()), 0);
            while let Some(start) = text[from..].find(&folder).map(|at| from + at) {
                let rest = text[start + folder.len()..]
                    .trim_start_matches(|c: char| c.is_alphanumeric() || "-._/".contains(c));
                let (end, name) = (text.len() - rest.len(), known_as.to_string_lossy());
                text.replace_range(start..end, &name);
                from = start + name.len();
            }
        }
        text
    }

    /// What the counters in `folder` say.
    pub fn hits(&self, folder: &Path) -> Hits {
        let mut hits = Hits::new();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Some(file) = self.files.values().find(|file| entry.file_name() == *file.name) else { continue };
            let counters = fs::read(entry.path()).unwrap_or_default();
            let counts = counters.as_chunks().0.iter().map(|bytes| u64::from_ne_bytes(*bytes));
            for (&probe, count) in file.probes.iter().zip(counts).filter(|(_, count)| *count > 0) {
                *hits.entry(probe).or_default() += count;
            }
        }
        hits
    }
}

/// Whose fault a compile error is.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Blame {
    /// It lies within one mutant's own code, which would not build alone either.
    Mutant(Id),
    /// Weaving may be the cause. Each of these mutants must do with less.
    Weaving(Vec<(Id, Mode)>),
}

/// A probe near a mutant's site, which explains why it survives.
#[derive(Clone, Debug)]
pub(crate) struct Landmark {
    pub probe: Id,
    pub file: SourcePath,
    pub line: usize,
    pub kind: LandmarkKind,
}

/// When a [`Landmark`] fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LandmarkKind {
    /// On entering code that encloses the site.
    Encloses,
    /// When the mutant's condition and the original differ.
    Differs,
}

/// Weaves some of the mutants that it was made for.
pub(crate) trait Weaver: Sync {
    /// The most that a mutant can be in the shared build without behaving otherwise than it would alone.
    fn best_mode(&self, id: Id) -> Mode;

    /// Whether silent probes prove that none of the mutant's code would run.
    fn is_fully_probed(&self, id: Id) -> bool;

    /// Whether weaving the mutant changes what other code can do with its function.
    fn changes_signature(&self, id: Id) -> bool;

    /// Those of `ids` that one build has room for; at least the first.
    fn fitting(&self, ids: &[Id]) -> Vec<Id>;

    /// The landmarks of a mutant, the nearest to its site first.
    fn landmarks(&self, id: Id) -> Vec<Landmark>;

    /// The shared build's files. With `has_landmarks` the baseline has those probes too.
    fn weave(&self, modes: &BTreeMap<Id, Mode>, has_landmarks: bool) -> Weave;

    /// Whose fault an error in that build is.
    fn blame(&self, modes: &BTreeMap<Id, Mode>, weave: &Weave, error: &CompileError) -> Blame;
}
