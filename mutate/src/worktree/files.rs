//! File operations that never follow a symbolic link into the user's files.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::SystemTime;

use crate::error::{Concerning, Result};
use crate::hash::Hash;

/// Removes whatever is at `path`, if anything is.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match fs::symlink_metadata(path) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(()),
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            unlock(path);
            fs::remove_dir_all(path)
        }),
        _ => fs::remove_file(path),
    }
    .cannot("remove", path)
}

/// Tests of error handling leave read-only folders behind.
fn unlock(folder: &Path) {
    let _ = fs::set_permissions(folder, Permissions::from_mode(0o755));
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).for_each(|entry| unlock(&entry.path()));
}

/// Makes `path` and all above it real folders, in place of any file or link.
pub(crate) fn make_folder(path: &Path) -> Result<()> {
    if path.canonicalize().is_ok_and(|real| real == path) && path.is_dir() {
        return Ok(());
    }
    path.parent().map_or(Ok(()), make_folder)?;
    if !fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir()) {
        remove(path)?;
        fs::create_dir(path).cannot("create", path)?;
    }
    Ok(())
}

/// Puts a new file at `path`.
pub(crate) fn write(path: &Path, mut content: impl io::Read, mode: u32, modified: SystemTime) -> Result<()> {
    make_room(path)?;
    let mut write = || {
        let mut file = File::create_new(path)?;
        io::copy(&mut content, &mut file)?;
        file.set_permissions(Permissions::from_mode(mode))?;
        file.set_modified(modified)
    };
    write().cannot("write", path)
}

/// Makes `path` a symbolic link to `target`, unless it is one.
pub(crate) fn link(path: &Path, target: &Path) -> Result<()> {
    if fs::read_link(path).is_ok_and(|current| current == target) {
        return Ok(());
    }
    make_room(path)?;
    symlink(target, path).cannot("create", path)
}

fn make_room(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), make_folder)?;
    remove(path)
}

/// Creates a folder of files that belong together, and keeps other writers out while the result is open.
pub(crate) fn lock_folder(path: &Path) -> Result<File> {
    let folder = fs::create_dir_all(path).and_then(|()| File::open(path)).cannot("create", path)?;
    // Network file systems lock only files that are open for writing. Each file is still replaced in one step.
    let _ = folder.lock();
    Ok(folder)
}

/// `name` as a file name: itself if it is plain, and otherwise still distinct, on any file system.
pub(crate) fn safe_name(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '_' | '-');
    let safe: String = name.to_lowercase().chars().take(80).map(|c| if is_plain(c) { c } else { '_' }).collect();
    if safe == name { safe } else { format!("{safe}-{:08x}", Hash::of(name).short() >> 32) }
}
