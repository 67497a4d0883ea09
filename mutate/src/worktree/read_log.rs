//! The files that a build or a trial has ever opened in the copies. An edit to any other can change no result.
//!
//! A warm build does not read again what it has read before, so the log lasts as long as the copies do.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::cache::Cache;
use crate::error::{Concerning, Result};

/// The user's paths of those files.
pub(crate) struct ReadLog {
    file: PathBuf,
    paths: Mutex<HashSet<PathBuf>>,
}

impl ReadLog {
    pub fn open(cache: &Cache) -> Self {
        let file = cache.shared.join("read");
        let stored = fs::read(&file).unwrap_or_default();
        let paths = stored.split(|&byte| byte == 0).map(|path| OsStr::from_bytes(path).into());
        Self { paths: Mutex::new(paths.collect()), file }
    }

    pub fn has(&self, path: &Path) -> bool {
        self.paths.lock().unwrap_or_else(PoisonError::into_inner).contains(path)
    }

    /// Adds `copies`, which lie under `tree`. They are on disk before any result that rests on them.
    pub fn add<'p>(&self, tree: &Path, copies: impl IntoIterator<Item = &'p PathBuf>) -> Result<()> {
        let (mut paths, mut news) = (self.paths.lock().unwrap_or_else(PoisonError::into_inner), Vec::new());
        for path in copies.into_iter().filter_map(|copy| Some(Path::new("/").join(copy.strip_prefix(tree).ok()?))) {
            if !paths.contains(&path) {
                news.push(0);
                news.extend(path.as_os_str().as_bytes());
                paths.insert(path);
            }
        }
        if news.is_empty() {
            return Ok(());
        }
        let file = OpenOptions::new().create(true).append(true).open(&self.file);
        file.and_then(|mut file| file.write_all(&news)).cannot("write", &self.file)
    }
}
