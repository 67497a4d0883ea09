//! Notices and undoes what trials do to the copy.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::Home;
use crate::error::{Concerning, Result};
use crate::files;

/// Exists while the copy may differ from its spare by the work of a trial.
const MARKER: &str = "sealed";
const SPARE: &str = "spare";

#[derive(Debug, PartialEq, Eq)]
enum Shape {
    Folder,
    Link(PathBuf),
    File { size: u64, mode: u32, modified: SystemTime },
}

/// All that is under one folder, by relative path.
type Listing = BTreeMap<PathBuf, Shape>;

/// The copy as a build left it, with a spare of every file.
pub(crate) struct Seal<'a> {
    home: &'a Home,
    sealed: Listing,
    /// Answers at once however large the tree is. Without it, each check lists the tree again.
    alarm: Option<alarm::Alarm>,
}

impl<'a> Seal<'a> {
    pub(crate) fn new(home: &'a Home) -> Result<Self> {
        Self::recover(home)?;
        let sealed = list(&home.tree());
        reflect(&home.tree(), &sealed, &home.join(SPARE))?;
        File::create(home.join(MARKER)).cannot("write", &home.join(MARKER))?;
        let mut seal = Self { home, sealed, alarm: alarm::Alarm::new() };
        seal.arm();
        Ok(seal)
    }

    /// Undoes the trials of a run that was killed.
    pub(super) fn recover(home: &Home) -> Result<()> {
        if home.join(MARKER).exists() {
            reflect(&home.join(SPARE), &list(&home.join(SPARE)), &home.tree())?;
        }
        files::remove(&home.join(MARKER))
    }

    pub(crate) fn is_intact(&self) -> bool {
        self.alarm.as_ref().map_or_else(|| list(&self.home.tree()) == self.sealed, |alarm| !alarm.has_rung())
    }

    /// The files and links that are new or changed, as the absolute paths that they mirror.
    pub(crate) fn changes(&self) -> Vec<PathBuf> {
        let is_new = |(path, shape): &(PathBuf, Shape)| *shape != Shape::Folder && self.sealed.get(path) != Some(shape);
        list(&self.home.tree()).into_iter().filter(is_new).map(|(path, _)| Path::new("/").join(path)).collect()
    }

    /// Puts the copy back as it was sealed. No trial may be running.
    pub(crate) fn restore(&mut self) -> Result<()> {
        if !self.is_intact() {
            reflect(&self.home.join(SPARE), &self.sealed, &self.home.tree())?;
            self.arm();
        }
        Ok(())
    }

    /// Restores the copy and lets builds change it again.
    pub(crate) fn lift(mut self) -> Result<()> {
        self.restore()?;
        files::remove(&self.home.join(MARKER))
    }

    fn arm(&mut self) {
        let tree = self.home.tree();
        let folders = self.sealed.iter().filter(|(_, shape)| **shape == Shape::Folder).map(|(path, _)| tree.join(path));
        self.alarm = self.alarm.take().and_then(|alarm| alarm.watch(folders));
    }
}

fn list(top: &Path) -> Listing {
    // A target folder that a command places in the tree is large, and the build tool's own affair.
    let is_watched = |path: &Path| !path.join("CACHEDIR.TAG").exists();
    let entries =
        WalkDir::new(top).into_iter().filter_entry(|entry| !entry.file_type().is_dir() || is_watched(entry.path()));
    let describe = |path: &Path| {
        let metadata = fs::symlink_metadata(path).ok()?;
        let shape = match metadata.file_type() {
            kind if kind.is_dir() => Shape::Folder,
            kind if kind.is_symlink() => Shape::Link(fs::read_link(path).ok()?),
            _ => Shape::File { size: metadata.len(), mode: metadata.mode(), modified: metadata.modified().ok()? },
        };
        Some((path.strip_prefix(top).ok()?.to_owned(), shape))
    };
    entries.flatten().filter_map(|entry| describe(entry.path())).collect()
}

/// Makes `to` equal to `from`, which `listing` describes. Times are kept, so a build stays current.
fn reflect(from: &Path, listing: &Listing, to: &Path) -> Result<()> {
    let present = list(to);
    for path in present.keys().rev().filter(|path| !listing.contains_key(*path)) {
        files::remove(&to.join(path))?;
    }
    for (path, shape) in listing.iter().filter(|(path, shape)| present.get(*path) != Some(shape)) {
        let (original, copy) = (from.join(path), to.join(path).components().collect::<PathBuf>());
        match shape {
            Shape::Folder => files::make_folder(&copy)?,
            Shape::Link(target) => files::link(&copy, target)?,
            Shape::File { mode, modified, .. } if original.is_file() => {
                files::write(&copy, File::open(&original).cannot("read", &original)?, *mode, *modified)?;
            }
            Shape::File { .. } => {}
        }
    }
    Ok(())
}

#[cfg(target_os = "linux")]
mod alarm {
    use std::os::fd::OwnedFd;
    use std::path::PathBuf;

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

    pub(super) struct Alarm(OwnedFd);

    impl Alarm {
        pub(super) fn new() -> Option<Self> {
            inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok().map(Self)
        }

        /// Forgets all changes so far. Fails where the system allows too few watches.
        pub(super) fn watch(self, mut folders: impl Iterator<Item = PathBuf>) -> Option<Self> {
            let changes =
                WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MODIFY | WatchFlags::MOVE | WatchFlags::ATTRIB;
            folders.try_for_each(|folder| inotify::add_watch(&self.0, folder, changes).map(drop)).ok()?;
            while rustix::io::read(&self.0, &mut [0; 4096]).is_ok() {}
            Some(self)
        }

        pub(super) fn has_rung(&self) -> bool {
            rustix::io::ioctl_fionread(&self.0) != Ok(0)
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod alarm {
    pub(super) enum Alarm {}

    impl Alarm {
        pub(super) fn new() -> Option<Self> {
            None
        }

        pub(super) fn watch(self, _: impl Iterator<Item = std::path::PathBuf>) -> Option<Self> {
            match self {}
        }

        pub(super) fn has_rung(&self) -> bool {
            match *self {}
        }
    }
}
