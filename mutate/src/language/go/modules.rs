//! Finds the modules that `dependencies` names, in the module cache.

use std::env;
use std::path::PathBuf;

use serde::Deserialize;

use super::command::go;
use super::packaging::{Go, is_vendor_folder};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::files::normalize;
use crate::language::packaging::{Dependency, Packaging};

/// What `go list -m -json` and `go mod download -json` say of a module.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Module {
    path: String,
    /// Empty for a module of the workspace, and for a folder that replaces one.
    version: String,
    /// `None` until it has been downloaded.
    dir: Option<PathBuf>,
    replace: Option<Box<Module>>,
}

pub(super) fn locked_dependencies(config: &Config) -> Result<Vec<Dependency>> {
    config.dependencies.iter().map(|name| locate(config, name)).collect()
}

fn locate(config: &Config, name: &str) -> Result<Dependency> {
    let dir = normalize(config.root.join(&config.harness.dir));
    let fault = |fault: &str| Error::usage(format_args!("`{name}`, named in `dependencies`, {fault}"));
    let read = |printed: String| serde_json::from_str::<Module>(&printed).map_err(|_| fault("is not one module"));
    if Go.workspace(&dir).is_some_and(|top| is_vendor_folder(&top.join("vendor"))) {
        return Err(fault(&format!("is vendored\nhelp: name vendor/{name} in `sources` instead")));
    }
    let module = read(go(&config.harness, &dir, &["list", "-mod=readonly", "-m", "-json", "--", name])?)?;
    let used = module.replace.as_deref().unwrap_or(&module);
    if used.version.is_empty() {
        return Err(fault("is in a folder of its own\nhelp: name that folder in `sources` instead"));
    }
    // Within the project, this would write to its `go.sum`.
    let wanted = format!("{}@{}", used.path, used.version);
    let download = || read(go(&config.harness, &env::temp_dir(), &["mod", "download", "-json", &wanted])?);
    let folder = if used.dir.is_some() { used.dir.clone() } else { download()?.dir };
    Ok(Dependency {
        name: name.to_owned(),
        folder: folder.ok_or_else(|| fault("has no source"))?,
        version: module.version,
    })
}
