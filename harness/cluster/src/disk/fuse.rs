//! Serves a disk to its node through FUSE.
//!
//! The kernel checks that a name to create is free and that the kinds of a rename fit, and keeps the locks itself.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use fuser::{
    BsdFileFlags, Errno, FileAttr, FileHandle, FileType, Filesystem, FopenFlags, Generation, INodeNo, LockOwner,
    OpenFlags, Owner, RenameFlags, ReplyAttr, ReplyCreate, ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry,
    ReplyOpen, ReplyStatfs, ReplyWrite, Request, TimeOrNow, WriteFlags,
};
use nix::libc;
use nix::unistd::{getegid, geteuid};

use super::content::SECTOR;
use super::device::{Disk, Failure};
use super::names::{Entry, Name, Number};
use super::tree::{Inode, Tree};
use crate::moments::Moment;
use crate::sync::lock;

/// Only this mount changes the disk, so the kernel may remember what it has learned.
const VALID: Duration = Duration::from_secs(3600);
/// The size that the disk claims to have, in blocks of 4 KiB. It takes memory only for what is written.
const BLOCKS: u64 = 1 << 24;
/// In bytes.
const LONGEST_NAME: u32 = 255;

type Result<T> = std::result::Result<T, Errno>;

pub struct Server {
    disk: Disk,
    /// What each open folder held when its listing began, so that a change meanwhile neither hides nor repeats a name.
    listings: Mutex<HashMap<u64, Vec<Listed>>>,
    /// For each open file, how many of its failed syncs it need not report. As on Linux, each handle reports them.
    reported: Mutex<HashMap<u64, u32>>,
    next_handle: AtomicU64,
}

type Listed = (OsString, Number, FileType);

fn errno(error: nix::errno::Errno) -> Errno {
    Errno::from_i32(error as i32)
}

fn name(folder: INodeNo, name: &OsStr) -> Name {
    (folder.0, name.to_owned())
}

fn attributes(tree: &Tree, file: Number) -> Result<FileAttr> {
    let &Inode { kind, mode, modified, ref content } = tree.inodes.get(&file).ok_or(Errno::ENOENT)?;
    Ok(FileAttr {
        ino: INodeNo(file),
        size: content.length(),
        blocks: content.length().div_ceil(SECTOR),
        atime: modified,
        mtime: modified,
        ctime: modified,
        crtime: modified,
        kind,
        perm: mode,
        nlink: if kind == FileType::Directory { 1 } else { tree.names.folders(file).len() as u32 },
        uid: geteuid().as_raw(),
        gid: getegid().as_raw(),
        rdev: 0,
        blksize: 4096,
        flags: 0,
    })
}

fn entry(reply: ReplyEntry, result: Result<FileAttr>) {
    match result {
        Ok(attributes) => reply.entry(&VALID, &attributes, Generation(0)),
        Err(error) => reply.error(error),
    }
}

fn done(reply: ReplyEmpty, result: Result<()>) {
    match result {
        Ok(()) => reply.ok(),
        Err(error) => reply.error(error),
    }
}

fn find(tree: &Tree, name: &Name) -> Result<Number> {
    if name.1.len() > LONGEST_NAME as usize {
        return Err(Errno::ENAMETOOLONG);
    }
    tree.names.find(name).ok_or(Errno::ENOENT)
}

/// A folder that is to lose its name must be empty.
fn require_empty(tree: &Tree, name: &Name) -> Result<()> {
    let has_names = tree.names.find(name).is_some_and(|folder| tree.names.list(folder).next().is_some());
    if has_names { Err(Errno::ENOTEMPTY) } else { Ok(()) }
}

fn renaming(tree: &Tree, from: Name, to: Name, flags: RenameFlags) -> Result<Vec<Entry>> {
    let moved = find(tree, &from)?;
    if flags == RenameFlags::RENAME_EXCHANGE {
        return Ok(vec![(from, Some(find(tree, &to)?)), (to, Some(moved))]);
    }
    if !RenameFlags::RENAME_NOREPLACE.contains(flags) {
        return Err(Errno::EINVAL);
    }
    require_empty(tree, &to)?;
    Ok(vec![(from, None), (to, Some(moved))])
}

fn listing(tree: &Tree, folder: Number) -> Vec<Listed> {
    let parent = tree.names.parent(folder).unwrap_or(folder);
    let dots = [(".".into(), folder, FileType::Directory), ("..".into(), parent, FileType::Directory)];
    let children = tree.names.list(folder).map(|((_, child), file)| (child.clone(), file, tree.inodes[&file].kind));
    dots.into_iter().chain(children).collect()
}

impl Server {
    pub fn new(disk: Disk) -> Self {
        Self { disk, listings: Mutex::default(), reported: Mutex::default(), next_handle: AtomicU64::new(0) }
    }

    fn make(&self, name: Option<Name>, kind: FileType, mode: u32) -> Result<FileAttr> {
        self.disk.risk(Failure::Full).map_err(errno)?;
        self.disk.with(|tree| {
            let file = tree.create(kind, (mode & 0o7777) as u16);
            if let Some(name) = name {
                tree.names.change(vec![(name, Some(file))]);
            }
            attributes(tree, file)
        })
    }

    fn change<T>(&self, file: INodeNo, change: impl FnOnce(&mut Inode) -> T) -> Result<T> {
        self.disk.with(|tree| tree.inodes.get_mut(&file.0).map(change).ok_or(Errno::ENOENT))
    }

    fn new_handle(&self) -> FileHandle {
        FileHandle(self.next_handle.fetch_add(1, Ordering::Relaxed))
    }

    fn failed_syncs(&self, file: INodeNo) -> u32 {
        self.change(file, |inode| inode.content.failed_syncs()).unwrap_or(0)
    }

    fn open_file(&self, file: INodeNo) -> FileHandle {
        let handle = self.new_handle();
        lock(&self.reported).insert(handle.0, self.failed_syncs(file));
        handle
    }

    fn reply_created(&self, reply: ReplyCreate, result: Result<FileAttr>) {
        match result {
            Ok(made) => {
                reply.created(&VALID, &made, Generation(0), self.open_file(made.ino), FopenFlags::FOPEN_KEEP_CACHE)
            }
            Err(error) => reply.error(error),
        }
    }

    /// Gives the error of a full disk, if `file` is to grow to `end`.
    fn make_room(&self, file: INodeNo, end: u64) -> Result<()> {
        let grows = end > self.change(file, |inode| inode.content.length())?;
        if grows { self.disk.risk(Failure::Full).map_err(errno) } else { Ok(()) }
    }

    fn store(&self, file: INodeNo, offset: u64, bytes: &[u8]) -> Result<()> {
        self.make_room(file, offset + bytes.len() as u64)?;
        self.disk.risk(Failure::Writes).map_err(errno)?;
        self.change(file, |inode| {
            inode.content.write(offset, bytes);
            inode.modified = SystemTime::now();
        })
    }

    fn remove(&self, name: Name) -> Result<()> {
        self.disk.with(|tree| {
            require_empty(tree, &name)?;
            tree.names.change(vec![(name, None)]);
            Ok(())
        })
    }
}

// The trait's long lists of arguments would take a line each.
#[rustfmt::skip]
impl Filesystem for Server {
    fn lookup(&self, _: &Request, folder: INodeNo, child: &OsStr, reply: ReplyEntry) {
        entry(reply, self.disk.with(|tree| attributes(tree, find(tree, &name(folder, child))?)));
    }

    fn forget(&self, _: &Request, file: INodeNo, _: u64) {
        self.disk.with(|tree| tree.release(file.0));
    }

    fn getattr(&self, _: &Request, file: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        match self.disk.with(|tree| attributes(tree, file.0)) {
            Ok(attributes) => reply.attr(&VALID, &attributes),
            Err(error) => reply.error(error),
        }
    }

    fn setattr(
        &self, request: &Request, file: INodeNo, mode: Option<u32>, _: Option<u32>, _: Option<u32>, size: Option<u64>,
        _: Option<TimeOrNow>, modified: Option<TimeOrNow>, _: Option<SystemTime>, _: Option<FileHandle>,
        _: Option<SystemTime>, _: Option<SystemTime>, _: Option<SystemTime>, _: Option<BsdFileFlags>, _: bool,
        reply: ReplyAttr,
    ) {
        let _ = self.change(file, |inode| {
            inode.mode = mode.map_or(inode.mode, |mode| (mode & 0o7777) as u16);
            size.into_iter().for_each(|size| inode.content.set_length(size));
            inode.modified = match modified {
                Some(TimeOrNow::SpecificTime(time)) => time,
                None if size.is_none() => inode.modified,
                _ => SystemTime::now(),
            };
        });
        self.getattr(request, file, None, reply);
    }

    fn mknod(&self, _: &Request, folder: INodeNo, child: &OsStr, mode: u32, _: u32, _: u32, _: Owner, reply: ReplyEntry) {
        let kind = match mode & libc::S_IFMT {
            libc::S_IFSOCK => FileType::Socket,
            libc::S_IFIFO => FileType::NamedPipe,
            _ => FileType::RegularFile,
        };
        entry(reply, self.make(Some(name(folder, child)), kind, mode));
    }

    fn mkdir(&self, _: &Request, folder: INodeNo, child: &OsStr, mode: u32, _: u32, _: Owner, reply: ReplyEntry) {
        entry(reply, self.make(Some(name(folder, child)), FileType::Directory, mode));
    }

    fn create(
        &self, _: &Request, folder: INodeNo, child: &OsStr, mode: u32, _: u32, _: i32, _: bool, _: Owner, reply: ReplyCreate,
    ) {
        self.reply_created(reply, self.make(Some(name(folder, child)), FileType::RegularFile, mode));
    }

    fn tmpfile(&self, _: &Request, _: INodeNo, mode: u32, _: u32, _: i32, _: bool, _: Owner, reply: ReplyCreate) {
        // The kernel takes one link away from a new file that has no name.
        let made = self.make(None, FileType::RegularFile, mode);
        self.reply_created(reply, made.map(|attributes| FileAttr { nlink: 1, ..attributes }));
    }

    fn symlink(&self, _: &Request, folder: INodeNo, child: &OsStr, target: &Path, _: Owner, reply: ReplyEntry) {
        let made = self.make(Some(name(folder, child)), FileType::Symlink, 0o777).and_then(|link| {
            self.change(link.ino, |inode| {
                inode.content.write(0, target.as_os_str().as_bytes());
                inode.content.sync();
                FileAttr { size: inode.content.length(), ..link }
            })
        });
        entry(reply, made);
    }

    fn readlink(&self, request: &Request, link: INodeNo, reply: ReplyData) {
        self.read(request, link, FileHandle(0), 0, u32::MAX, OpenFlags(0), None, reply);
    }

    fn link(&self, _: &Request, file: INodeNo, folder: INodeNo, child: &OsStr, reply: ReplyEntry) {
        self.disk.with(|tree| tree.names.change(vec![(name(folder, child), Some(file.0))]));
        entry(reply, self.disk.with(|tree| attributes(tree, file.0)));
    }

    fn unlink(&self, _: &Request, folder: INodeNo, child: &OsStr, reply: ReplyEmpty) {
        done(reply, self.remove(name(folder, child)));
    }

    fn rmdir(&self, _: &Request, folder: INodeNo, child: &OsStr, reply: ReplyEmpty) {
        done(reply, self.remove(name(folder, child)));
    }

    fn rename(
        &self, _: &Request, folder: INodeNo, child: &OsStr, new_folder: INodeNo, new_child: &OsStr, flags: RenameFlags,
        _: Option<Owner>, reply: ReplyEmpty,
    ) {
        let result = self.disk.with(|tree| {
            let entries = renaming(tree, name(folder, child), name(new_folder, new_child), flags)?;
            tree.names.change(entries);
            Ok(())
        });
        self.disk.announce(Moment::Rename);
        done(reply, result);
    }

    fn open(&self, _: &Request, file: INodeNo, _: OpenFlags, _: bool, reply: ReplyOpen) {
        reply.opened(self.open_file(file), FopenFlags::FOPEN_KEEP_CACHE);
    }

    fn release(
        &self, _: &Request, _: INodeNo, handle: FileHandle, _: OpenFlags, _: Option<LockOwner>, _: bool, reply: ReplyEmpty,
    ) {
        lock(&self.reported).remove(&handle.0);
        reply.ok();
    }

    fn read(
        &self, _: &Request, file: INodeNo, _: FileHandle, offset: u64, size: u32, _: OpenFlags, _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        match self.change(file, |inode| inode.content.read(offset, size.into())) {
            Ok(bytes) => reply.data(&bytes),
            Err(error) => reply.error(error),
        }
    }

    fn write(
        &self, request: &Request, file: INodeNo, _: FileHandle, offset: u64, bytes: &[u8], _: WriteFlags,
        flags: OpenFlags, _: Option<LockOwner>, reply: ReplyWrite,
    ) {
        if let Err(error) = self.store(file, offset, bytes) {
            return reply.error(error);
        }
        self.disk.announce(Moment::Write);
        if offset % SECTOR + bytes.len() as u64 > SECTOR {
            self.disk.announce(Moment::LongWrite);
        }
        // The kernel follows such a write with a sync, and does not say that only these bytes are meant.
        if flags.0 & libc::O_DSYNC != 0 {
            self.disk.narrow_next_sync(request.pid(), file.0, offset..offset + bytes.len() as u64);
        }
        reply.written(bytes.len() as u32);
    }

    fn fallocate(&self, _: &Request, file: INodeNo, _: FileHandle, offset: u64, length: u64, mode: i32, reply: ReplyEmpty) {
        let zeroing = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_ZERO_RANGE;
        if mode & !(zeroing | libc::FALLOC_FL_KEEP_SIZE) != 0 {
            return reply.error(Errno::EOPNOTSUPP);
        }
        let end = offset.saturating_add(length);
        if mode & libc::FALLOC_FL_PUNCH_HOLE == 0 && let Err(error) = self.make_room(file, end) {
            return reply.error(error);
        }
        done(reply, self.change(file, |Inode { content, .. }| {
            if mode & zeroing != 0 {
                content.punch(offset..end);
            }
            if mode & libc::FALLOC_FL_KEEP_SIZE == 0 && end > content.length() {
                content.set_length(end);
            }
        }));
    }

    fn fsync(&self, request: &Request, file: INodeNo, handle: FileHandle, _: bool, reply: ReplyEmpty) {
        let result = self.disk.sync(request.pid(), file.0).map_err(errno);
        let failed = self.failed_syncs(file);
        let reported = lock(&self.reported).get_mut(&handle.0).map(|reported| std::mem::replace(reported, failed));
        done(reply, if reported.is_some_and(|reported| reported < failed) { Err(Errno::EIO) } else { result });
    }

    fn fsyncdir(&self, request: &Request, folder: INodeNo, handle: FileHandle, is_data_only: bool, reply: ReplyEmpty) {
        self.fsync(request, folder, handle, is_data_only, reply);
    }

    fn opendir(&self, _: &Request, _: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        reply.opened(self.new_handle(), FopenFlags::empty());
    }

    fn readdir(&self, _: &Request, folder: INodeNo, handle: FileHandle, offset: u64, mut reply: ReplyDirectory) {
        let mut listings = lock(&self.listings);
        if offset == 0 {
            listings.remove(&handle.0);
        }
        let entries = listings.entry(handle.0).or_insert_with(|| self.disk.with(|tree| listing(tree, folder.0)));
        for (next, (child, file, kind)) in (1..).zip(&*entries).skip(offset as usize) {
            let is_full = reply.add(INodeNo(*file), next, *kind, child);
            if is_full {
                break;
            }
        }
        reply.ok();
    }

    fn releasedir(&self, _: &Request, _: INodeNo, handle: FileHandle, _: OpenFlags, reply: ReplyEmpty) {
        lock(&self.listings).remove(&handle.0);
        reply.ok();
    }

    fn statfs(&self, _: &Request, _: INodeNo, reply: ReplyStatfs) {
        let free = if self.disk.is_full() { 0 } else { BLOCKS };
        reply.statfs(BLOCKS, free, free, BLOCKS, BLOCKS, 4096, LONGEST_NAME, 4096);
    }
}
