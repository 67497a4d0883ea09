//! Joins Rust's parts into a language.

use std::env;
use std::path::Path;
use std::process::Command;

use super::packaging::{Rust, workspace_root};
use super::steps::steps;
use super::toolchain::{Cargo, rust_texts};
use super::weave::{Context, RustWeaver};
use crate::config::Harness;
use crate::error::Result;
use crate::language::interface::{Language, Locate, Mutations};
use crate::language::toolchain::{Setting, Toolchain};
use crate::language::weave::Weaver;

/// Whether `file` shows that a project has Rust in it.
pub(crate) fn is_sign(file: &Path) -> bool {
    file.ends_with("Cargo.toml") || file.extension().is_some_and(|extension| extension == "rs")
}

impl Language for Rust {
    fn identity(&self, harness: &Harness, dir: &Path) -> Vec<String> {
        let configs = cargo_config2::Walk::new(dir).filter_map(|file| std::fs::read_to_string(file).ok());
        configs.chain([rustc_version(harness, dir)]).collect()
    }

    fn toolchain<'a>(&self, setting: Setting<'a>) -> Result<Box<dyn Toolchain + 'a>> {
        Ok(Box::new(Cargo::new(setting)?))
    }

    fn weaver<'a>(&self, setting: &Setting, mutations: &Mutations<'a>, locate: Locate) -> Option<Box<dyn Weaver + 'a>> {
        // Without a build of its own, nothing would tell which woven mutant does not compile.
        (!steps(setting.harness).is_empty()).then(|| {
            let version = rustc_version(setting.harness, &setting.users_dir);
            let minor = version.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
            let context = Context::new(rust_texts(setting), setting.folders.clone(), minor.unwrap_or(u32::MAX));
            let base = workspace_root(&setting.dir).unwrap_or(&setting.dir).to_owned();
            Box::new(RustWeaver::new(context, mutations, locate, base)) as _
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
