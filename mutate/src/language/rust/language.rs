//! Joins Rust's parts into a language.

use std::env;
use std::path::Path;
use std::process::Command;

use super::packaging::Rust;
use super::steps::steps;
use super::toolchain::{Cargo, rust_texts};
use super::weave::Context;
use super::{init, metadata};
use crate::config::{Config, Harness};
use crate::error::Result;
use crate::language::interface::{FirstConfig, Language, Locate, Mutations};
use crate::language::packaging::Dependency;
use crate::language::toolchain::{Setting, Toolchain};
use crate::weave::Weaver;

impl Language for Rust {
    fn is_tool(&self, program: &str) -> bool {
        Path::new(program).ends_with("cargo")
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        folder.join("Cargo.toml").is_file()
    }

    fn is_sign(&self, file: &Path) -> bool {
        file.ends_with("Cargo.toml") || file.extension().is_some_and(|extension| extension == "rs")
    }

    fn first_config(&self, root: &Path) -> Result<FirstConfig> {
        init::first_config(root)
    }

    fn dependencies(&self, config: &Config) -> Result<Vec<Dependency>> {
        metadata::locked_dependencies(config)
    }

    /// The name of a doc test has spaces, and rustdoc would split it at them.
    fn test_filter(&self, test: &str) -> Option<String> {
        test.rsplit(' ').next().map(str::to_owned)
    }

    fn identity(&self, harness: &Harness, dir: &Path) -> Vec<String> {
        let configs = cargo_config2::Walk::new(dir).filter_map(|file| std::fs::read_to_string(file).ok());
        configs.chain([rustc_version(harness, dir)]).collect()
    }

    fn toolchain<'a>(&self, setting: Setting<'a>) -> Result<Box<dyn Toolchain + 'a>> {
        Ok(Box::new(Cargo::new(setting)?))
    }

    fn weaver<'a>(&self, setting: &Setting, mutations: &Mutations<'a>, locate: Locate) -> Option<Weaver<'a>> {
        // Without a build of its own, nothing would tell which woven mutant does not compile.
        (!steps(setting).is_empty()).then(|| {
            let version = rustc_version(setting.harness, &setting.users_dir);
            let minor = version.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
            let context = Context::new(rust_texts(setting), setting.folders.clone(), minor.unwrap_or(u32::MAX));
            Weaver::new(Box::new(context), mutations, &setting.tree, locate)
        })
    }
}

/// What `rustc -vV` prints.
fn rustc_version(harness: &Harness, dir: &Path) -> String {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    // `cargo +nightly` picks a toolchain, and rustc takes the same word.
    rustc.args(harness.build.as_ref().unwrap_or(&harness.run).get(1).filter(|word| word.starts_with('+')));
    let version = rustc.arg("-vV").current_dir(dir).envs(&harness.env).output().map(|output| output.stdout);
    String::from_utf8_lossy(&version.unwrap_or_default()).into_owned()
}
