//! The folder in which all that is kept for one project lives.

use std::fs::{self, File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, path};

use crate::config::Config;
use crate::error::{Concerning, Error, Result};
use crate::files;
use crate::hash::Hash;
use crate::terminal;

/// One project's folder in the user's cache. It lies outside the project, so that neither sees the other.
#[derive(Clone, Debug)]
pub(crate) struct Home(PathBuf);

impl Home {
    pub(crate) fn of(config: &Config) -> Result<Self> {
        let chosen = env::var_os("MUTATE_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let cache = chosen.or_else(|| Some(dirs::cache_dir()?.join("mutate")));
        let cache = cache.ok_or_else(|| Error::usage("there is no cache folder\nhelp: set MUTATE_CACHE_DIR"))?;
        let cache = fs::create_dir_all(&cache).and_then(|()| cache.canonicalize()).map_err(|cause| {
            let cache = path::absolute(&cache).unwrap_or(cache);
            Error::io("create", &cache, format_args!("{cause}\nhelp: MUTATE_CACHE_DIR names another folder"))
        })?;
        let name = files::safe_name(&config.root.file_name().unwrap_or_default().to_string_lossy());
        Ok(Self(cache.join(format!("{name}-{:016x}", Hash::of(config.path.as_os_str().as_bytes()).short()))))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// The folder that holds the homes of all projects.
    pub(super) fn cache(&self) -> &Path {
        self.0.parent().unwrap_or(&self.0)
    }

    /// Where the copy of the user's absolute `path` is. Whole paths are kept, so that `../` leads where it did.
    pub(crate) fn mirror(&self, path: &Path) -> PathBuf {
        self.tree().join(path.strip_prefix("/").unwrap_or(path))
    }

    /// The top of the copy.
    pub(crate) fn tree(&self) -> PathBuf {
        self.join("tree")
    }

    /// Cargo's target and build folder.
    pub(crate) fn target(&self) -> PathBuf {
        self.join("target")
    }

    /// Waits until no other command uses the folder, and keeps them out while the file is open.
    pub(crate) fn lock(&self) -> Result<File> {
        // The file lies beside the folder, to outlive its removal.
        let path = self.0.with_added_extension("lock");
        let file = File::create(&path).cannot("create", &path)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            terminal::note("Waiting for another `mutate` in this project to finish");
        }
        file.lock().cannot("lock", &path)?;
        Ok(file)
    }

    /// Removes all that is kept, and tells whether there was anything.
    pub(crate) fn remove(&self) -> Result<bool> {
        let _lock = self.lock()?;
        let existed = self.0.exists();
        files::remove(&self.0)?;
        Ok(existed)
    }
}
