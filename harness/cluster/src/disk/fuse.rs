//! Serves a disk to its node through FUSE.
//!
//! The kernel checks that a name to create is free and that the kinds of a rename fit, and keeps the locks itself.

use std::ffi::OsStr;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use fuser::{
    BsdFileFlags, Errno, FileAttr, FileHandle, FileType, Filesystem, FopenFlags, Generation, INodeNo, LockOwner,
    OpenFlags, Owner, RenameFlags, ReplyAttr, ReplyCreate, ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry,
    ReplyOpen, ReplyStatfs, ReplyWrite, Request, Session, SessionACL, TimeOrNow, WriteFlags,
};
use nix::libc;
use nix::mount::{MsFlags, mount};
use nix::unistd::{getegid, geteuid};

use super::content::SECTOR;
use super::device::{Aim, Disk};
use super::tree::{Inode, Name, Tree};
use crate::error::{self, Concerning, Facility};

/// Only this mount changes the disk, so the kernel may remember what it has learned.
const VALID: Duration = Duration::from_secs(3600);
/// The size that the disk claims to have, in blocks of 4 KiB. It takes memory only for what is written.
const BLOCKS: u64 = 1 << 24;

type Result<T> = std::result::Result<T, Errno>;

/// The way from one mount to a disk. Each start of a node has its own, so no cache outlives a power cut.
pub struct Connection(File);

impl Connection {
    pub fn open() -> error::Result<Self> {
        File::options().read(true).write(true).open("/dev/fuse").map(Self).needing(Facility::Fuse, "open /dev/fuse")
    }

    pub fn mount(&self, folder: &Path) -> error::Result<()> {
        let options = format!("fd={},rootmode=40000,user_id={},group_id={}", self.0.as_raw_fd(), geteuid(), getegid());
        mount(Some("harness-cluster"), folder, Some("fuse"), MsFlags::MS_NOSUID | MsFlags::MS_NODEV, Some(&*options))
            .needing(Facility::Fuse, "mount a disk")
    }

    /// Serves `disk` until the mount goes away with its node.
    pub fn serve(self, disk: Disk) -> JoinHandle<()> {
        let session =
            move || Session::from_fd(Server(disk), self.0.into(), SessionACL::All, fuser::Config::default())?.run();
        thread::spawn(move || drop(session()))
    }
}

struct Server(Disk);

fn name(folder: INodeNo, name: &OsStr) -> Name {
    (folder.0, name.to_owned())
}

fn attributes(tree: &Tree, file: u64) -> Result<FileAttr> {
    let &Inode { kind, mode, modified, ref content } = tree.inodes.get(&file).ok_or(Errno::ENOENT)?;
    Ok(FileAttr {
        ino: INodeNo(file),
        size: content.length(),
        blocks: content.length().div_ceil(SECTOR as u64),
        atime: modified,
        mtime: modified,
        ctime: modified,
        crtime: modified,
        kind,
        perm: mode,
        nlink: if kind == FileType::Directory { 1 } else { tree.links(file) as u32 },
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

impl Server {
    fn make(&self, name: Name, kind: FileType, mode: u32) -> Result<FileAttr> {
        self.0.with(|tree| {
            let file = tree.create(kind, (mode & 0o7777) as u16);
            tree.rename(file, None, Some(name));
            attributes(tree, file)
        })
    }

    fn change<T>(&self, file: INodeNo, change: impl FnOnce(&mut Inode) -> T) -> Result<T> {
        self.0.with(|tree| tree.inodes.get_mut(&file.0).map(change).ok_or(Errno::ENOENT))
    }

    /// Removes the name `from`, or moves it. A folder that would go must be empty.
    fn unname(&self, from: Name, to: Option<Name>) -> Result<()> {
        self.0.with(|tree| {
            let file = tree.find(&from).ok_or(Errno::ENOENT)?;
            let going = to.as_ref().map_or(Some(file), |to| tree.find(to));
            if going.is_some_and(|folder| tree.list(folder).next().is_some()) {
                return Err(Errno::ENOTEMPTY);
            }
            tree.rename(file, Some(from), to);
            Ok(())
        })
    }
}

// The trait's long lists of arguments would take a line each.
#[rustfmt::skip]
impl Filesystem for Server {
    fn lookup(&self, _: &Request, folder: INodeNo, child: &OsStr, reply: ReplyEntry) {
        entry(reply, self.0.with(|tree| attributes(tree, tree.find(&name(folder, child)).ok_or(Errno::ENOENT)?)));
    }

    fn forget(&self, _: &Request, file: INodeNo, _: u64) {
        self.0.with(|tree| tree.release(file.0));
    }

    fn getattr(&self, _: &Request, file: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        match self.0.with(|tree| attributes(tree, file.0)) {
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
        entry(reply, self.make(name(folder, child), kind, mode));
    }

    fn mkdir(&self, _: &Request, folder: INodeNo, child: &OsStr, mode: u32, _: u32, _: Owner, reply: ReplyEntry) {
        entry(reply, self.make(name(folder, child), FileType::Directory, mode));
    }

    fn create(
        &self, _: &Request, folder: INodeNo, child: &OsStr, mode: u32, _: u32, _: i32, _: bool, _: Owner, reply: ReplyCreate,
    ) {
        match self.make(name(folder, child), FileType::RegularFile, mode) {
            Ok(attributes) => reply.created(&VALID, &attributes, Generation(0), FileHandle(0), FopenFlags::FOPEN_KEEP_CACHE),
            Err(error) => reply.error(error),
        }
    }

    fn symlink(&self, _: &Request, folder: INodeNo, child: &OsStr, target: &Path, _: Owner, reply: ReplyEntry) {
        let made = self.make(name(folder, child), FileType::Symlink, 0o777).and_then(|link| {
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
        self.0.with(|tree| tree.rename(file.0, None, Some(name(folder, child))));
        entry(reply, self.0.with(|tree| attributes(tree, file.0)));
    }

    fn unlink(&self, _: &Request, folder: INodeNo, child: &OsStr, reply: ReplyEmpty) {
        done(reply, self.unname(name(folder, child), None));
    }

    fn rmdir(&self, _: &Request, folder: INodeNo, child: &OsStr, reply: ReplyEmpty) {
        done(reply, self.unname(name(folder, child), None));
    }

    fn rename(
        &self, _: &Request, folder: INodeNo, child: &OsStr, new_folder: INodeNo, new_child: &OsStr, flags: RenameFlags,
        _: Option<Owner>, reply: ReplyEmpty,
    ) {
        if !(flags - RenameFlags::RENAME_NOREPLACE).is_empty() {
            return reply.error(Errno::EINVAL);
        }
        let result = self.unname(name(folder, child), Some(name(new_folder, new_child)));
        self.0.reach(Aim::Rename);
        done(reply, result);
    }

    fn open(&self, _: &Request, _: INodeNo, _: OpenFlags, _: bool, reply: ReplyOpen) {
        reply.opened(FileHandle(0), FopenFlags::FOPEN_KEEP_CACHE);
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
        &self, _: &Request, file: INodeNo, _: FileHandle, offset: u64, bytes: &[u8], _: WriteFlags, flags: OpenFlags,
        _: Option<LockOwner>, reply: ReplyWrite,
    ) {
        let written = self.change(file, |inode| {
            inode.content.write(offset, bytes);
            inode.modified = SystemTime::now();
        });
        self.0.reach(Aim::Write);
        if flags.0 & libc::O_DSYNC != 0 {
            self.0.sync(file.0);
        }
        match written {
            Ok(()) => reply.written(bytes.len() as u32),
            Err(error) => reply.error(error),
        }
    }

    fn fallocate(&self, _: &Request, file: INodeNo, _: FileHandle, offset: u64, length: u64, mode: i32, reply: ReplyEmpty) {
        let end = offset.saturating_add(length);
        done(reply, match mode {
            0 => self.change(file, |inode| inode.content.set_length(end.max(inode.content.length()))),
            libc::FALLOC_FL_KEEP_SIZE => Ok(()),
            _ => Err(Errno::EOPNOTSUPP),
        });
    }

    fn fsync(&self, _: &Request, file: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        self.0.sync(file.0);
        reply.ok();
    }

    fn fsyncdir(&self, request: &Request, folder: INodeNo, handle: FileHandle, is_data_only: bool, reply: ReplyEmpty) {
        self.fsync(request, folder, handle, is_data_only, reply);
    }

    fn syncfs(&self, _: &Request, _: INodeNo, reply: ReplyEmpty) {
        self.0.sync_all();
        reply.ok();
    }

    /// A listing goes by the numbers of the files, so that one which is removed meanwhile hides no other.
    fn readdir(&self, _: &Request, folder: INodeNo, _: FileHandle, offset: u64, mut reply: ReplyDirectory) {
        self.0.with(|tree| {
            let dots = [(1, ".".as_ref(), folder.0), (2, "..".as_ref(), folder.0)];
            let children = tree.list(folder.0).map(|((_, child), file)| (file + 2, child.as_os_str(), file));
            let mut entries: Vec<(u64, &OsStr, u64)> = children.chain(dots).filter(|entry| entry.0 > offset).collect();
            entries.sort_unstable();
            entries.into_iter().any(|(next, child, file)| reply.add(INodeNo(file), next, tree.inodes[&file].kind, child))
        });
        reply.ok();
    }

    fn statfs(&self, _: &Request, _: INodeNo, reply: ReplyStatfs) {
        reply.statfs(BLOCKS, BLOCKS, BLOCKS, BLOCKS, BLOCKS, 4096, 255, 4096);
    }
}
