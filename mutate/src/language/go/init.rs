//! Writes a first config for a module or a workspace, and the modules nested in it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use toml_edit::{Array, Value};

use super::packaging::{Go, MODULE_FILE, WORKSPACE_FILE, folder_with, is_vendor_folder, local_path};
use crate::files::relative;
use crate::language::interface::FirstConfig;
use crate::language::packaging::Packaging;

/// One `go test`.
struct Suite {
    /// Where it runs, from the root; empty for the root itself.
    dir: String,
    patterns: Vec<String>,
    /// Whether it is below a workspace that does not list it. The go command refuses to work there.
    is_outside_workspace: bool,
}

/// A config for the packages in `root`.
pub(super) fn first_config(root: &Path) -> FirstConfig {
    let modules = modules(root);
    let vendored = modules.keys().map(|module| module.join("vendor")).chain([root.join("vendor")]);
    let vendored: BTreeSet<_> = vendored.filter(|folder| is_vendor_folder(folder)).collect();
    let excluded = vendored.iter().map(|folder| format!("!{}", relative(folder, root).display()));
    let suites = suites(root, &modules);
    let tables: Vec<_> = suites.iter().map(|suite| suite.to_toml(suites.len() > 1)).collect();
    let text = format!(
        include_str!("init.toml.in"),
        sources = Array::from_iter([".".to_owned()].into_iter().chain(excluded)),
        harnesses = tables.join("\n\n"),
    );
    FirstConfig { text, seeded: Vec::new() }
}

/// Whether there is a module at or below `root`.
pub(crate) fn has_modules(root: &Path) -> bool {
    !modules(root).is_empty()
}

/// The folder of each module below `root`, and `root` if that is in one, with whether it has tests.
fn modules(root: &Path) -> BTreeMap<PathBuf, bool> {
    // The go command does not look into these.
    let is_searched = |entry: &ignore::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name != "testdata" && name != "vendor" && !name.starts_with('_')
    };
    let mut modules = BTreeMap::new();
    for entry in ignore::WalkBuilder::new(root).filter_entry(is_searched).build().flatten() {
        let is_test = entry.file_name().to_string_lossy().ends_with("_test.go");
        if (is_test || entry.depth() == 0 || entry.file_name() == MODULE_FILE)
            && let Some(module) = folder_with(MODULE_FILE, entry.path())
        {
            let folder = if module.starts_with(root) { module } else { root };
            *modules.entry(folder.to_owned()).or_default() |= is_test;
        }
    }
    modules
}

/// `./...` stops at the edge of a module. Those of a workspace can be named together, and each other one runs apart.
fn suites(root: &Path, modules: &BTreeMap<PathBuf, bool>) -> Vec<Suite> {
    let is_member = |folder: &Path, workspace: &Path| {
        let members = Go.references(&workspace.join(WORKSPACE_FILE)).map(|it| it.packages).unwrap_or_default();
        members.iter().any(|member| Some(member.as_path()) == folder_with(MODULE_FILE, folder))
    };
    // A harness without tests is refused, but a project without any still gets a config.
    let has_tests = modules.values().any(|has_tests| *has_tests);
    let (mut suites, mut together) = (Vec::new(), Vec::new());
    for (folder, _) in modules.iter().filter(|(_, is_tested)| **is_tested || !has_tests) {
        match folder_with(WORKSPACE_FILE, folder) {
            Some(workspace) if root.starts_with(workspace) && is_member(folder, workspace) => {
                together.push(format!("{}/...", local_path(folder, root).trim_end_matches('/')));
            }
            workspace => suites.push(Suite {
                dir: folder.strip_prefix(root).unwrap_or(folder).display().to_string(),
                patterns: vec!["./...".to_owned()],
                is_outside_workspace: workspace.is_some_and(|workspace| !is_member(folder, workspace)),
            }),
        }
    }
    if !together.is_empty() || suites.is_empty() {
        suites.insert(0, Suite { dir: String::new(), patterns: together, is_outside_workspace: false });
    }
    suites
}

impl Suite {
    fn to_toml(&self, has_others: bool) -> String {
        let mut lines = vec![if has_others { "[[harness]]" } else { "[harness]" }.to_owned()];
        if has_others {
            lines.push(format!("name = {}", Value::from(self.name())));
        }
        if !self.dir.is_empty() {
            lines.push(format!("dir = {}", Value::from(&self.dir)));
        }
        let words = ["go", "test"].into_iter().chain(self.patterns.iter().map(String::as_str));
        lines.push(format!("run = {}", Value::from(shlex::try_join(words).unwrap_or_default())));
        if self.is_outside_workspace {
            lines.push("env = { GOWORK = \"off\" }".to_owned());
        }
        lines.join("\n")
    }

    /// The dot keeps a folder called `root` apart from the root.
    fn name(&self) -> String {
        if self.dir.is_empty() && !self.is_outside_workspace { "root".to_owned() } else { format!("./{}", self.dir) }
    }
}
