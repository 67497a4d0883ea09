//! The folders beside a copy that woven code and compilers write to.

use std::path::PathBuf;

/// Names them, given the folder that holds them all.
#[derive(Clone, Debug)]
pub(crate) struct Folders(pub PathBuf);

impl Folders {
    /// The file that remembers which ways to weave a mutant have failed to compile.
    pub fn setbacks(&self) -> PathBuf {
        self.0.join("setbacks.json")
    }

    /// Holds a mark for each woven file that was part of a program that started.
    pub fn loaded(&self) -> PathBuf {
        self.0.join("loaded")
    }

    /// Holds the counters of code that a build ran. They last, since a warm build does not run it again.
    pub fn build_probes(&self) -> PathBuf {
        self.0.join("build-probes")
    }

    /// The mark of a woven file that was part of a program that a build started.
    pub fn loaded_by_build(&self, name: &str) -> PathBuf {
        self.build_probes().join(format!("{name}-loaded"))
    }

    /// Holds the counters of code that ran without our variables, and so as the baseline.
    pub fn stray_probes(&self) -> PathBuf {
        self.0.join("stray-probes")
    }

    /// Holds what the landmarks of the baseline have seen of values: `PROBE.example` with the old and the new one on a
    /// line each, and `PROBE.unknown` if some could not be compared.
    pub fn examples(&self) -> PathBuf {
        self.0.join("examples")
    }

    /// Holds a file for each compiler that a trial is running.
    pub fn compilers(&self) -> PathBuf {
        self.0.join("compilers")
    }
}
