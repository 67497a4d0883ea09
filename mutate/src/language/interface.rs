//! What the engine asks of the language that a project is built in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::toolchain::{Setting, Toolchain};
use super::weave::{Id, Weaver};
use crate::config::Harness;
use crate::error::Result;
use crate::mutation::{Mutation, SourcePath};

/// The mutants of one command.
pub(crate) type Mutations<'a> = BTreeMap<Id, &'a Mutation>;

/// Gives the path of a source file's copy.
pub(crate) type Locate<'a> = &'a (dyn Fn(&SourcePath) -> PathBuf + Sync);

/// A language with its tools.
pub(crate) trait Language: Sync {
    /// The versions and settings of its tools, as they are in the user's `dir`.
    fn identity(&self, harness: &Harness, dir: &Path) -> Vec<String>;

    /// Its tools, set up for one copy.
    fn toolchain<'a>(&self, setting: Setting<'a>) -> Result<Box<dyn Toolchain + 'a>>;

    /// `None` if every mutant needs a build of its own.
    fn weaver<'a>(&self, setting: &Setting, mutations: &Mutations<'a>, locate: Locate) -> Option<Box<dyn Weaver + 'a>>;
}
