//! What a working tree tracks, and a repository for a copy of it.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

/// The variables that point git at one repository, as it sets them for a hook.
pub(crate) const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_PREFIX",
];

/// Whether `folder` is the top of a working tree.
pub(crate) fn is_top(folder: &Path) -> bool {
    git_folder(folder).join("HEAD").is_file()
}

/// A path in the index of a working tree.
pub(crate) struct Tracked {
    pub(crate) path: PathBuf,
    /// As committed, which some file systems cannot show.
    pub(crate) is_executable: bool,
}

/// What the working tree at `top` tracks.
pub(crate) fn tracked(top: &Path) -> Vec<Tracked> {
    let entry = |path: &[u8], is_executable| Tracked { path: top.join(OsStr::from_bytes(path)), is_executable };
    if let Ok(index) = git2::Repository::open(top).and_then(|repository| repository.index()) {
        return index.iter().map(|file| entry(&file.path, file.mode == 0o100755)).collect();
    }
    // libgit2 cannot read reftable or SHA-256 repositories, nor a split or sparse index.
    let mut git = Command::new("git");
    for name in REPOSITORY_VARIABLES {
        git.env_remove(name);
    }
    let listing = git.args(["ls-files", "--stage", "-z"]).current_dir(top).output().map(|output| output.stdout);
    let read = |line: &[u8]| Some(entry(line.splitn(2, |&byte| byte == b'\t').nth(1)?, line.starts_with(b"100755")));
    listing.unwrap_or_default().split(|&byte| byte == 0).filter_map(read).collect()
}

/// A repository with the history, refs and index of another, through which that one cannot be changed.
///
/// It is made of plain copies, so it serves every storage format. Paths are relative to its `.git` folder.
pub(crate) struct RepositoryCopy {
    /// Each file or folder, and its original.
    pub(crate) copies: Vec<(PathBuf, PathBuf)>,
    /// Each file that differs from the original, and its text.
    pub(crate) written: [(&'static str, String); 2],
}

impl RepositoryCopy {
    pub(crate) fn of(top: &Path) -> Self {
        let own = git_folder(top);
        let common = own.join(fs::read_to_string(own.join("commondir")).unwrap_or_default().trim_end());
        let mut copies = Vec::new();
        let mut take = |folder: &Path, wanted: &[&str]| {
            let is_wanted = |path: &Path| {
                let name = path.strip_prefix(folder).ok().and_then(|path| path.iter().next()?.to_str());
                name.is_some_and(|name| wanted.contains(&name.split('.').next().unwrap_or(name)))
                    && path.extension().is_none_or(|extension| extension != "lock")
            };
            let entries = WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|entry| is_wanted(entry.path()));
            let paths = entries.flatten().map(|entry| entry.into_path());
            copies.extend(paths.filter_map(|path| Some((path.strip_prefix(folder).ok()?.to_owned(), path))));
        };
        take(&own, &["HEAD", "index", "sharedindex"]);
        take(&common, &["refs", "packed-refs", "reftable", "shallow", "info"]);

        // These two settings would lead back to the user's files, or deny that there are any.
        let is_kept = |line: &&str| !matches!(line.split('=').next().map(str::trim), Some("worktree" | "bare"));
        let config = fs::read_to_string(common.join("config")).unwrap_or_default();
        let config = config.split_inclusive('\n').filter(is_kept).collect();
        let objects = format!("{}\n", common.join("objects").display());
        Self { copies, written: [("config", config), ("objects/info/alternates", objects)] }
    }
}

/// `.git` is a folder, or in a submodule or a linked worktree a file that names one.
fn git_folder(top: &Path) -> PathBuf {
    let dot_git = top.join(".git");
    let pointer = fs::read_to_string(&dot_git).unwrap_or_default();
    pointer.strip_prefix("gitdir: ").map_or(dot_git, |folder| top.join(folder.trim_end()))
}
