//! A node's folder. As in POSIX, syncing a file makes its bytes durable, and syncing the folder its name.

mod content;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use self::content::{Content, Edit};
use super::counts::{Counter, Counters};
use super::random::{PerMille, Random};

type Inode = u32;

/// A change to the folder. Each is atomic. A crash may keep any of those that are not durable, but only together with
/// the earlier changes of the same names.
#[derive(Clone, Copy, Debug)]
enum Naming<F> {
    Create(F, Inode),
    Rename { from: F, to: F, inode: Inode },
    Remove(F),
}

impl<F: Copy> Naming<F> {
    fn names(self) -> [F; 2] {
        match self {
            Self::Create(file, _) | Self::Remove(file) => [file, file],
            Self::Rename { from, to, .. } => [from, to],
        }
    }

    /// The name that it gives, and to which file.
    fn link(self) -> Option<(F, Inode)> {
        match self {
            Self::Create(file, inode) | Self::Rename { to: file, inode, .. } => Some((file, inode)),
            Self::Remove(_) => None,
        }
    }
}

/// What a sync makes durable once it finishes: the first so many changes to a file, or to the folder.
#[derive(Clone, Copy, Debug)]
pub struct Flush {
    file: Option<Inode>,
    count: u64,
}

#[derive(Debug)]
pub struct Disk<F> {
    /// Oldest first. A node has only a few files.
    contents: Vec<(Inode, Content)>,
    next_inode: Inode,
    /// The names as a process sees them.
    names: Vec<(F, Inode)>,
    durable_names: Vec<(F, Inode)>,
    pending: VecDeque<Naming<F>>,
    /// How many changes have ever left `pending`.
    settled: u64,
    pub random: Random,
}

impl<F: Copy + Eq> Disk<F> {
    pub fn new(random: Random) -> Self {
        Self {
            contents: Vec::new(),
            next_inode: 0,
            names: Vec::new(),
            durable_names: Vec::new(),
            pending: VecDeque::new(),
            settled: 0,
            random,
        }
    }

    pub fn names(&self) -> Vec<F> {
        self.names.iter().map(|&(file, _)| file).collect()
    }

    pub fn files(&self) -> Vec<(F, Vec<u8>)> {
        let read = |inode| self.contents.iter().find(|(id, _)| *id == inode).map(|(_, content)| content.read());
        self.names.iter().map(|&(file, inode)| (file, read(inode).unwrap_or_default())).collect()
    }

    /// The files, with one bit flipped. It is at most `reach` after a byte that is not 0, since holes hold nothing.
    pub fn rotten_files(&mut self, reach: u8) -> Vec<(F, Vec<u8>)> {
        let mut files = self.files();
        let file = self.random.below(files.len() as u64) as usize;
        if let Some((_, bytes)) = files.get_mut(file)
            && let Some(at) = self.random.among((0..bytes.len()).filter(|&at| bytes[at] != 0))
        {
            let offset = if reach > 0 { self.random.between(0, reach.into()) as usize } else { 0 };
            let at = (at + offset).min(bytes.len() - 1);
            bytes[at] ^= 1 << self.random.below(8);
        }
        files
    }

    pub fn write(&mut self, file: F, offset: usize, bytes: Vec<u8>) {
        self.open(file).1.edit(Edit::Write { offset, bytes });
    }

    pub fn set_length(&mut self, file: F, length: usize) {
        self.open(file).1.edit(Edit::SetLength(length));
    }

    pub fn rename(&mut self, from: F, to: F) {
        let inode = self.open(from).0;
        self.name(Naming::Rename { from, to, inode });
    }

    pub fn remove(&mut self, file: F) {
        self.name(Naming::Remove(file));
    }

    pub fn begin_sync(&mut self, file: F) -> Flush {
        let (inode, content) = self.open(file);
        Flush { file: Some(inode), count: content.begin_sync() }
    }

    pub fn begin_folder_sync(&self) -> Flush {
        Flush { file: None, count: self.settled + self.pending.len() as u64 }
    }

    pub fn finish_sync(&mut self, Flush { file, count }: Flush) {
        let Some(inode) = file else {
            while self.settled < count
                && let Some(naming) = self.pending.pop_front()
            {
                apply(&mut self.durable_names, naming);
                self.settled += 1;
            }
            return self.drop_nameless();
        };
        if let Some(content) = self.content(inode) {
            content.finish_sync(count);
        }
    }

    /// Makes everything durable, as a clean shutdown does.
    pub fn flush(&mut self) {
        for (_, content) in &mut self.contents {
            let count = content.begin_sync();
            content.finish_sync(count);
        }
        self.finish_sync(self.begin_folder_sync());
    }

    /// With the odds `ordered`, each file's writes reach the disk in order.
    pub fn lose_power(&mut self, ordered: PerMille, counters: &mut Counters) {
        self.lose_names(counters);
        self.names.clone_from(&self.durable_names);
        self.drop_nameless();
        let is_ordered = ordered > 0 && self.random.chance(ordered);
        for (_, content) in &mut self.contents {
            if is_ordered {
                content.keep_some(&mut self.random, counters);
            }
            content.lose_power(&mut self.random, counters);
        }
    }

    fn lose_names(&mut self, counters: &mut Counters) {
        let drawn: Vec<_> = self.pending.drain(..).map(|naming| (naming, self.random.one_in(2))).collect();
        self.settled += drawn.len() as u64;
        let mut kept: Vec<Naming<F>> = Vec::new();
        for (naming, is_drawn) in drawn.into_iter().rev() {
            let is_needed = kept.iter().flat_map(|later| later.names()).any(|name| naming.names().contains(&name));
            if is_drawn || is_needed {
                kept.push(naming);
            }
            if !is_drawn {
                counters.add(Counter::LostName);
            }
        }
        kept.into_iter().rev().for_each(|naming| apply(&mut self.durable_names, naming));
    }

    /// Creates the file if need be.
    fn open(&mut self, file: F) -> (Inode, &mut Content) {
        let inode = self.names.iter().find(|(name, _)| *name == file).map(|&(_, inode)| inode).unwrap_or_else(|| {
            let inode = self.next_inode;
            self.next_inode += 1;
            self.contents.push((inode, Content::default()));
            self.name(Naming::Create(file, inode));
            inode
        });
        (inode, self.content(inode).expect("a file is kept while it has a name"))
    }

    fn content(&mut self, inode: Inode) -> Option<&mut Content> {
        self.contents.iter_mut().find(|(id, _)| *id == inode).map(|(_, content)| content)
    }

    fn name(&mut self, naming: Naming<F>) {
        apply(&mut self.names, naming);
        self.pending.push_back(naming);
    }

    fn drop_nameless(&mut self) {
        self.contents.retain(|&(inode, _)| {
            let names_it = |naming: &Naming<F>| naming.link().is_some_and(|(_, id)| id == inode);
            self.durable_names.iter().any(|&(_, id)| id == inode) || self.pending.iter().any(names_it)
        });
    }
}

fn apply<F: Copy + Eq>(names: &mut Vec<(F, Inode)>, naming: Naming<F>) {
    names.retain(|(name, _)| !naming.names().contains(name));
    names.extend(naming.link());
}
