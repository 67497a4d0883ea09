//! The files and folders of a disk, with the names that are not durable yet.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::time::SystemTime;

use fuser::FileType;
use harness::Random;

use super::content::{Content, Loss};

pub type Number = u64;
pub const ROOT: Number = 1;

/// A name in a folder.
pub type Name = (Number, OsString);
type Names = BTreeMap<Name, Number>;

#[derive(Clone, Debug)]
pub struct Inode {
    pub kind: FileType,
    pub mode: u16,
    pub modified: SystemTime,
    /// For a symbolic link, its target.
    pub content: Content,
}

/// A file gains a name, loses one, or both at once. A power cut may keep any of those that are not durable.
#[derive(Clone, Debug)]
struct Naming {
    file: Number,
    from: Option<Name>,
    to: Option<Name>,
}

#[derive(Debug)]
pub struct Tree {
    pub inodes: BTreeMap<Number, Inode>,
    next: Number,
    names: Names,
    durable_names: Names,
    pending: Vec<Naming>,
}

impl Naming {
    fn apply(&self, names: &mut Names) {
        if let Some(from) = &self.from {
            // If an earlier rename was lost, the file still has an older name in that folder.
            let is_there = names.get(from) == Some(&self.file);
            let older = || listed(names, from.0).find(|(_, file)| *file == self.file).map(|(name, _)| name.clone());
            let present = if is_there { Some(from.clone()) } else { self.to.as_ref().and_then(|_| older()) };
            present.map(|name| names.remove(&name));
        }
        names.extend(self.to.clone().map(|to| (to, self.file)));
    }

    fn folders(&self) -> BTreeSet<Number> {
        self.from.iter().chain(&self.to).map(|(folder, _)| *folder).collect()
    }
}

fn listed(names: &Names, folder: Number) -> impl Iterator<Item = (&Name, Number)> {
    names.range((folder, OsString::new())..(folder + 1, OsString::new())).map(|(name, file)| (name, *file))
}

impl Tree {
    pub fn new() -> Self {
        let mut tree = Self {
            inodes: BTreeMap::new(),
            next: ROOT,
            names: Names::new(),
            durable_names: Names::new(),
            pending: Vec::new(),
        };
        tree.create(FileType::Directory, 0o700);
        tree
    }

    pub fn find(&self, name: &Name) -> Option<Number> {
        self.names.get(name).copied()
    }

    pub fn list(&self, folder: Number) -> impl Iterator<Item = (&Name, Number)> {
        listed(&self.names, folder)
    }

    /// How many names a file has.
    pub fn links(&self, file: Number) -> usize {
        self.names.values().filter(|&&named| named == file).count()
    }

    /// A new file, with no name yet.
    pub fn create(&mut self, kind: FileType, mode: u16) -> Number {
        self.inodes.insert(self.next, Inode { kind, mode, modified: SystemTime::now(), content: Content::default() });
        self.next += 1;
        self.next - 1
    }

    /// Takes the name `from` away from `file`, and gives it the name `to`.
    pub fn rename(&mut self, file: Number, from: Option<Name>, to: Option<Name>) {
        let naming = Naming { file, from, to };
        naming.apply(&mut self.names);
        self.pending.push(naming);
    }

    /// Makes a file's bytes durable, or a folder's names. A move between folders takes the other's earlier names along.
    pub fn sync(&mut self, file: Number) {
        self.inodes.entry(file).and_modify(|inode| inode.content.sync());
        let (mut folders, mut is_due) = (BTreeSet::from([file]), vec![false; self.pending.len()]);
        for (naming, is_due) in self.pending.iter().zip(&mut is_due).rev() {
            *is_due = !naming.folders().is_disjoint(&folders);
            folders.extend(naming.folders().into_iter().filter(|_| *is_due));
        }
        let mut is_due = is_due.into_iter();
        let due = self.pending.extract_if(.., |_| is_due.next() == Some(true));
        due.for_each(|naming| naming.apply(&mut self.durable_names));
    }

    pub fn sync_all(&mut self) {
        self.inodes.values_mut().for_each(|inode| inode.content.sync());
        self.pending.drain(..).for_each(|naming| naming.apply(&mut self.durable_names));
    }

    /// Frees a file that no process has open, unless it has a name or may get one back.
    pub fn release(&mut self, file: Number) {
        let pending = self.pending.iter().map(|naming| &naming.file);
        if file != ROOT && self.names.values().chain(self.durable_names.values()).chain(pending).all(|&it| it != file) {
            self.inodes.remove(&file);
        }
    }

    /// What is left after a power cut.
    pub fn after_power_cut(&self, loss: Loss, random: &mut Random) -> Self {
        let mut names = self.durable_names.clone();
        self.pending
            .iter()
            .filter(|_| loss == Loss::Some && random.one_in(2))
            .for_each(|naming| naming.apply(&mut names));
        let named: BTreeSet<_> = names.values().copied().chain([ROOT]).collect();
        let survivor = |(&file, inode): (&Number, &Inode)| {
            let Inode { kind, mode, modified, .. } = *inode;
            (file, Inode { kind, mode, modified, content: inode.content.after_power_cut(loss, random) })
        };
        let inodes = self.inodes.iter().filter(|(file, _)| named.contains(file)).map(survivor).collect();
        Self { inodes, next: self.next, durable_names: names.clone(), names, pending: Vec::new() }
    }
}
