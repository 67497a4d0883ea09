//! What a language's tools read and write besides the code, which a copy of a project must allow for.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// One of the config's `dependencies`, at its locked version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    /// The name, as the config spells it.
    pub name: String,
    /// The locked version.
    pub version: String,
    /// Its source in the package manager's cache, which is only ever read.
    pub folder: PathBuf,
}

impl Dependency {
    /// Where a copy holds the source of the dependency of this `name`, as the absolute path that it would mirror.
    pub(crate) fn copy_of(name: &str) -> PathBuf {
        Path::new("/.mutate/dependencies").join(name)
    }
}

/// What a manifest or a tool's config says of other packages.
pub(crate) struct References {
    /// The folder that its paths start from.
    pub base: PathBuf,
    /// The folders of the packages that it names by path.
    pub packages: Vec<PathBuf>,
    /// Its text for the copy, if it has absolute paths, which would lead back out.
    pub rewritten: Option<String>,
}

/// How much of something in a build folder is the compiler's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Product {
    /// The file, or the folder with all that is in it.
    Whole,
    /// The folder, though tests may put files of their own in it.
    Folder,
}

/// A project may mix languages, so every one is asked these questions.
pub(crate) trait Packaging: Sync {
    /// The root of the workspace that `folder` is in.
    fn workspace<'a>(&self, _folder: &'a Path) -> Option<&'a Path> {
        None
    }

    /// The files in `folder` that decide a build, although they are often git-ignored.
    fn settings_in(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether a build in `copy` reads the user's own `file` anyway, so that a copy of it would count twice.
    fn is_inherited(&self, _file: &Path, _copy: &Path) -> bool {
        false
    }

    /// `None` unless `file` is a manifest or a config.
    fn references(&self, _file: &Path) -> Option<References> {
        None
    }

    /// The folder of the vendored package that `file` is in.
    fn vendored_package<'a>(&self, _file: &'a Path) -> Option<&'a Path> {
        None
    }

    /// The part of a dependency's `folder` that may be mutated, if that is not all of it.
    fn library(&self, _folder: &Path) -> Option<&'static str> {
        None
    }

    /// The files that have a build in `dir` use the copies of `dependencies` and of the `mutable` files, in place of
    /// published or vendored packages. Each is given by the path that it mirrors, with its text.
    fn overrides(&self, _dir: &Path, _mutable: &[PathBuf], _dependencies: &[Dependency]) -> Vec<(PathBuf, String)> {
        Vec::new()
    }

    /// Whether a change to `changed` may affect `other` without the build tool knowing.
    fn may_affect(&self, _changed: &Path, _other: &Path) -> bool {
        false
    }

    /// Whether a build tool owns `folder`.
    fn is_build_folder(&self, _folder: &Path) -> bool {
        false
    }

    /// What a compiler owns of `path`, which lies in a build folder, given that trials have run `since` then.
    fn product(&self, _path: &Path, _since: SystemTime) -> Option<Product> {
        None
    }
}
