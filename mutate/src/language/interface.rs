//! What the engine asks of the language that a project is built in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::packaging::Dependency;
use super::toolchain::{Setting, Toolchain};
use crate::config::{Config, Harness};
use crate::error::Result;
use crate::mutation::{Mutation, SourcePath};
use crate::weave::{Id, Weaver};

/// The mutants of one command.
pub(crate) type Mutations<'a> = BTreeMap<Id, &'a Mutation>;

/// Gives the path of a source file's copy.
pub(crate) type Locate<'a> = &'a (dyn Fn(&SourcePath) -> PathBuf + Sync);

/// What `init` writes.
pub(crate) struct FirstConfig {
    pub text: String,
    /// The frameworks that it passes seeds to.
    pub seeded: Vec<&'static str>,
}

/// A language with its tools.
pub(crate) trait Language: Sync {
    /// Whether `program` is its build tool.
    fn is_tool(&self, _program: &str) -> bool {
        false
    }

    /// Whether `folder` is the top of one of its packages or workspaces.
    fn has_manifest(&self, _folder: &Path) -> bool {
        false
    }

    /// Whether `file` shows that a project has code in this language.
    fn is_sign(&self, _file: &Path) -> bool {
        false
    }

    /// A config for the project in `root`.
    fn first_config(&self, root: &Path) -> Result<FirstConfig>;

    /// Finds the source of each of the config's `dependencies`.
    fn dependencies(&self, config: &Config) -> Result<Vec<Dependency>>;

    /// The argument that has its test command run only `test`, if there is one.
    fn test_filter(&self, _test: &str) -> Option<String> {
        None
    }

    /// The versions and settings of its tools, as they are in the user's `dir`.
    fn identity(&self, harness: &Harness, dir: &Path) -> Vec<String>;

    /// The caches of its tools, where only the tools can say where those are.
    fn caches(&self, _harness: &Harness, _dir: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Its tools, set up for one copy.
    fn toolchain<'a>(&self, setting: Setting<'a>) -> Result<Box<dyn Toolchain + 'a>>;

    /// `None` if every mutant needs a build of its own.
    fn weaver<'a>(&self, setting: &Setting, mutations: &Mutations<'a>, locate: Locate) -> Option<Weaver<'a>>;
}
