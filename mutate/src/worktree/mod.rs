//! A private copy of the working tree, in which mutants are written, built and run.
//!
//! A [`Snapshot`] lists the user's files, a [`Worktree`] keeps the copy equal to it but for an [`Overlay`] of mutated
//! text, and a [`Seal`] undoes whatever trials do to the copy.

mod cargo;
mod home;
mod seal;
mod snapshot;
mod survey;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::error::{Concerning, Result};
use crate::files;
use crate::hash::Hash;
use crate::process::interrupt;
pub(crate) use cargo::{CargoConfig, workspace_root};
pub(crate) use home::Home;
pub(crate) use seal::Seal;
use snapshot::Entry;
pub(crate) use snapshot::Snapshot;
use survey::Content;

/// Where the copy holds what mirrors nothing of the user's.
const OWN_FOLDER: &str = "/.mutate";

const C_HEADERS: [&str; 7] = ["h", "hh", "hpp", "hxx", "inc", "inl", "def"];
const C_SOURCES: [&str; 4] = ["c", "cc", "cpp", "cxx"];

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own == *extension))
}

fn dependency_folder(name: &str) -> PathBuf {
    Path::new(OWN_FOLDER).join("dependencies").join(name)
}

/// The text that stands in for some files, by the paths of their entries.
pub(crate) type Overlay = BTreeMap<PathBuf, String>;

/// The copy of a project. Its owner holds the lock of its [`Home`].
pub(crate) struct Worktree<'a> {
    home: &'a Home,
    snapshot: &'a Snapshot,
    /// The text from which mutants were made, so that a file that the user edits meanwhile cannot get in.
    originals: BTreeMap<PathBuf, Arc<str>>,
    /// The hash of what was last written at each path; empty where a write may have been cut short.
    written: BTreeMap<PathBuf, String>,
}

impl<'a> Worktree<'a> {
    /// `dir` is the user's folder in which commands run.
    pub(crate) fn open(
        home: &'a Home,
        snapshot: &'a Snapshot,
        dir: &Path,
        originals: BTreeMap<PathBuf, Arc<str>>,
    ) -> Result<Self> {
        Seal::recover(home)?;
        let record = fs::read(home.join("written")).unwrap_or_default();
        let fields: Vec<_> = record.split(|&byte| byte == 0).collect();
        let read = |[path, hash]: &[&[u8]; 2]| (OsStr::from_bytes(path).into(), String::from_utf8_lossy(hash).into());
        let written: BTreeMap<_, _> = fields.as_chunks().0.iter().map(read).collect();
        if written.is_empty() {
            files::remove(&home.tree())?;
        }

        // `CARGO_TARGET_TMPDIR` is brought under the seal.
        let scratch = home.mirror(&Path::new(OWN_FOLDER).join("tmp"));
        files::make_folder(&scratch)?;
        files::link(&home.target().join("tmp"), &scratch)?;
        // Commands may name what cargo builds by its usual path.
        if let Some(usual) = workspace_root(dir).map(|root| root.join("target"))
            && !snapshot.entries.range(usual.clone()..).next().is_some_and(|(path, _)| path.starts_with(&usual))
        {
            files::link(&home.mirror(&usual), &home.target())?;
        }
        Ok(Self { home, snapshot, originals, written })
    }

    /// Makes the copy equal to the snapshot with `overlay` on it, and writes only what differs.
    pub(crate) fn sync(&mut self, overlay: &Overlay) -> Result<()> {
        let mut changed = self.outdated(overlay);
        let is_gone = |path: &&PathBuf| !self.snapshot.entries.contains_key(*path);
        let gone: Vec<_> = self.written.keys().filter(is_gone).cloned().collect();
        if changed.is_empty() && gone.is_empty() {
            return Ok(());
        }

        // If we are killed from here on, the next run must trust none of these files.
        let doubtful = gone.iter().chain(changed.iter().map(|(path, ..)| *path));
        self.written.extend(doubtful.map(|path| (path.clone(), String::new())));
        self.save()?;
        for path in gone.iter().rev() {
            let holds_entries =
                self.snapshot.entries.range(path.clone()..).next().is_some_and(|(next, _)| next.starts_with(path));
            let copy = self.home.mirror(path);
            let is_behind_link =
                copy.parent().is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real != folder));
            if !holds_entries && !is_behind_link {
                files::remove(&copy)?;
            }
            self.written.remove(path);
        }
        // Build tools go by the time of a file. Each gets the present, so that no older build passes for current, in
        // the order of the user's own times, so that a stale program that was copied along stays stale.
        changed.sort_by_key(|(path, entry, _)| {
            (self.originals.contains_key(*path) || has_extension(path, &C_SOURCES), entry.modified)
        });
        for (path, entry, hash) in changed {
            interrupt::check()?;
            let text = overlay.get(path).map(String::as_str).or(self.originals.get(path).map(|text| &**text));
            let copy = self.home.mirror(path);
            let write = |text: &str| files::write(&copy, text.as_bytes(), entry.mode, SystemTime::now());
            match (text, &entry.content) {
                (Some(text), _) => write(text),
                (_, Some(Content::Text(text))) => write(text),
                (_, Some(Content::Link(target))) => files::link(&copy, target),
                (_, Some(Content::Copy(original))) => {
                    files::write(&copy, File::open(original).cannot("read", original)?, entry.mode, SystemTime::now())
                }
                (_, None) => files::make_folder(&copy),
            }?;
            self.written.insert(path.clone(), hash);
        }
        self.save()
    }

    /// The entries to write, each with the hash of what it is to hold.
    fn outdated(&self, overlay: &Overlay) -> Vec<(&'a PathBuf, &'a Entry, String)> {
        let wanted = self.snapshot.entries.iter().map(|(path, entry)| {
            let hash = match (overlay.get(path), &entry.content) {
                (Some(text), _) => Hash::of(text).hex(),
                (None, Some(Content::Link(target))) => Hash::of(&entry.hash).and(target.as_os_str().as_bytes()).hex(),
                (None, _) => entry.hash.clone(),
            };
            (path, entry, hash)
        });
        let (mut outdated, current): (Vec<_>, Vec<_>) = wanted.partition(|(path, _, hash)| {
            self.written.get(*path) != Some(hash) || self.home.mirror(path).symlink_metadata().is_err()
        });
        // Many a Makefile does not know which files include a header, and would leave its mutant out of the build.
        if outdated.iter().any(|(path, ..)| has_extension(path, &C_HEADERS)) {
            outdated.extend(current.into_iter().filter(|(path, ..)| has_extension(path, &C_SOURCES)));
        }
        outdated
    }

    fn save(&self) -> Result<()> {
        let fields = self.written.iter().flat_map(|(path, hash)| [path.as_os_str().as_bytes(), hash.as_bytes()]);
        let (draft, file) = (self.home.join("written.new"), self.home.join("written"));
        fs::write(&draft, fields.collect::<Vec<_>>().join(&0))
            .and_then(|()| fs::rename(&draft, &file))
            .cannot("write", &file)
    }
}
