//! Keeps one copy equal to a snapshot, and writes only what differs, so that builds stay warm.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::checkpoint::{BACKUP, Checkpoint};
use super::inventory::Content;
use super::reads::Reads;
use super::snapshot::{Entry, Snapshot};
use crate::error::{Concerning, Result};
use crate::files;
use crate::hash::Hash;
use crate::language::{self, Folders};
use crate::mutation::SourcePath;
use crate::process::interrupt;

const RECORDS: &str = "files";

/// The text that stands in for some source files.
pub(crate) type Overlay = BTreeMap<SourcePath, String>;

/// An entry to write, with any text that stands in for it, and the hash of what it is to hold.
type Outdated<'a, 'o> = (&'a PathBuf, &'a Entry, Option<&'o str>, String);

/// What is known of one path of the copy.
#[derive(Clone, Default)]
struct Record {
    /// Of what was last written there; empty where a write may have been cut short.
    hash: String,
    read: Read,
}

/// Whether builds read a file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Read {
    #[default]
    Never,
    BeforeItChanged,
    AsItIs,
}

/// A copy of a project, with its build folders. Its owner holds the lock of the cache.
pub(crate) struct Worktree<'a> {
    folder: PathBuf,
    snapshot: &'a Snapshot,
    /// The backup of another copy, to take files from. The user's may have been edited since the snapshot, and a file
    /// that is opened in the copy itself counts as read by its trials.
    model: Option<PathBuf>,
    records: BTreeMap<PathBuf, Record>,
}

impl<'a> Worktree<'a> {
    /// The copy that is kept in `folder`.
    pub fn open(folder: PathBuf, snapshot: &'a Snapshot) -> Result<Self> {
        let stored = fs::read(folder.join(RECORDS)).unwrap_or_default();
        let fields: Vec<_> = stored.split(|&byte| byte == 0).collect();
        let record = |[path, hash, read]: &[&[u8]; 3]| {
            let read = [Read::BeforeItChanged, Read::AsItIs].into_iter().find(|it| *read == [*it as u8 + 1]);
            let record = Record { hash: String::from_utf8_lossy(hash).into(), read: read.unwrap_or_default() };
            (OsStr::from_bytes(path).into(), record)
        };
        let records = fields.as_chunks().0.iter().map(record).collect();
        let worktree = Self { folder, snapshot, model: None, records };
        if worktree.records.is_empty() {
            files::remove(&worktree.folder)?;
        }
        files::make_folder(&worktree.folder)?;
        Checkpoint::recover(&worktree.folder, &worktree.tree())?;
        Ok(worktree)
    }

    /// A further copy, in `folder`. A new one starts with this one's build folders, so its dependencies are built.
    pub fn sibling(&self, folder: PathBuf) -> Result<Self> {
        let mut sibling = Self { model: Some(self.folder.join(BACKUP)), ..Self::open(folder, self.snapshot)? };
        if sibling.records.is_empty() {
            let folders = self.snapshot.entries.iter().filter(|(_, entry)| entry.content.is_none());
            let children =
                folders.flat_map(|(path, _)| fs::read_dir(self.mirror(path)).into_iter().flatten().flatten());
            for build in children.map(|child| child.path()).filter(|child| language::is_build_folder(child)) {
                copy_build(&build, &sibling.tree().join(build.strip_prefix(self.tree()).unwrap_or(&build)))?;
            }
        }
        sibling.sync_except_sources()?;
        Ok(sibling)
    }

    /// The top of the copy.
    pub fn tree(&self) -> PathBuf {
        self.folder.join("tree")
    }

    pub fn folders(&self) -> Folders {
        Folders(self.folder.clone())
    }

    /// Where the copy of the user's absolute `path` is. Whole paths are kept, so that `../` leads where it did.
    pub fn mirror(&self, path: &Path) -> PathBuf {
        self.tree().join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Where the copy of a source file is.
    pub fn locate(&self, source: &SourcePath) -> PathBuf {
        self.mirror(self.snapshot.locate(source))
    }

    /// Notes how the copy is now, so that what trials do to it can be undone.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        Checkpoint::recover(&self.folder, &self.tree())?;
        Checkpoint::take(&self.folder, self.tree())
    }

    /// Makes the copy equal to the snapshot with `overlay` on it.
    pub fn sync(&mut self, overlay: &Overlay) -> Result<()> {
        Checkpoint::recover(&self.folder, &self.tree())?;
        self.update(self.outdated(overlay))
    }

    /// Leaves the mutable files to the first build, which may want them as they are.
    pub fn sync_except_sources(&mut self) -> Result<()> {
        let no_overlay = Overlay::new();
        let mut changed = self.outdated(&no_overlay);
        changed.retain(|(path, ..)| self.snapshot.source_at(path).is_none() || !self.mirror(path).exists());
        self.update(changed)
    }

    fn update(&mut self, mut changed: Vec<Outdated<'a, '_>>) -> Result<()> {
        let gone: Vec<_> = self.records.keys().filter(|path| !self.snapshot.holds(path)).cloned().collect();
        if changed.is_empty() && gone.is_empty() {
            return Ok(());
        }

        // If we are killed from here on, the next run must trust none of these files.
        for path in gone.iter().chain(changed.iter().map(|(path, ..)| *path)) {
            let record = self.records.entry(path.clone()).or_default();
            record.hash.clear();
            record.read = if record.read == Read::Never { Read::Never } else { Read::BeforeItChanged };
        }
        self.save()?;
        for path in gone.iter().rev() {
            let copy = self.mirror(path);
            let is_behind_link = copy.parent().is_some_and(|it| it.canonicalize().is_ok_and(|real| real != it));
            if !self.snapshot.holds_under(path) && !is_behind_link {
                files::remove(&copy)?;
            }
            self.records.remove(path);
        }
        changed.sort_by_key(|(path, entry, ..)| self.build_order(path, entry));
        for (path, entry, text, hash) in &changed {
            interrupt::check()?;
            if self.write(path, entry, *text)? {
                self.records.entry((*path).clone()).or_default().hash.clone_from(hash);
            }
        }
        let is_affected = |other: &Path| {
            let affects = |changed: &Path| language::ALL.iter().any(|language| language.may_affect(changed, other));
            changed.iter().any(|(path, ..)| affects(path))
        };
        self.renew(is_affected)?;
        self.save()
    }

    /// Build tools go by the time of a file. Each gets the present, so that no older build passes for current, in the
    /// order of the user's own times and with the sources last, so that a stale program that was copied stays stale.
    fn build_order(&self, path: &Path, entry: &Entry) -> impl Ord + use<> {
        (self.snapshot.source_at(path).is_some(), entry.modified)
    }

    /// Tells whether the copy now has what the snapshot says.
    fn write(&self, path: &Path, entry: &Entry, text: Option<&str>) -> Result<bool> {
        let copy = self.mirror(path);
        let write = |text: &str| files::write(&copy, text.as_bytes(), entry.mode, SystemTime::now());
        match (text, &entry.content) {
            (Some(text), _) => write(text)?,
            (_, Some(Content::Text(text) | Content::Rewritten(text))) => write(text)?,
            (_, Some(Content::Link(target))) => files::link(&copy, target)?,
            (_, Some(Content::Inherited)) => files::remove(&copy)?,
            (_, None) => files::make_folder(&copy)?,
            (_, Some(Content::Copy(original))) => {
                let modelled = self.model.as_ref().map(|model| model.join(path.strip_prefix("/").unwrap_or(path)));
                let from = modelled.filter(|file| file.is_file()).unwrap_or(original.clone());
                files::write(&copy, File::open(&from).cannot("read", &from)?, entry.mode, SystemTime::now())?;
                return Ok(if from == *original {
                    self.snapshot.is_unchanged(original, entry)
                } else {
                    !self.snapshot.is_outdated()
                });
            }
        }
        Ok(true)
    }

    fn outdated<'o>(&self, overlay: &'o Overlay) -> Vec<Outdated<'a, 'o>> {
        let wanted = self.snapshot.entries.iter().map(|(path, entry)| {
            let text = self.snapshot.source_at(path).and_then(|source| overlay.get(source)).map(String::as_str);
            (path, entry, text, text.map_or_else(|| entry.hash.clone(), |text| Hash::of(text).hex()))
        });
        let is_current = |path: &Path, entry: &Entry, hash: &str| {
            self.records.get(path).is_some_and(|record| record.hash == hash)
                && (matches!(entry.content, Some(Content::Inherited)) || self.mirror(path).symlink_metadata().is_ok())
        };
        wanted.filter(|(path, entry, _, hash)| !is_current(path, entry, hash)).collect()
    }

    /// Makes the `chosen` files look new to a build tool.
    pub fn renew(&self, chosen: impl Fn(&Path) -> bool) -> Result<()> {
        let is_file = |entry: &Entry| matches!(entry.content, Some(Content::Copy(_) | Content::Text(_)));
        let mut entries: Vec<_> =
            self.snapshot.entries.iter().filter(|(path, it)| is_file(it) && chosen(path)).collect();
        entries.sort_by_key(|(path, entry)| self.build_order(path, entry));
        for copy in entries.into_iter().map(|(path, _)| self.mirror(path)) {
            File::open(&copy).and_then(|file| file.set_modified(SystemTime::now())).cannot("write", &copy)?;
        }
        Ok(())
    }

    /// Follows which files of the copy are read from now on.
    pub fn watch(&self) -> Reads {
        Reads::watch(&Vec::from_iter(self.snapshot.paths().map(|path| self.mirror(path))))
    }

    /// The user's paths of the files that a build must read again when they change.
    fn followed(&self) -> Vec<&'a Path> {
        let snapshot = self.snapshot;
        snapshot.sources().map(|source| snapshot.locate(source)).chain(snapshot.untracked()).collect()
    }

    /// Notes that a build has read these copies, or may have read any.
    pub fn note_reads(&mut self, copies: Option<&BTreeSet<PathBuf>>) -> Result<()> {
        for path in self.followed() {
            if copies.is_none_or(|copies| copies.contains(&self.mirror(path))) {
                self.records.entry(path.to_owned()).or_default().read = Read::AsItIs;
            }
        }
        self.save()
    }

    /// Whether builds have read a source file as it is now.
    pub fn is_built(&self, source: &SourcePath) -> bool {
        self.records.get(self.snapshot.locate(source)).is_some_and(|record| record.read == Read::AsItIs)
    }

    /// Whether any `chosen` file has changed since a build read it.
    pub fn has_changed(&self, chosen: impl Fn(&Path) -> bool) -> bool {
        self.records.iter().any(|(path, record)| record.read == Read::BeforeItChanged && chosen(path))
    }

    /// Whether a source that builds read has changed, and the last build did not read it again. Says so only once.
    pub fn take_overlooked(&mut self) -> bool {
        let overlooked = self.records.values_mut().filter(|record| record.read == Read::BeforeItChanged);
        overlooked.map(|record| record.read = Read::Never).count() > 0
    }

    fn save(&self) -> Result<()> {
        let mut stored = Vec::new();
        for (path, Record { hash, read }) in &self.records {
            stored.extend([path.as_os_str().as_bytes(), hash.as_bytes(), &[*read as u8 + 1], &[]].join(&0));
        }
        let (draft, file) = (self.folder.join("draft"), self.folder.join(RECORDS));
        fs::write(&draft, stored).and_then(|()| fs::rename(&draft, &file)).cannot("write", &file)
    }
}

/// Copies a build folder with its times, which keep it current. Incremental state is tied to its old place.
fn copy_build(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from).into_iter().filter_entry(|entry| entry.file_name() != "incremental").flatten() {
        interrupt::check()?;
        let (path, metadata) = (entry.path(), entry.path().symlink_metadata().cannot("read", entry.path())?);
        let copy: PathBuf = to.join(path.strip_prefix(from).unwrap_or(path)).components().collect();
        if metadata.is_dir() {
            files::make_folder(&copy)?;
        } else if metadata.is_symlink() {
            files::link(&copy, &fs::read_link(path).cannot("read", path)?)?;
        } else if metadata.is_file() {
            let modified = metadata.modified().cannot("read", path)?;
            files::write(&copy, File::open(path).cannot("read", path)?, metadata.mode(), modified)?;
        }
    }
    Ok(())
}
