//! Finds a project's config and matrix at the merge base, wherever a change has since moved them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::error::Result;
use crate::files::normalize;
use crate::git::base::MergeBase;
use crate::matrix::{MATRIX_FILE, Matrix};

/// A project as it was committed.
pub(super) struct Committed {
    /// Its paths start at today's root.
    pub config: Option<Config>,
    /// Why the file at the place of today's config is no config.
    pub config_fault: Option<String>,
    pub matrix: Option<Matrix>,
    /// Whether an earlier commit had the matrix that this one lacks.
    pub lost_its_matrix: bool,
}

impl Committed {
    /// What `commit` has of the project of `today`.
    pub fn find(commit: &MergeBase, today: &Config) -> Result<Self> {
        let own = Path::new(today.path.file_name().unwrap_or_default());
        let (mut config, config_fault) = match commit.read(own)?.map(|text| parse(commit, own, &text)) {
            Some(Err(fault)) => (None, fault.to_string().lines().next().map(str::to_owned)),
            config => (config.transpose()?, None),
        };
        let mutants = Mutants::of(today);
        // What is at today's path may have been another project, or a stub.
        if config.as_ref().is_none_or(|config| mutants.shared_with(config) == 0) {
            config = moved_config(commit, today, &mutants, config.is_none() && config_fault.is_none())?.or(config);
        }
        // The base's own setting comes first, so that moving the reports does not switch the gate off.
        let folders = config.iter().map(|config| config.root.join(&config.reports)).chain([today.reports.clone()]);
        let files: Vec<_> = folders.map(|folder| normalize(folder.join(MATRIX_FILE))).collect();
        let mut matrix = files.iter().find_map(|file| read_matrix(commit, file).transpose()).transpose()?;
        if matrix.is_none() {
            matrix = moved_matrix(commit, &mutants)?;
        }
        let lost_its_matrix = matrix.is_none() && files.iter().any(|file| commit.ever_had(file));
        Ok(Self { config, config_fault, matrix, lost_its_matrix })
    }
}

/// What today's mutants can be recognised by.
struct Mutants {
    names: HashSet<String>,
    edits: HashSet<String>,
}

impl Mutants {
    fn of(config: &Config) -> Self {
        let (names, edits) = config.mutants.iter().map(|mutant| (mutant.name.clone(), mutant.edits_hash())).unzip();
        Self { names, edits }
    }

    /// One for a known name, and two for known edits, which another project is less likely to share.
    fn likeness(&self, name: &str, edits: &str) -> usize {
        usize::from(self.names.contains(name)) + 2 * usize::from(self.edits.contains(edits))
    }

    fn shared_with(&self, config: &Config) -> usize {
        config.mutants.iter().map(|mutant| self.likeness(&mutant.name, &mutant.edits_hash())).sum()
    }
}

fn parse(commit: &MergeBase, path: &Path, text: &str) -> Result<Config> {
    let root = path.parent().unwrap_or(path);
    // A patch that is missing makes one mutant look changed, and need not hide all the others.
    let read_patch = |patch: &str| Ok(commit.read(&root.join(patch)).ok().flatten().unwrap_or_default());
    Config::parse_in(root.to_owned(), path.file_name().unwrap_or_default(), text, &read_patch)
}

/// The config elsewhere in `commit` that has most of today's `mutants`. For a project that `is_new` at its place, a
/// config that has vanished counts even if it has none.
fn moved_config(commit: &MergeBase, today: &Config, mutants: &Mutants, is_new: bool) -> Result<Option<Config>> {
    let extensions = [Some("toml".as_ref()), today.path.extension()];
    let candidate = |path: PathBuf| {
        let config = parse(commit, &path, &commit.read(&path).ok()??).ok()?;
        let now = today.root.join(&path).canonicalize().ok();
        let has_vanished = now.is_none() || now == today.path.canonicalize().ok();
        let shared = mutants.shared_with(&config);
        let shares_edits = config.mutants.iter().any(|mutant| mutants.edits.contains(&mutant.edits_hash()));
        let has_matrix = !matches!(commit.read(&config.root.join(&config.reports).join(MATRIX_FILE)), Ok(None));
        let fits = shares_edits || has_vanished && (shared > 0 || is_new);
        fits.then_some(((shared > 0, has_vanished, has_matrix, shared), config))
    };
    let candidates = commit.files(|name| extensions.contains(&name.extension()))?.into_iter().filter_map(candidate);
    Ok(candidates.max_by_key(|(rank, _)| *rank).map(|(_, config)| config))
}

fn read_matrix(commit: &MergeBase, file: &Path) -> Result<Option<Matrix>> {
    let place = format!("{} at {}", file.display(), commit.short_id());
    commit.read(file)?.map(|text| Matrix::parse(&text, &place)).transpose()
}

/// The matrix anywhere in `commit` that has the edits of most of today's `mutants`, if any has some.
fn moved_matrix(commit: &MergeBase, mutants: &Mutants) -> Result<Option<Matrix>> {
    let files = commit.files(|name| name == MATRIX_FILE)?;
    let matrices = files.iter().filter_map(|file| read_matrix(commit, file).ok()?);
    let shared = |matrix: &Matrix| matrix.mutants.iter().filter(|row| mutants.edits.contains(&row.edits)).count();
    Ok(matrices.filter(|matrix| shared(matrix) > 0).max_by_key(shared))
}
