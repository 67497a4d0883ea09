//! The files of a shared build, and what their probes report.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::edits::Origins;
use super::id::{Hits, Id};
use crate::hash::Hash;
use crate::mutation::SourcePath;

/// The woven files of one build.
#[derive(Debug, Default)]
pub(crate) struct Weave {
    pub files: BTreeMap<SourcePath, WovenFile>,
    /// The mutants whose probe for a difference has a counter. For any other, reaching the site counts as one.
    pub(super) compared: BTreeSet<Id>,
    pub(super) mutants: BTreeSet<Id>,
}

/// A source file with switches and probes.
#[derive(Debug)]
pub(crate) struct WovenFile {
    pub text: String,
    /// The name of its file of counters, and of its mark among the loaded files.
    pub name: String,
    pub(super) probes: Vec<Id>,
    pub(super) origins: Origins,
}

/// The counters of one woven file: eight bytes for each probe, in a file that running code maps into its memory.
pub(crate) struct Counters {
    pub name: String,
    /// Sorted.
    pub probes: Vec<Id>,
}

impl Counters {
    pub(super) fn new(path: &SourcePath, probes: BTreeSet<Id>) -> Self {
        // Counters that a build has left are of no use once the probes are others.
        let hash = Hash::of(path.to_string()).and_all(probes.iter().map(Id::to_string));
        Self { name: format!("__mutate_{:016x}", hash.short()), probes: Vec::from_iter(probes) }
    }

    pub(super) fn of(&self, probe: Id) -> usize {
        self.probes.partition_point(|&other| other < probe)
    }
}

impl Weave {
    pub fn has_probe(&self, id: Id) -> bool {
        self.mutants.contains(&id.without_difference())
    }

    /// Whether the probe of a landmark is in the build.
    pub fn has_landmark(&self, probe: Id) -> bool {
        self.files.values().any(|file| file.probes.binary_search(&probe).is_ok())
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
                if self.mutants.contains(&probe) && !self.compared.contains(&probe) {
                    *hits.entry(probe.difference()).or_default() += count;
                }
            }
        }
        hits
    }
}
