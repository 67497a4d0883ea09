//! Finds every file that a build may need.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use ignore::WalkBuilder;
use walkdir::WalkDir;

use super::cargo::{self, COMPANIONS, CONFIGS};
use super::{Home, dependency_folder};
use crate::build::Dependency;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::files::normalize;
use crate::git::working_tree::{self, Twin};

/// What a path holds in the copy.
#[derive(Clone, Debug)]
pub(super) enum Content {
    /// Whatever the user has at this path.
    Copy(PathBuf),
    Text(String),
    Link(PathBuf),
}

/// How much a file says about which project this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Git tracks it, or it may be mutated.
    Tracked,
    Untracked,
    /// A build reads it, but another checkout may lack it.
    Local,
    /// It cannot change a trial.
    Aside,
}

/// The paths of the copy, each as the absolute path that it mirrors.
pub(super) struct Survey<'a> {
    home: &'a Home,
    /// The folders that are copied whole.
    tops: Vec<PathBuf>,
    pub(super) found: BTreeMap<PathBuf, (Content, Role)>,
}

impl<'a> Survey<'a> {
    /// `mutable` has the project's mutable files, which may lie behind links.
    pub(super) fn take(
        home: &'a Home,
        config: &Config,
        mutable: &[PathBuf],
        dependencies: &[Dependency],
    ) -> Result<Self> {
        let mut survey = Self { home, tops: Vec::new(), found: BTreeMap::new() };
        let dir = normalize(config.root.join(&config.harness.dir));
        for folder in [&config.root, &dir] {
            survey.add_project(folder)?;
        }
        for folder in dir.ancestors() {
            survey.add_companions(folder);
        }
        for pattern in &config.carry {
            survey.carry(&config.root, pattern)?;
        }
        for file in mutable {
            survey.add_mutable(file)?;
        }
        survey.follow_manifests()?;
        survey.aim_links();
        survey.drop_inherited_configs();
        survey.add_dependencies(dependencies);
        Ok(survey)
    }

    fn add(&mut self, path: PathBuf, role: Role) {
        if !self.found.contains_key(&path) && path.symlink_metadata().is_ok() {
            self.found.insert(path.clone(), (Content::Copy(path), role));
        }
    }

    /// Adds the repository or the workspace that `folder` is in, whichever is larger.
    fn add_project(&mut self, folder: &Path) -> Result<()> {
        let workspace = cargo::workspace_root(folder).unwrap_or(folder);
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
        let cache = self.home.cache().to_owned();
        let mut walk = WalkBuilder::new(top);
        walk.hidden(false).ignore(false).parents(false).git_global(in_repository).current_dir(top);
        walk.filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            entry.file_name() != ".git" && entry.path() != cache && !(is_folder && is_build_output(entry.path()))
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
        for path in working_tree::tracked(top) {
            if let Some((_, role)) = self.found.get_mut(&path) {
                *role = Role::Tracked;
            } else if working_tree::is_top(&path) {
                self.add_tree(&path, true)?;
            } else if path.parent().is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder)) {
                self.add(path, Role::Tracked);
            }
        }
        let Twin { copies, written } = Twin::of(top);
        let copies = copies.into_iter().map(|(name, original)| (name, Content::Copy(original)));
        for (name, content) in copies.chain(written.map(|(name, text)| (name.into(), Content::Text(text)))) {
            self.found.insert(top.join(".git").join(name), (content, Role::Aside));
        }
        Ok(())
    }

    fn add_companions(&mut self, folder: &Path) {
        for path in COMPANIONS.map(|name| folder.join(name)) {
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
        let cache = self.home.cache();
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
            self.found.insert(real.clone(), (Content::Copy(real), Role::Tracked));
        }
        Ok(())
    }

    /// Adds the packages that manifests and configs name by path, and turns absolute paths to their copies.
    fn follow_manifests(&mut self) -> Result<()> {
        let mut seen = BTreeSet::new();
        loop {
            let is_new = |path: &&PathBuf| (path.ends_with("Cargo.toml") || is_config(path)) && !seen.contains(*path);
            let files: Vec<_> = self.found.keys().filter(is_new).cloned().collect();
            if files.is_empty() {
                return Ok(());
            }
            for file in files {
                self.follow_manifest(&file)?;
                seen.insert(file);
            }
        }
    }

    fn follow_manifest(&mut self, file: &Path) -> Result<()> {
        let Some(base) = file.ancestors().nth(if is_config(file) { 2 } else { 1 }) else { return Ok(()) };
        let Some(mut document) = cargo::read(file) else { return Ok(()) };
        self.add_companions(base);
        let (mut packages, mut changed) = (Vec::new(), false);
        cargo::visit_paths(&mut document, |path| {
            let named = normalize(base.join(path));
            let real = named.canonicalize().ok().filter(|real| real.join("Cargo.toml").is_file())?;
            let copy = Path::new(path).is_absolute().then(|| self.home.mirror(&real).display().to_string());
            changed |= copy.is_some();
            packages.push((named, real));
            copy
        });
        if let Some((content, _)) = self.found.get_mut(file).filter(|_| changed) {
            *content = Content::Text(document.to_string());
        }
        for (named, real) in packages {
            self.add_project(&real)?;
            if !named.ancestors().any(|path| path.is_symlink() && self.found.contains_key(path)) {
                self.found.entry(named).or_insert((Content::Link(self.home.mirror(&real)), Role::Local));
            }
        }
        Ok(())
    }

    /// Makes each link lead to the copy of its target if there is one, and otherwise where it led before.
    fn aim_links(&mut self) {
        let links = self.found.iter().filter(|(_, (content, _))| matches!(content, Content::Copy(_)));
        let links: Vec<_> = links.filter_map(|(path, _)| Some((path.clone(), fs::read_link(path).ok()?))).collect();
        for (link, target) in links {
            let named = normalize(link.with_file_name("").join(&target));
            let is_copied =
                |path: &Path| self.found.contains_key(path) || self.tops.iter().any(|top| path.starts_with(top));
            let aimed = match link.canonicalize() {
                _ if target.is_relative() && is_copied(&named) => target,
                Ok(real) if is_copied(&real) => self.home.mirror(&real),
                Ok(real) if target.is_relative() => real,
                _ if is_copied(&named) => self.home.mirror(&named),
                _ => target,
            };
            self.found.entry(link).and_modify(|(content, _)| *content = Content::Link(aimed));
        }
    }

    /// Copies the source of each dependency, and has cargo use the copy. Unlike `[patch]`, `paths` leaves the lock
    /// file as it is, so `--locked` still works.
    fn add_dependencies(&mut self, dependencies: &[Dependency]) {
        let mut paths = toml_edit::Array::new();
        for dependency in dependencies {
            let copy = dependency_folder(&dependency.name);
            paths.push(self.home.mirror(&copy).display().to_string());
            for entry in WalkDir::new(&dependency.folder).into_iter().flatten() {
                let Ok(name) = entry.path().strip_prefix(&dependency.folder) else { continue };
                self.found.insert(copy.join(name), (Content::Copy(entry.path().to_owned()), Role::Local));
            }
        }
        if !paths.is_empty() {
            let file = Path::new("/").join(CONFIGS[1]);
            self.found.insert(file, (Content::Text(format!("paths = {paths}\n")), Role::Local));
        }
    }

    /// Cargo reads some configs anyway, from above the copy or from its home. Read twice, their lists would double.
    fn drop_inherited_configs(&mut self) {
        let cargo_home = cargo::cargo_home();
        self.found.retain(|path, _| {
            let is_above = path.ancestors().nth(2).is_some_and(|base| self.home.path().starts_with(base));
            !is_config(path) || !(is_above || path.parent() == cargo_home.as_deref())
        });
    }
}

fn is_config(path: &Path) -> bool {
    CONFIGS.iter().any(|name| path.ends_with(name))
}

/// Whether a folder is one that a build tool owns, such as cargo's `target`.
pub(super) fn is_build_output(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").exists() || (folder.ends_with("target") && folder.with_file_name("Cargo.toml").exists())
}
