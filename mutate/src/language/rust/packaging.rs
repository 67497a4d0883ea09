//! What cargo reads besides a package's own folder, and what it writes.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use toml_edit::visit_mut::{VisitMut, visit_table_like_kv_mut};
use toml_edit::{DocumentMut, Item, KeyMut};

use crate::files::{normalize, relative};
use crate::language::packaging::{Dependency, Packaging, Product, References};

const CONFIGS: [&str; 2] = [".cargo/config", ".cargo/config.toml"];
const SETTINGS: [&str; 5] = ["Cargo.lock", "rust-toolchain", "rust-toolchain.toml", CONFIGS[0], CONFIGS[1]];

/// What cargo keeps in a target folder for its own use, by name.
const BOOKKEEPING: [&str; 6] =
    [".fingerprint", "incremental", "CACHEDIR.TAG", ".rustc_info.json", ".future-incompat-report.json", "nextest"];
/// The extensions of what rustc and the linker write.
const OUTPUTS: [&str; 10] = ["d", "rlib", "rmeta", "so", "dylib", "a", "o", "dwo", "dwp", "wasm"];

/// Rust, built with cargo.
pub(crate) struct Rust;

impl Packaging for Rust {
    fn workspace<'a>(&self, folder: &'a Path) -> Option<&'a Path> {
        workspace_root(folder)
    }

    fn settings_in(&self, folder: &Path) -> Vec<PathBuf> {
        SETTINGS.map(|name| folder.join(name)).into()
    }

    /// Cargo reads the configs above the copy and in its home. Read twice, their lists would double.
    fn is_inherited(&self, file: &Path, copy: &Path) -> bool {
        is_config(file) && cargo_config2::Walk::new(copy).any(|read| read.canonicalize().is_ok_and(|read| read == file))
    }

    fn references(&self, file: &Path) -> Option<References> {
        let base =
            file.ancestors().nth(if is_config(file) { 2 } else { file.ends_with("Cargo.toml").then_some(1)? })?;
        let mut document = read(file)?;
        let (mut packages, mut is_rewritten) = (Vec::new(), false);
        visit_paths(&mut document, |path| {
            let named = normalize(base.join(path));
            let real = named.canonicalize().ok().filter(|real| real.join("Cargo.toml").is_file())?;
            packages.push(named);
            is_rewritten |= Path::new(path).is_absolute();
            Path::new(path).is_absolute().then(|| relative(&real, base).display().to_string())
        });
        Some(References { base: base.to_owned(), packages, rewritten: is_rewritten.then(|| document.to_string()) })
    }

    fn vendored_package<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        file.ancestors().find(|folder| folder.join(".cargo-checksum.json").exists())
    }

    fn library(&self, folder: &Path) -> Option<&'static str> {
        (folder.join("Cargo.toml").is_file() && folder.join("src").is_dir()).then_some("src")
    }

    /// Cargo takes a vendored package never to change. Unlike `[patch]`, `paths` leaves the lock file as it is, so
    /// `--locked` still works.
    fn overrides(&self, _: &Path, mutable: &[PathBuf], dependencies: &[Dependency]) -> Vec<(PathBuf, String)> {
        let vendored = mutable.iter().filter_map(|file| self.vendored_package(file)?.canonicalize().ok());
        let own = dependencies.iter().filter(|dependency| dependency.folder.join("Cargo.toml").is_file());
        let packages: BTreeSet<_> =
            own.map(|dependency| Dependency::copy_of(&dependency.name)).chain(vendored).collect();
        let top = Path::new("/");
        let paths: toml_edit::Array = packages.iter().map(|it| relative(it, top).display().to_string()).collect();
        Vec::from_iter((!paths.is_empty()).then(|| (top.join(CONFIGS[1]), format!("paths = {paths}\n"))))
    }

    fn is_build_folder(&self, folder: &Path) -> bool {
        folder.ends_with("target") && folder.with_file_name("Cargo.toml").exists()
    }

    /// A trial may run cargo, whose work must stay: undone, each trial would start from nothing.
    fn product(&self, path: &Path, since: SystemTime) -> Option<Product> {
        let names: Vec<_> = path.iter().rev().map(|name| name.to_str().unwrap_or_default()).collect();
        let is_profile = |up: usize| path.ancestors().nth(up).is_some_and(|it| it.join(".fingerprint").exists());
        let is_output = || match path.extension() {
            Some(extension) => OUTPUTS.iter().any(|output| extension == *output),
            None => path.metadata().map_or(true, |file| file.is_file() && file.permissions().mode() & 0o100 != 0),
        };
        let script_ran = |folder: &Path| {
            let invoked = folder.with_file_name("invoked.timestamp").metadata().and_then(|file| file.modified());
            invoked.is_ok_and(|invoked| invoked > since)
        };
        match names[..] {
            [name, ..] if BOOKKEEPING.contains(&name) || name.starts_with(".cargo-") => Some(Product::Whole),
            ["deps" | "build" | "examples", ..] if is_profile(1) => Some(Product::Folder),
            [name, "deps" | "examples", ..]
                if name.starts_with("rmeta") || name.starts_with("rustc") || is_output() =>
            {
                Some(Product::Whole)
            }
            [_, "build", ..] if is_profile(2) => Some(Product::Folder),
            ["out", _, "build", ..] => Some(if script_ran(path) { Product::Whole } else { Product::Folder }),
            [_, _, "build", ..] if is_profile(3) => Some(Product::Whole),
            _ if is_profile(0) => Some(Product::Folder),
            _ => (is_profile(1) && is_output()).then_some(Product::Whole),
        }
    }
}

fn is_config(path: &Path) -> bool {
    CONFIGS.iter().any(|name| path.ends_with(name))
}

fn read(file: &Path) -> Option<DocumentMut> {
    fs::read_to_string(file).ok()?.parse().ok()
}

/// The folder of the package that `path` is in.
pub(super) fn package_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join("Cargo.toml").is_file())
}

/// The root of the workspace that cargo would use in `folder`.
pub(super) fn workspace_root(folder: &Path) -> Option<&Path> {
    let package = package_of(folder)?;
    let holds_package = |root: &&Path| {
        let Some(manifest) = read(&root.join("Cargo.toml")) else { return false };
        let lists = |key| {
            let paths = manifest.get("workspace").and_then(|workspace| workspace.get(key)?.as_array());
            paths
                .into_iter()
                .flatten()
                .filter_map(|path| path.as_str())
                .any(|path| package.starts_with(root.join(path)))
        };
        manifest.contains_key("workspace") && (lists("members") || !lists("exclude"))
    };
    package.ancestors().find(holds_package).or(Some(package))
}

/// Offers `visit` every path to another package in a manifest or config, and puts in what it returns.
fn visit_paths(document: &mut DocumentMut, visit: impl FnMut(&str) -> Option<String>) {
    struct Paths<F>(F);
    impl<F: FnMut(&str) -> Option<String>> VisitMut for Paths<F> {
        fn visit_table_like_kv_mut(&mut self, key: KeyMut<'_>, item: &mut Item) {
            let values = match (key.get(), &mut *item) {
                ("metadata", _) => return,
                ("path" | "workspace", Item::Value(value)) => vec![value],
                ("paths" | "members", Item::Value(toml_edit::Value::Array(values))) => values.iter_mut().collect(),
                _ => return visit_table_like_kv_mut(self, key, item),
            };
            for value in values {
                if let Some(path) = value.as_str().and_then(&mut self.0) {
                    *value = path.into();
                }
            }
        }
    }
    Paths(visit).visit_document_mut(document);
}
