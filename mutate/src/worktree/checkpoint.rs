//! Notices and undoes what trials do to a copy.
//!
//! The project's files are restored from a backup. Build folders are too large for one: what a trial adds to them is
//! removed, and a change to what the build made is an error. The compiler's own files are left alone, since a trial
//! may run it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::watch::{Event, Watch};
use crate::error::{Concerning, Error, Result};
use crate::files;
use crate::language::{self, Product};

/// Exists while the copy may differ from its backup by the work of a trial.
const MARKER: &str = "in-use";
pub(super) const BACKUP: &str = "backup";

#[derive(Debug, PartialEq, Eq)]
enum Shape {
    Folder { mode: u32 },
    Link(PathBuf),
    File { size: u64, mode: u32, modified: SystemTime },
}

/// What is under one folder, by relative path.
type Listing = BTreeMap<PathBuf, Shape>;

/// The two parts of a copy.
#[derive(Default, PartialEq)]
struct State {
    project: Listing,
    /// The build folders, less the compiler's own files.
    builds: Listing,
}

/// A copy as a build left it.
pub(crate) struct Checkpoint {
    tree: PathBuf,
    folder: PathBuf,
    taken: SystemTime,
    state: State,
    /// Answers at once however large the tree is. Without it, each check lists the tree again.
    watch: Option<Watch>,
    has_changed: Mutex<bool>,
}

impl Checkpoint {
    /// `folder` holds the `tree`, and will hold its backup.
    pub(super) fn take(folder: &Path, tree: PathBuf) -> Result<Self> {
        let marker = folder.join(MARKER);
        let state = State::of(&tree, SystemTime::now());
        make_equal(&tree, &state.project, &folder.join(BACKUP))?;
        // The file system's clock may lag behind ours.
        let taken = File::create(&marker).and_then(|marker| marker.metadata()?.modified()).cannot("write", &marker)?;
        let (folder, has_changed) = (folder.to_owned(), Mutex::new(false));
        Ok(Self { watch: state.watch(&tree), tree, folder, taken, state, has_changed })
    }

    /// Undoes the trials of a command that did not get to.
    pub(super) fn recover(folder: &Path, tree: &Path) -> Result<()> {
        let (marker, backup) = (folder.join(MARKER), folder.join(BACKUP));
        let Ok(taken) = marker.metadata().and_then(|marker| marker.modified()) else { return Ok(()) };
        make_equal(&backup, &State::of(&backup, taken).project, tree)?;
        // With no record of what the build made, a build folder that a trial wrote to cannot be mended.
        let builds = State::of(tree, taken).builds;
        if builds.values().any(|shape| matches!(shape, Shape::File { modified, .. } if *modified > taken)) {
            builds.keys().try_for_each(|path| files::remove(&tree.join(path)))?;
        }
        files::remove(&marker)
    }

    /// Whether no trial has written to the copy, even if it took that back.
    pub fn is_intact(&self) -> bool {
        let Some(watch) = &self.watch else { return State::of(&self.tree, self.taken) == self.state };
        let is_trials = |event: Event| match event {
            Event::Created(path) | Event::Removed(path) | Event::Changed(path) => {
                let folder = path.parent().and_then(|folder| folder.strip_prefix(&self.tree).ok());
                !folder.is_some_and(|folder| self.state.builds.contains_key(folder)) || !self.is_compilers(&path)
            }
            Event::Opened(_) | Event::Overflow => true,
        };
        let mut has_changed = self.has_changed.lock().unwrap_or_else(PoisonError::into_inner);
        *has_changed = *has_changed || watch.events().into_iter().any(is_trials);
        !*has_changed
    }

    fn is_compilers(&self, path: &Path) -> bool {
        product(path, self.taken).is_some()
            || path
                .ancestors()
                .take_while(|it| *it != self.tree)
                .any(|it| product(it, self.taken) == Some(Product::Whole))
    }

    /// The files and links that are new or changed.
    pub fn changes(&self) -> Vec<PathBuf> {
        let State { project, builds } = State::of(&self.tree, self.taken);
        let is_new = |(path, shape): &(PathBuf, Shape)| {
            let known = self.state.project.get(path).or(self.state.builds.get(path));
            !matches!(shape, Shape::Folder { .. }) && known != Some(shape)
        };
        project.into_iter().chain(builds).filter(is_new).map(|(path, _)| self.tree.join(path)).collect()
    }

    /// Puts the copy back as it was. No trial may be running.
    pub fn restore(&mut self) -> Result<()> {
        if self.is_intact() {
            return Ok(());
        }
        let present = State::of(&self.tree, self.taken).builds;
        for (path, shape) in present.iter().rev().filter(|(path, _)| !self.state.builds.contains_key(*path)) {
            let path = self.tree.join(path);
            match shape {
                // One that is not empty holds what a compiler made.
                Shape::Folder { .. } if product(&path, self.taken).is_none() => _ = fs::remove_dir(path),
                Shape::Folder { .. } => {}
                _ => files::remove(&path)?,
            }
        }
        make_equal(&self.folder.join(BACKUP), &self.state.project, &self.tree)?;
        let is_changed = |(path, shape): &(&PathBuf, &Shape)| {
            present.get(*path) != Some(shape) && !self.is_compilers(&self.tree.join(path))
        };
        for (path, shape) in self.state.builds.iter().filter(is_changed) {
            let Shape::Folder { .. } = shape else {
                self.state.builds.keys().try_for_each(|path| files::remove(&self.tree.join(path)))?;
                return Err(Error::usage(format_args!(
                    "a trial changed /{}, which the build made, so later trials would see that\n\
                     help: have the test write to a new file, best in the folder that TMPDIR names",
                    path.display()
                )));
            };
            files::make_folder(&self.tree.join(path))?;
        }
        self.state = State::of(&self.tree, self.taken);
        (self.watch, self.has_changed) = (self.state.watch(&self.tree), Mutex::new(false));
        Ok(())
    }

    /// Restores the copy and lets builds change it again.
    pub fn release(mut self) -> Result<()> {
        self.restore()?;
        files::remove(&self.folder.join(MARKER))
    }
}

fn product(path: &Path, since: SystemTime) -> Option<Product> {
    language::ALL.iter().find_map(|language| language.product(path, since))
}

impl State {
    /// Trials have run `since` then.
    fn of(top: &Path, since: SystemTime) -> Self {
        let (mut state, mut build_folder) = (Self::default(), None::<PathBuf>);
        let mut walk = WalkDir::new(top).into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
            build_folder.take_if(|folder| !path.starts_with(folder));
            if build_folder.is_none() && is_folder && language::is_build_folder(path) {
                build_folder = Some(path.to_owned());
            } else if build_folder.is_some() && product(path, since) == Some(Product::Whole) {
                is_folder.then(|| walk.skip_current_dir());
                continue;
            }
            let listing = if build_folder.is_some() { &mut state.builds } else { &mut state.project };
            listing.extend(path.strip_prefix(top).ok().map(Path::to_owned).zip(shape(path)));
        }
        state
    }

    fn watch(&self, top: &Path) -> Option<Watch> {
        let folders =
            self.project.iter().chain(&self.builds).filter(|(_, shape)| matches!(shape, Shape::Folder { .. }));
        let folders: Vec<_> = folders.map(|(path, _)| top.join(path)).collect();
        Watch::new([].into_iter(), folders.iter().map(PathBuf::as_path))
    }
}

fn shape(path: &Path) -> Option<Shape> {
    let metadata = fs::symlink_metadata(path).ok()?;
    Some(match metadata.file_type() {
        kind if kind.is_dir() => Shape::Folder { mode: metadata.mode() },
        kind if kind.is_symlink() => Shape::Link(fs::read_link(path).ok()?),
        _ => Shape::File { size: metadata.len(), mode: metadata.mode(), modified: metadata.modified().ok()? },
    })
}

/// Makes the project in `to` equal to that in `from`, which `listing` describes. Times are kept, so a build stays current.
fn make_equal(from: &Path, listing: &Listing, to: &Path) -> Result<()> {
    let State { project: present, builds } = State::of(to, SystemTime::now());
    let holds_builds =
        |path: &PathBuf| builds.range(path.clone()..).next().is_some_and(|(next, _)| next.starts_with(path));
    for path in present.keys().rev().filter(|path| !listing.contains_key(*path) && !holds_builds(path)) {
        files::remove(&to.join(path))?;
    }
    for (path, shape) in listing.iter().filter(|(path, shape)| present.get(*path) != Some(shape)) {
        let (original, copy) = (from.join(path), to.join(path).components().collect::<PathBuf>());
        match shape {
            Shape::Folder { mode } => {
                files::make_folder(&copy)?;
                fs::set_permissions(&copy, std::os::unix::fs::PermissionsExt::from_mode(*mode))
                    .cannot("write", &copy)?;
            }
            Shape::Link(target) => files::link(&copy, target)?,
            Shape::File { mode, modified, .. } if original.is_file() => {
                files::write(&copy, File::open(&original).cannot("read", &original)?, *mode, *modified)?;
            }
            Shape::File { .. } => {}
        }
    }
    Ok(())
}
