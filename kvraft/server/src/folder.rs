//! A node's folder: its lock, its files, and the thread that carries out its disk requests in order.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Sender, channel};
use std::thread;

use kvraft::storage::{DiskRequest, File, Ticket};

use crate::error::{Error, Result, cannot};

/// Is locked while a node runs, and says which node the folder belongs to.
const OWNER_FILE: &str = "owner";

pub struct Folder {
    path: PathBuf,
    handles: HashMap<File, fs::File>,
    _lock: fs::File,
}

impl Folder {
    /// Creates the folder if need be. It must not be in use, nor have had another `owner`.
    pub fn open(path: &Path, owner: &str) -> Result<Self> {
        let path = std::path::absolute(path).map_err(cannot(format!("open {}", path.display())))?;
        let (shown, new) = (path.display().to_string(), path.ancestors().take_while(|it| !it.exists()).count());
        fs::create_dir_all(&path).map_err(cannot(format!("create {shown}")))?;
        path.ancestors()
            .skip(1)
            .take(new)
            .try_for_each(sync_folder)
            .map_err(cannot(format!("sync the parent of {shown}")))?;
        let mut lock = open(&path.join(OWNER_FILE)).map_err(cannot(format!("open {shown}")))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Refused(format!("another node is running in {shown}")),
            TryLockError::Error(cause) => cannot(format!("lock {shown}"))(cause),
        })?;
        let mut known = String::new();
        lock.read_to_string(&mut known).map_err(cannot(format!("read the owner of {shown}")))?;
        if known.is_empty() {
            lock.write_all(format!("{owner}\n").as_bytes())
                .and_then(|()| lock.sync_all())
                .map_err(cannot(format!("write to {shown}")))?;
        } else if known.trim() != owner {
            return Err(Error::Refused(format!("{shown} belongs to {}, and this is {owner}", known.trim())));
        }
        Ok(Self { path, handles: HashMap::new(), _lock: lock })
    }

    /// The store's files, with their bytes. Any others are left alone.
    pub fn read(&self) -> Result<Vec<(File, Vec<u8>)>> {
        let mut files = Vec::new();
        let entries = fs::read_dir(&self.path).and_then(|entries| entries.collect::<io::Result<Vec<_>>>());
        for entry in entries.map_err(cannot(format!("read {}", self.path.display())))? {
            if let Ok(file) = entry.file_name().to_string_lossy().parse::<File>() {
                files.push((file, fs::read(entry.path()).map_err(cannot(format!("read {}", entry.path().display())))?));
            }
        }
        Ok(files)
    }

    /// Carries out the requests that are sent to it, and tells `report` of each sync. It stops at the first error, since
    /// a sync that has failed may have lost its data and still succeed the next time.
    pub fn spawn(mut self, report: impl Fn(Result<Ticket>) + Send + 'static) -> Sender<DiskRequest> {
        let (sender, requests) = channel::<DiskRequest>();
        thread::spawn(move || {
            for request in requests {
                match self.carry_out(&request) {
                    Ok(ticket) => ticket.into_iter().for_each(|ticket| report(Ok(ticket))),
                    Err(cause) => {
                        report(Err(cannot(self.describe(&request))(cause)));
                        // The lock is held until the process ends.
                        return std::mem::forget(self);
                    }
                }
            }
        });
        sender
    }

    fn carry_out(&mut self, request: &DiskRequest) -> io::Result<Option<Ticket>> {
        match *request {
            DiskRequest::Write(file, offset, ref bytes) => self.handle(file)?.write_all_at(bytes, offset as u64)?,
            DiskRequest::SetLength(file, length) => self.handle(file)?.set_len(length as u64)?,
            DiskRequest::Rename(from, to) => {
                fs::rename(self.path_of(from), self.path_of(to))?;
                self.handles.remove(&from);
                self.handles.remove(&to);
            }
            DiskRequest::Remove(file) => {
                self.handles.remove(&file);
                fs::remove_file(self.path_of(file))?;
            }
            DiskRequest::Sync(file, ticket) => {
                self.handle(file)?.sync_data()?;
                return Ok(Some(ticket));
            }
            DiskRequest::SyncFolder(ticket) => {
                sync_folder(&self.path)?;
                return Ok(Some(ticket));
            }
        }
        Ok(None)
    }

    fn describe(&self, request: &DiskRequest) -> String {
        let (verb, path) = match *request {
            DiskRequest::Write(file, ..) | DiskRequest::SetLength(file, _) => ("write", self.path_of(file)),
            DiskRequest::Rename(file, _) => ("rename", self.path_of(file)),
            DiskRequest::Remove(file) => ("remove", self.path_of(file)),
            DiskRequest::Sync(file, _) => ("sync", self.path_of(file)),
            DiskRequest::SyncFolder(_) => ("sync", self.path.clone()),
        };
        format!("{verb} {}", path.display())
    }

    fn handle(&mut self, file: File) -> io::Result<&fs::File> {
        let path = self.path_of(file);
        Ok(match self.handles.entry(file) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(open(&path)?),
        })
    }

    fn path_of(&self, file: File) -> PathBuf {
        self.path.join(file.to_string())
    }
}

fn open(path: &Path) -> io::Result<fs::File> {
    fs::File::options().read(true).write(true).create(true).truncate(false).open(path)
}

fn sync_folder(path: &Path) -> io::Result<()> {
    fs::File::open(path)?.sync_all()
}
