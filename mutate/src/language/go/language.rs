//! Joins Go's parts into a language.

use std::path::{Path, PathBuf};

use super::command::{GoTest, go, is_go};
use super::packaging::{Go, MODULE_FILE, WORKSPACE_FILE};
use super::toolchain::GoTools;
use super::weave::Context;
use super::{init, modules};
use crate::config::{Config, Harness};
use crate::error::Result;
use crate::language::interface::{FirstConfig, Language, Locate, Mutations};
use crate::language::packaging::Dependency;
use crate::language::toolchain::{Setting, Toolchain};
use crate::weave::Weaver;

/// The settings that decide what is built. They may come from Go's own file of them, which no variable shows.
const SETTINGS: [&str; 8] = ["env", "GOVERSION", "GOFLAGS", "GOOS", "GOARCH", "GOEXPERIMENT", "CGO_ENABLED", "CC"];

impl Language for Go {
    fn is_tool(&self, program: &str) -> bool {
        is_go(program)
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        folder.join(MODULE_FILE).is_file() || folder.join(WORKSPACE_FILE).is_file()
    }

    fn is_sign(&self, file: &Path) -> bool {
        file.ends_with(MODULE_FILE)
    }

    fn first_config(&self, root: &Path) -> Result<FirstConfig> {
        Ok(init::first_config(root))
    }

    fn dependencies(&self, config: &Config) -> Result<Vec<Dependency>> {
        modules::locked_dependencies(config)
    }

    fn test_filter(&self, test: &str) -> Option<String> {
        let parent = test.split('/').next().filter(|name| !["TestMain", "data-race"].contains(name))?;
        Some(format!("-test.run=^{parent}$"))
    }

    fn identity(&self, harness: &Harness, dir: &Path) -> Vec<String> {
        Vec::from_iter(go(harness, dir, &SETTINGS))
    }

    fn caches(&self, harness: &Harness, dir: &Path) -> Vec<PathBuf> {
        let named = go(harness, dir, &["env", "GOCACHE", "GOMODCACHE"]).unwrap_or_default();
        named.lines().map(PathBuf::from).filter(|folder| folder.is_absolute()).collect()
    }

    fn toolchain<'a>(&self, setting: Setting<'a>) -> Result<Box<dyn Toolchain + 'a>> {
        Ok(Box::new(GoTools::new(setting)?))
    }

    fn weaver<'a>(&self, setting: &Setting, mutations: &Mutations<'a>, locate: Locate) -> Option<Weaver<'a>> {
        // Without a build of its own, nothing would tell which woven mutant does not compile.
        let has_build = setting.harness.build.is_some() || GoTest::read(&setting.harness.run).is_some();
        has_build.then(|| Weaver::new(Box::new(Context::new(setting)), mutations, &setting.tree, locate))
    }
}
