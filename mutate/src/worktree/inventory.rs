//! Finds every file that a build may need.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytesize::ByteSize;
use globset::GlobBuilder;
use ignore::WalkBuilder;
use walkdir::WalkDir;

use super::cache::{Cache, users_dir};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::files::{normalize, relative};
use crate::git::working_tree::{self, RepositoryCopy, Tracked};
use crate::language::{self, Dependency, References};

/// The most that is copied from behind one link that leads out of the project.
const MOST_LINKED_BYTES: ByteSize = ByteSize::gib(2);
const MOST_LINKED_FILES: usize = 100_000;

/// Links to these stay as they are: nothing here is the user's own work.
const SYSTEM_FOLDERS: [&str; 8] = ["/dev", "/etc", "/nix", "/proc", "/sys", "/usr/bin", "/usr/include", "/usr/lib"];

/// What a path holds in the copy.
#[derive(Clone, Debug)]
pub(super) enum Content {
    /// Whatever the user has at this path.
    Copy(PathBuf),
    Text(Arc<str>),
    /// The user's file, with its paths led into the copy.
    Rewritten(Arc<str>),
    Link(PathBuf),
    /// Nothing, since builds in the copy read the user's own file.
    Inherited,
}

/// How much a file says about which project this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Tracked {
        is_executable: bool,
    },
    Untracked,
    /// A build reads it, but another checkout may lack it.
    Local,
    /// It cannot change a trial.
    Aside,
}

impl Role {
    pub fn is_tracked(self) -> bool {
        matches!(self, Self::Tracked { .. })
    }
}

/// The paths of the copy, each as the absolute path that it mirrors.
pub(super) struct Inventory<'a> {
    cache: &'a Cache,
    /// The folders that are copied whole.
    pub tops: Vec<PathBuf>,
    pub found: BTreeMap<PathBuf, (Content, Role)>,
}

impl<'a> Inventory<'a> {
    /// `mutable` has the project's mutable files, which may lie behind links.
    pub fn take(cache: &'a Cache, config: &Config, mutable: &[PathBuf], dependencies: &[Dependency]) -> Result<Self> {
        let mut inventory = Self { cache, tops: Vec::new(), found: BTreeMap::new() };
        let dir = users_dir(config);
        for folder in [&config.root, &dir] {
            inventory.add_project(folder)?;
        }
        for folder in dir.ancestors() {
            inventory.add_settings(folder);
        }
        for pattern in &config.carry {
            inventory.carry(&config.root, pattern)?;
        }
        for file in mutable {
            inventory.add_mutable(file)?;
        }
        inventory.follow_references()?;
        inventory.follow_links()?;
        for (path, (content, _)) in &mut inventory.found {
            if language::ALL.iter().any(|language| language.is_inherited(path, &cache.shared)) {
                *content = Content::Inherited;
            }
        }
        inventory.add_overrides(&dir, mutable, dependencies);
        Ok(inventory)
    }

    fn add(&mut self, path: PathBuf, role: Role) {
        if !self.found.contains_key(&path) && path.symlink_metadata().is_ok() {
            self.found.insert(path.clone(), (Content::Copy(path), role));
        }
    }

    /// Adds the repository or the workspace that `folder` is in, whichever is larger.
    fn add_project(&mut self, folder: &Path) -> Result<()> {
        let workspace = language::workspace(folder);
        // A repository in the home folder keeps dotfiles, and is no project.
        let is_repository = |top: &&Path| working_tree::is_top(top) && Some(*top) != dirs::home_dir().as_deref();
        let repository = workspace.ancestors().find(is_repository);
        // A repository that ignores the project has no say in it.
        for top in [repository, Some(workspace), Some(folder)].into_iter().flatten() {
            if !self.found.contains_key(folder) && top.is_dir() {
                self.add_tree(top, repository == Some(top))?;
            }
        }
        Ok(())
    }

    fn add_tree(&mut self, top: &Path, in_repository: bool) -> Result<()> {
        self.tops.push(top.to_owned());
        let cache = self.cache.top().to_owned();
        let mut walk = WalkBuilder::new(top);
        walk.hidden(false).ignore(false).parents(false).git_global(in_repository).current_dir(top);
        walk.filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            entry.file_name() != ".git"
                && entry.path() != cache
                && !(is_folder && language::is_build_folder(entry.path()))
        });
        let mut repositories = Vec::new();
        for entry in walk.build() {
            let entry =
                entry.map_err(|cause| Error::io("copy", top, format_args!("{cause}\nhelp: have git ignore it")))?;
            if entry.file_type().is_some_and(|kind| kind.is_dir()) && working_tree::is_top(entry.path()) {
                repositories.push(entry.path().to_owned());
            }
            self.add(entry.into_path(), Role::Untracked);
        }
        for repository in repositories {
            self.add_repository(&repository)?;
        }
        Ok(())
    }

    fn add_repository(&mut self, top: &Path) -> Result<()> {
        for Tracked { path, is_executable } in working_tree::tracked(top) {
            if let Some((_, role)) = self.found.get_mut(&path) {
                *role = Role::Tracked { is_executable };
            } else if working_tree::is_top(&path) {
                self.add_tree(&path, true)?;
            } else if path.parent().is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder)) {
                self.add(path, Role::Tracked { is_executable });
            }
        }
        let RepositoryCopy { copies, written } = RepositoryCopy::of(top);
        let copies = copies.into_iter().map(|(name, original)| (name, Content::Copy(original)));
        for (name, content) in copies.chain(written.map(|(name, text)| (name.into(), Content::Text(text.into())))) {
            self.found.insert(top.join(".git").join(name), (content, Role::Aside));
        }
        Ok(())
    }

    fn add_settings(&mut self, folder: &Path) {
        for path in language::ALL.iter().flat_map(|language| language.settings_in(folder)) {
            let is_linked = path.parent().is_some_and(|folder| folder.is_symlink() && self.found.contains_key(folder));
            if path.is_file() && !is_linked {
                self.add(path, Role::Local);
            }
        }
    }

    fn carry(&mut self, root: &Path, pattern: &str) -> Result<()> {
        let path = normalize(root.join(pattern));
        let mut matches = vec![path.clone()];
        if path.symlink_metadata().is_err() {
            let base = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(root);
            let rest = path.strip_prefix(base).unwrap_or(&path).to_string_lossy();
            let glob = GlobBuilder::new(&rest).literal_separator(true).build();
            let glob = glob.map_err(|cause| Error::usage(format_args!("invalid `carry`: {cause}")))?.compile_matcher();
            let depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
            let paths = WalkDir::new(base).max_depth(depth).into_iter().flatten().map(|entry| entry.into_path());
            matches = paths.filter(|path| path.strip_prefix(base).is_ok_and(|rest| glob.is_match(rest))).collect();
        }
        if matches.is_empty() {
            return Err(Error::usage(format_args!("`carry` names `{pattern}`, but {} does not exist", path.display())));
        }
        let cache = self.cache.top();
        for entry in matches.iter().flat_map(|path| WalkDir::new(path).follow_root_links(false)) {
            let path = entry.map_err(|cause| Error::io("carry", &path, cause))?.into_path();
            if !path.starts_with(cache) && !path.iter().any(|name| name == ".git") {
                self.add(path, Role::Local);
            }
        }
        Ok(())
    }

    /// Makes sure that a mutable file is itself copied, with any folder that a link on the way to it leads to.
    fn add_mutable(&mut self, file: &Path) -> Result<()> {
        for link in file.ancestors().filter(|path| path.is_symlink()) {
            let Ok(real) = link.canonicalize() else { continue };
            if real.is_dir() && !self.found.contains_key(&real) {
                self.add_tree(&real, false)?;
            }
            if link.parent().is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder)) {
                self.add(link.to_owned(), Role::Local);
            }
        }
        if let Ok(real) = file.canonicalize() {
            self.add(real, Role::Local);
        }
        Ok(())
    }

    /// Adds the packages that manifests and configs name by path, and leads absolute paths to their copies.
    fn follow_references(&mut self) -> Result<()> {
        let mut seen = BTreeSet::new();
        loop {
            let files: Vec<_> = self.found.keys().filter(|path| !seen.contains(*path)).cloned().collect();
            if files.is_empty() {
                return Ok(());
            }
            for file in files {
                if let Some(references) = language::ALL.iter().find_map(|language| language.references(&file)) {
                    self.follow(&file, references)?;
                }
                seen.insert(file);
            }
        }
    }

    fn follow(&mut self, file: &Path, References { base, packages, rewritten }: References) -> Result<()> {
        self.add_settings(&base);
        if let Some(((content, _), text)) = self.found.get_mut(file).zip(rewritten) {
            *content = Content::Rewritten(text.into());
        }
        for named in packages {
            let Ok(real) = named.canonicalize() else { continue };
            self.add_project(&real)?;
            if !named.ancestors().any(|path| path.is_symlink() && self.found.contains_key(path)) {
                let link = Content::Link(relative(&real, &named.with_file_name("")));
                self.found.entry(named).or_insert((link, Role::Local));
            }
        }
        Ok(())
    }

    /// Makes each link lead to the copy of its target, so that no trial writes through one to the user's files.
    fn follow_links(&mut self) -> Result<()> {
        loop {
            let copied = self.found.iter().filter(|(_, (content, _))| matches!(content, Content::Copy(_)));
            let links: Vec<_> =
                copied.filter_map(|(path, _)| Some((path.clone(), fs::read_link(path).ok()?))).collect();
            if links.is_empty() {
                return Ok(());
            }
            for (link, target) in links {
                let target = self.follow_link(&link, target)?;
                self.found.entry(link).and_modify(|(content, _)| *content = Content::Link(target));
            }
        }
    }

    /// The target for the copy of `link`.
    fn follow_link(&mut self, link: &Path, target: PathBuf) -> Result<PathBuf> {
        let folder = link.with_file_name("");
        let named = normalize(folder.join(&target));
        let is_copied =
            |path: &Path| self.found.contains_key(path) || self.tops.iter().any(|top| path.starts_with(top));
        Ok(match link.canonicalize() {
            _ if target.is_relative() && is_copied(&named) => target,
            Ok(real) if is_copied(&real) => relative(&real, &folder),
            Ok(real) if is_installed(&real) => real,
            Ok(real) => self.add_linked(link, &real).map(|()| relative(&real, &folder))?,
            Err(_) => relative(&named, &folder),
        })
    }

    fn add_linked(&mut self, link: &Path, real: &Path) -> Result<()> {
        let cache = self.cache.top();
        let is_wanted = |path: &Path| !path.ends_with(".git") && path != cache && !language::is_build_folder(path);
        let mut bytes = 0;
        for (count, entry) in
            WalkDir::new(real).into_iter().filter_entry(|it| is_wanted(it.path())).flatten().enumerate()
        {
            bytes += entry.metadata().map_or(0, |metadata| metadata.len());
            if count >= MOST_LINKED_FILES || bytes > MOST_LINKED_BYTES.as_u64() {
                return Err(Error::usage(format_args!(
                    "{} is a link to {}, which is too large to copy: the limit is {MOST_LINKED_BYTES} or {MOST_LINKED_FILES} \
                     files, and without a copy a trial could write there\n\
                     help: have git ignore the link and not track it, and give the tests the path through `env`",
                    link.display(),
                    real.display()
                )));
            }
            self.add(entry.into_path(), Role::Local);
        }
        Ok(())
    }

    /// Copies the source of each dependency, and has builds use those copies and any vendored package that is mutable.
    fn add_overrides(&mut self, dir: &Path, mutable: &[PathBuf], dependencies: &[Dependency]) {
        for dependency in dependencies {
            for entry in WalkDir::new(&dependency.folder).into_iter().flatten() {
                let Ok(name) = entry.path().strip_prefix(&dependency.folder) else { continue };
                let copy = Dependency::copy_of(&dependency.name).join(name);
                self.found.insert(copy, (Content::Copy(entry.path().to_owned()), Role::Local));
            }
        }
        for (file, text) in language::ALL.iter().flat_map(|language| language.overrides(dir, mutable, dependencies)) {
            match self.found.get_mut(&file) {
                Some((content, _)) if file.is_file() => *content = Content::Rewritten(text.into()),
                _ => _ = self.found.insert(file, (Content::Text(text.into()), Role::Local)),
            }
        }
    }
}

/// Whether `path` is a program or a part of the system, which would not work from a copy.
fn is_installed(path: &Path) -> bool {
    let is_program = |file: fs::Metadata| file.is_file() && file.permissions().mode() & 0o100 != 0;
    SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
        || path.metadata().is_ok_and(|it| !it.is_dir() && !it.is_file() || is_program(it))
        || rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_err()
}
