//! Finds the sources that `//go:embed` compiles into a program as data. Woven, they would not be the mutant's text.

use std::fs;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use crate::language::toolchain::Setting;

/// The patterns of a project's directives, each with the folder that it starts from.
pub(super) struct Embedded(Vec<(PathBuf, GlobMatcher)>);

impl Embedded {
    /// Reads the directives of the copy. Only a package above a file, or beside it, can embed it.
    pub fn around<'a>(copies: impl Iterator<Item = &'a Path>, setting: &Setting) -> Self {
        let mut folders: Vec<_> = copies.flat_map(Path::ancestors).filter(|it| it.starts_with(&setting.tree)).collect();
        folders.sort_unstable();
        folders.dedup();
        let files = folders.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let mut patterns = Vec::new();
        for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "go")) {
            let text = fs::read_to_string(&file).unwrap_or_default();
            let words =
                text.lines().filter_map(|line| shlex::split(line.trim().strip_prefix("//go:embed ")?)).flatten();
            let glob = |word: String| GlobBuilder::new(word.trim_start_matches("all:")).literal_separator(true).build();
            patterns.extend(words.flat_map(glob).map(|glob| (file.with_file_name(""), glob.compile_matcher())));
        }
        Self(patterns)
    }

    pub fn contains(&self, copy: &Path) -> bool {
        let embeds = |(folder, glob): &(PathBuf, GlobMatcher)| {
            copy.strip_prefix(folder).is_ok_and(|path| path.ancestors().any(|part| glob.is_match(part)))
        };
        self.0.iter().any(embeds)
    }
}
