//! Makes sure that a survivor's text was in what ran.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::build::{Build, Builder};
use super::plan::Task;
use crate::mutation::SourcePath;

/// The woven files that were no part of any program that the build or the baseline started.
pub(super) fn never_loaded(builder: &Builder, build: &Build) -> BTreeSet<SourcePath> {
    let folders = builder.worktree.folders();
    let is_loaded = |name: &str| folders.loaded().join(name).exists() || folders.loaded_by_build(name).exists();
    let is_untested = |path| build.built.has_untested_packages && builder.worktree.is_built(path);
    let files = build.weave.files.iter().filter(|(path, file)| !is_loaded(&file.name) && !is_untested(path));
    files.map(|(path, _)| path.clone()).collect()
}

/// Why the text of `task` may not have been in what ran, if it may not. `read` has the files that its trials opened.
pub(super) fn missing(
    builder: &Builder,
    build: &Build,
    task: &Task,
    never_loaded: &BTreeSet<SourcePath>,
    read: Option<&BTreeSet<PathBuf>>,
) -> Option<String> {
    task.mutation.files.iter().map(|file| &file.path).find_map(|path| {
        let copy = builder.worktree.locate(path);
        let is_built = builder.worktree.is_built(path);
        let is_read = read.is_none_or(|read| read.contains(&copy));
        if build.weave.files.contains_key(path) && !never_loaded.contains(path) || is_read {
            None
        } else if !is_built {
            (!builder.toolchain.is_compiled_out(&copy, &build.built)).then(|| {
                format!(
                    "{path} was never read, by the build or by the harness\n\
                     help: they may use the original in place of the copy, as through an editable install, an absolute \
                     path or a patched or published package; or the file may be no part of what `build` builds"
                )
            })
        } else {
            never_loaded.contains(path).then(|| {
                format!(
                    "{path} was compiled, but is in no program that the harness was seen to start\n\
                     help: `run` may start another program than the one that `build` makes; if it starts it in a \
                     container or on another machine, use `--isolated`"
                )
            })
        }
    })
}
