//! The folders that hold all that is kept for one project.

use std::fs::{self, File, Permissions, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, path};

use crate::config::Config;
use crate::error::{Concerning, Error, Result};
use crate::hash::Hash;
use crate::{files, language, terminal};

/// One project's part of the user's cache folder. It lies outside the project, so that neither sees the other.
#[derive(Clone, Debug)]
pub(crate) struct Cache {
    /// The results, logs and remembered trials of one config.
    pub own: PathBuf,
    /// The copies and their builds, which all configs of one workspace share.
    pub shared: PathBuf,
}

impl Cache {
    pub fn of(config: &Config) -> Result<Self> {
        let chosen = env::var_os("MUTATE_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let top = chosen.or_else(|| Some(dirs::cache_dir()?.join("mutate")));
        let top = top.ok_or_else(|| Error::usage("there is no cache folder\nhelp: set MUTATE_CACHE_DIR"))?;
        let top = fs::create_dir_all(&top).and_then(|()| top.canonicalize()).map_err(|cause| {
            let top = path::absolute(&top).unwrap_or(top);
            Error::io("create", &top, format_args!("{cause}\nhelp: MUTATE_CACHE_DIR names another folder"))
        })?;
        let hash = |path: &Path| Hash::of(path.as_os_str().as_bytes()).short();
        let name = files::safe_name(&config.root.file_name().unwrap_or_default().to_string_lossy());
        // The name is short, since a test may make a socket in the copy, and the path of one has a limit.
        let shared = top.join(format!("{:010x}", hash(language::workspace(&users_dir(config))) >> 24));
        Ok(Self { own: top.join(format!("{name}-{:016x}", hash(&config.path))), shared })
    }

    /// Makes the folders, for their owner alone: they hold copies of files that may be private.
    pub fn create(&self) -> Result<()> {
        for folder in [&self.own, &self.shared] {
            files::make_folder(folder)?;
            fs::set_permissions(folder, Permissions::from_mode(0o700)).cannot("create", folder)?;
        }
        Ok(())
    }

    pub fn results(&self) -> PathBuf {
        self.own.join("results")
    }

    pub fn logs(&self) -> PathBuf {
        self.own.join("logs")
    }

    /// What a harness that does not repeat has kept of its failures.
    pub fn traces(&self) -> PathBuf {
        self.own.join("traces")
    }

    /// The part of that which belongs to the mutant of this `name`.
    pub fn traces_of(&self, name: &str) -> PathBuf {
        self.traces().join(files::safe_name(name))
    }

    /// The folder that holds the caches of all projects.
    pub(super) fn top(&self) -> &Path {
        self.own.parent().unwrap_or(&self.own)
    }

    /// Waits until no other command uses the folders, and keeps them out while the file is open.
    pub fn lock(&self) -> Result<File> {
        // The file lies beside the folder, to outlive its removal.
        let path = self.shared.with_added_extension("lock");
        let file = File::create(&path).cannot("create", &path)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            terminal::note("Waiting for another `mutate` in this project to finish");
        }
        file.lock().cannot("lock", &path)?;
        Ok(file)
    }

    /// The longest that something has ever taken in these copies, given that it has just taken `time`.
    pub fn longest(&self, what: &str, time: Duration) -> Duration {
        let file = self.shared.join(format!("longest-{what}"));
        let known = Duration::from_millis(fs::read_to_string(&file).ok().and_then(|it| it.parse().ok()).unwrap_or(0));
        if time > known {
            // Without the record, a limit is only derived from less.
            let _ = files::write_atomically(&file, &time.as_millis().to_string());
        }
        known.max(time)
    }

    /// Removes all that is kept, and names the folders that were there.
    pub fn remove(&self) -> Result<Vec<&Path>> {
        let _lock = self.lock()?;
        let folders: Vec<_> = [&*self.own, &self.shared].into_iter().filter(|folder| folder.exists()).collect();
        folders.iter().try_for_each(|folder| files::remove(folder))?;
        Ok(folders)
    }
}

/// The user's folder in which commands run.
pub(super) fn users_dir(config: &Config) -> PathBuf {
    files::normalize(config.root.join(&config.harness.dir))
}
