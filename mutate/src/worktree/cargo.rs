//! What cargo reads besides a package's own folder.

use std::path::{Path, PathBuf};
use std::{env, fs};

use toml_edit::visit_mut::{VisitMut, visit_table_like_kv_mut};
use toml_edit::{DocumentMut, Item, KeyMut};

/// The names of cargo's config in a folder, the one that wins first.
pub(super) const CONFIGS: [&str; 2] = [".cargo/config", ".cargo/config.toml"];

/// Files that decide a build although they are often git-ignored.
pub(super) const COMPANIONS: [&str; 5] =
    ["Cargo.lock", "rust-toolchain", "rust-toolchain.toml", CONFIGS[0], CONFIGS[1]];

pub(super) fn read(file: &Path) -> Option<DocumentMut> {
    fs::read_to_string(file).ok()?.parse().ok()
}

pub(super) fn cargo_home() -> Option<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".cargo")))?;
    home.canonicalize().ok()
}

/// The root of the workspace that cargo would use in `folder`.
pub(crate) fn workspace_root(folder: &Path) -> Option<&Path> {
    let package = folder.ancestors().find(|folder| folder.join("Cargo.toml").is_file())?;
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
pub(super) fn visit_paths(document: &mut DocumentMut, visit: impl FnMut(&str) -> Option<String>) {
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

/// The config files that cargo reads in one folder, the nearest first.
pub(crate) struct CargoConfig(Vec<(PathBuf, DocumentMut)>);

impl CargoConfig {
    pub(crate) fn at(folder: &Path) -> Self {
        let folders = folder.ancestors().map(|folder| folder.join(".cargo")).chain(cargo_home());
        let load = |folder: PathBuf| {
            let document = read(&folder.join("config")).or_else(|| read(&folder.join("config.toml")))?;
            Some((folder.parent()?.to_owned(), document))
        };
        Self(folders.filter_map(load).collect())
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(_, document)| document.to_string())
    }

    /// The program that the user has put around rustc.
    pub(crate) fn rustc_wrapper(&self) -> Option<PathBuf> {
        let variable = env::var_os("RUSTC_WRAPPER").or_else(|| env::var_os("CARGO_BUILD_RUSTC_WRAPPER"));
        variable.map(PathBuf::from).or_else(|| {
            self.0.iter().find_map(|(base, document)| {
                let program = document.get("build")?.get("rustc-wrapper")?.as_str()?;
                Some(if program.contains('/') { base.join(program) } else { program.into() })
            })
        })
    }

    /// The `build.rustflags` of the nearest config that has any.
    pub(crate) fn rustflags(&self) -> String {
        let Some(flags) = self.0.iter().find_map(|(_, document)| document.get("build")?.get("rustflags")) else {
            return String::new();
        };
        let listed = flags.as_array().into_iter().flatten().filter_map(|flag| flag.as_str());
        listed.chain(flags.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The `[env]` variables that cargo would give a program that it runs, the one that wins last.
    pub(crate) fn variables(&self) -> Vec<(String, PathBuf)> {
        let mut variables = Vec::new();
        for (base, document) in self.0.iter().rev() {
            for (name, item) in document.get("env").and_then(Item::as_table_like).into_iter().flat_map(|env| env.iter())
            {
                let is = |key| item.get(key).and_then(Item::as_bool) == Some(true);
                let value = item.get("value").unwrap_or(item).as_str();
                if let Some(value) = value.filter(|_| is("force") || env::var_os(name).is_none()) {
                    variables.push((name.to_owned(), if is("relative") { base.join(value) } else { value.into() }));
                }
            }
        }
        variables
    }
}
