//! The settings of cargo and rustup in the user's folder.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use cargo_config2::{Config, ResolveOptions};

use crate::config::Harness;
use crate::error::{Error, Result};

/// Cargo's config as it is in `dir`, under the variables of `harness`.
pub(super) fn cargo_config(dir: &Path, harness: Option<&Harness>) -> Result<Config> {
    let own = harness.into_iter().flat_map(|harness| &harness.env).map(|(name, value)| (name.into(), value.into()));
    let variables: Vec<(OsString, OsString)> = env::vars_os().chain(own).collect();
    Config::load_with_options(dir, ResolveOptions::default().env(variables)).map_err(unreadable)
}

pub(super) fn unreadable(cause: cargo_config2::Error) -> Error {
    let reason = std::error::Error::source(&cause).map(|reason| format!(": {reason}")).unwrap_or_default();
    Error::usage(format_args!("cannot read cargo's config: {cause}{reason}"))
}

/// The toolchain that `rustup override` ties to the user's folder, and so not to its copy.
pub(super) fn overridden_toolchain(folder: &Path) -> Option<String> {
    let mut rustup = std::process::Command::new("rustup");
    let shown = String::from_utf8(rustup.args(["show", "active-toolchain"]).current_dir(folder).output().ok()?.stdout);
    shown.ok().filter(|shown| shown.contains("directory override"))?.split_whitespace().next().map(String::from)
}
