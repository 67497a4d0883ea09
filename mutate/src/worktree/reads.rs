//! Tells which files have been read: by the kernel's word or, where it gives none, by their times of access.

use std::collections::BTreeSet;
use std::fs::{self, File, FileTimes};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::watch::{Event, Watch};

/// Older than any change, so that a file system which seldom notes an access notes the next.
const LONG_AGO: SystemTime = SystemTime::UNIX_EPOCH;

/// Follows some files from the moment that it is made.
pub(crate) struct Reads {
    means: Means,
    files: Vec<PathBuf>,
    read: BTreeSet<PathBuf>,
    compilers: BTreeSet<PathBuf>,
}

enum Means {
    Watch(Watch),
    AccessTimes,
    None,
}

impl Reads {
    pub fn watch(files: &[PathBuf]) -> Self {
        Self::new(files, None)
    }

    /// The same but, as far as can be told, for what is read while there is a file in `compilers`.
    pub fn except_by_compilers(files: &[PathBuf], compilers: &Path) -> Self {
        Self::new(files, Some(compilers))
    }

    fn new(files: &[PathBuf], compilers: Option<&Path>) -> Self {
        let files: Vec<_> = files.iter().filter(|file| file.is_file()).cloned().collect();
        let means = match Watch::new(files.iter().map(PathBuf::as_path), compilers.into_iter()) {
            Some(watch) => Means::Watch(watch),
            None if files.first().is_none_or(|file| notes_access(file)) && files.iter().all(|file| age(file)) => {
                Means::AccessTimes
            }
            None => Means::None,
        };
        Self { means, files, read: BTreeSet::new(), compilers: BTreeSet::new() }
    }

    /// The files that have been read so far. `None` if that cannot be told.
    pub fn so_far(&mut self) -> Option<&BTreeSet<PathBuf>> {
        match &self.means {
            Means::Watch(watch) => {
                for event in watch.events() {
                    match event {
                        Event::Opened(file) if self.compilers.is_empty() => _ = self.read.insert(file),
                        Event::Created(mark) => _ = self.compilers.insert(mark),
                        Event::Removed(mark) => _ = self.compilers.remove(&mark),
                        Event::Overflow if self.compilers.is_empty() => self.read.extend(self.files.clone()),
                        Event::Opened(_) | Event::Changed(_) | Event::Overflow => {}
                    }
                }
            }
            Means::AccessTimes => self.read.extend(self.files.iter().filter(|file| !is_aged(file)).cloned()),
            Means::None => return None,
        }
        Some(&self.read)
    }

    /// The same, or all files if that cannot be told.
    pub fn possibly(&mut self) -> Vec<&PathBuf> {
        if self.so_far().is_some() { self.read.iter().collect() } else { self.files.iter().collect() }
    }
}

fn age(file: &Path) -> bool {
    File::open(file).and_then(|file| file.set_times(FileTimes::new().set_accessed(LONG_AGO))).is_ok()
}

fn is_aged(file: &Path) -> bool {
    file.metadata().and_then(|file| file.accessed()).is_ok_and(|accessed| accessed == LONG_AGO)
}

/// A file system may be mounted so that it never does.
fn notes_access(file: &Path) -> bool {
    age(file) && fs::read(file).is_ok() && !is_aged(file)
}

/// Counts how often a file is opened, or made anew.
pub(crate) struct Openings(Option<Watch>);

impl Openings {
    pub fn watch(file: &Path) -> Self {
        // With its folder watched for changes, a write stands between two openings, and keeps them from being merged.
        Self(Watch::new([file].into_iter(), file.parent().into_iter()))
    }

    /// `None` if that cannot be told.
    pub fn count(self) -> Option<usize> {
        Some(
            self.0?
                .events()
                .iter()
                .filter(|event| matches!(event, Event::Opened(_) | Event::Created(_) | Event::Removed(_)))
                .count(),
        )
    }
}
