//! What the go command reads besides a module's own folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::files::{normalize, relative};
use crate::language::packaging::{Dependency, Packaging, References};
use crate::mutation::{Splice, spliced};

pub(super) const MODULE_FILE: &str = "go.mod";
pub(super) const WORKSPACE_FILE: &str = "go.work";

/// A folder in a `replace` or a `use`, by the "Go Modules Reference". It may be quoted.
static FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?m)(?:=>|^[ \t\x{feff}]*use\b[ \t]*\(?|^)[ \t]*(?:"([^"\n]+)"|`([^`\n]+)`|([^\s"`()]+))[ \t]*\)?[ \t]*(?://.*)?\r?$"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Go, built with the go command.
pub(crate) struct Go;

impl Packaging for Go {
    fn workspace<'a>(&self, folder: &'a Path) -> Option<&'a Path> {
        folder_with(WORKSPACE_FILE, folder).or_else(|| folder_with(MODULE_FILE, folder))
    }

    fn settings_in(&self, folder: &Path) -> Vec<PathBuf> {
        ["go.sum", WORKSPACE_FILE, "go.work.sum"].map(|name| folder.join(name)).into()
    }

    fn references(&self, file: &Path) -> Option<References> {
        let base = file.parent().filter(|_| file.ends_with(MODULE_FILE) || file.ends_with(WORKSPACE_FILE))?;
        let text = fs::read_to_string(file).ok()?;
        let (mut packages, mut splices) = (Vec::new(), Vec::new());
        for path in FOLDER.captures_iter(&text).filter_map(|found| found.iter().skip(1).flatten().next()) {
            let named = normalize(base.join(path.as_str()));
            let Some(real) = named.canonicalize().ok().filter(|real| real.join(MODULE_FILE).is_file()) else {
                continue;
            };
            if path.as_str().starts_with('/') {
                splices.push(Splice { range: path.range(), text: local_path(&real, base) });
            }
            packages.push(named);
        }
        let rewritten = (!splices.is_empty()).then(|| spliced(&text, 0..text.len(), &splices));
        Some(References { base: base.to_owned(), packages, rewritten })
    }

    fn vendored_package<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        file.parent().filter(|folder| folder.ancestors().any(is_vendor_folder))
    }

    /// A `replace` of one version takes precedence over one of all versions, and a workspace's over a module's.
    fn overrides(&self, dir: &Path, _: &[PathBuf], dependencies: &[Dependency]) -> Vec<(PathBuf, String)> {
        let own: Vec<_> = dependencies.iter().filter(|dependency| dependency.version.starts_with('v')).collect();
        let with_replacements = |name| {
            let base = folder_with(name, dir).filter(|_| !own.is_empty())?;
            let file = base.join(name);
            let mut text = self.references(&file)?.rewritten.or_else(|| fs::read_to_string(&file).ok())?;
            for Dependency { name, version, .. } in &own {
                text += &format!("\nreplace {name} {version} => {:?}\n", local_path(&Dependency::copy_of(name), base));
            }
            Some((file, text))
        };
        // A module from before there were modules has no file, and a folder that replaces one needs it.
        let bare = own.iter().filter(|dependency| !dependency.folder.join(MODULE_FILE).exists());
        let added = bare.map(|it| (Dependency::copy_of(&it.name).join(MODULE_FILE), format!("module {}\n", it.name)));
        [MODULE_FILE, WORKSPACE_FILE].into_iter().filter_map(with_replacements).chain(added).collect()
    }
}

/// The nearest folder at or above `folder` that has a file of this `name`.
pub(super) fn folder_with<'a>(name: &str, folder: &'a Path) -> Option<&'a Path> {
    folder.ancestors().find(|folder| folder.join(name).is_file())
}

pub(super) fn is_vendor_folder(folder: &Path) -> bool {
    folder.ends_with("vendor") && folder.join("modules.txt").is_file()
}

/// The way from `base` to `folder`, in the form by which the go command tells a folder from a module path.
pub(super) fn local_path(folder: &Path, base: &Path) -> String {
    let path = relative(folder, base);
    if path.starts_with("..") { path.display().to_string() } else { format!("./{}", normalize(path).display()) }
}
