//! What `cargo metadata` knows about a project.

use std::path::{Path, PathBuf};

use cargo_metadata::{MetadataCommand, Package, Target};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::language::packaging::Dependency;

/// Finds the source of each of the config's `dependencies`.
pub(super) fn locked_dependencies(config: &Config) -> Result<Vec<Dependency>> {
    let metadata = MetadataCommand::new()
        .current_dir(config.root.join(&config.harness.dir))
        .env("CARGO_CACHE_RUSTC_INFO", "0")
        // Without `--locked`, cargo would write the user's lock file.
        .other_options(["--locked", "--all-features"].map(String::from))
        .exec()
        .map_err(|cause| {
            Error::usage(format_args!(
                "cannot find the locked versions of `dependencies`: {}\n\
                 help: `cargo fetch` brings Cargo.lock up to date",
                cause.to_string().trim_end()
            ))
        })?;
    config.dependencies.iter().map(|name| locate(name, &metadata.packages)).collect()
}

fn locate(name: &str, packages: &[Package]) -> Result<Dependency> {
    let named: Vec<_> =
        packages.iter().filter(|package| package.name.replace('_', "-") == name.replace('_', "-")).collect();
    let fault = match named[..] {
        [package] if package.source.is_some() => {
            let folder = package.manifest_path.with_file_name("").components().collect();
            return Ok(Dependency { name: name.to_owned(), version: package.version.to_string(), folder });
        }
        [] => "is not in Cargo.lock".to_owned(),
        [_] => "is a path dependency\nhelp: name its folder in `sources` instead".to_owned(),
        _ => {
            let versions: Vec<_> = named.iter().map(|package| package.version.to_string()).collect();
            format!("is locked at several versions ({}), and only one can be mutated", versions.join(", "))
        }
    };
    Err(Error::usage(format_args!("`{name}`, named in `dependencies`, {fault}")))
}

/// A package of the workspace.
#[derive(Debug)]
pub(super) struct Member {
    pub(super) name: String,
    pub(super) folder: PathBuf,
    /// The root files of its library and its programs.
    pub(super) crate_roots: Vec<PathBuf>,
    /// The root files of the crates whose tests a plain `cargo test` runs.
    pub(super) test_roots: Vec<PathBuf>,
    /// The names of the packages that it or its tests depend on.
    pub(super) dependencies: Vec<String>,
}

/// Reads the workspace that `folder` is in, without resolving or writing anything.
pub(super) fn workspace(folder: &Path) -> Result<Vec<Member>> {
    let metadata = MetadataCommand::new().current_dir(folder).env("CARGO_CACHE_RUSTC_INFO", "0").no_deps().exec();
    let metadata = metadata.map_err(|cause| {
        Error::usage(format_args!("cannot read the cargo workspace: {}", cause.to_string().trim_end()))
    })?;
    let member = |package: Package| {
        let is_product = |target: &Target| {
            !(target.is_test() || target.is_bench() || target.is_example() || target.is_custom_build())
        };
        let tested = package.targets.iter().filter(|target| target.test && target.required_features.is_empty());
        Member {
            test_roots: tested.map(|target| target.src_path.clone().into()).collect(),
            name: package.name.to_string(),
            folder: package.manifest_path.with_file_name("").components().collect(),
            crate_roots: package.targets.into_iter().filter(is_product).map(|target| target.src_path.into()).collect(),
            dependencies: package.dependencies.into_iter().map(|dependency| dependency.name).collect(),
        }
    };
    Ok(metadata.packages.into_iter().map(member).collect())
}
