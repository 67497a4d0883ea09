//! Finds the files that `sources` names, and reads the Rust ones.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use globset::GlobBuilder;
use rayon::prelude::*;

use super::modules::{self, Module};
use crate::config::Config;
use crate::diagnostic::{Diagnostic, Place};
use crate::files::normalize;
use crate::mutation::SourcePath;
use crate::syntax::{Item, Outline, Segment};

/// A file that may be mutated, in any language.
#[derive(Debug)]
pub(super) struct SourceFile {
    pub location: PathBuf,
    /// The folder of the project or the dependency.
    top: PathBuf,
    text: OnceLock<Result<Arc<str>, String>>,
}

/// A Rust file that may be mutated.
#[derive(Debug)]
pub(crate) struct RustFile {
    pub path: SourcePath,
    pub text: Arc<str>,
    /// The crate, and each module down to this file.
    pub module: Vec<String>,
    /// With whole paths, and without test code.
    pub items: Vec<Item>,
    /// Where the test code is.
    pub tests: Vec<Range<usize>>,
}

/// The Rust files among the sources.
#[derive(Debug, Default)]
pub(super) struct RustFiles {
    /// In order of path, without those that only tests use.
    pub files: Vec<RustFile>,
    pub test_only: BTreeSet<SourcePath>,
    /// The first file that belongs to a crate and does not parse.
    pub broken: Option<Diagnostic>,
    /// Why each file that no crate is known to use does not parse.
    pub skipped: Vec<String>,
}

impl SourceFile {
    pub fn new(top: &Path, path: &Path) -> Self {
        Self { location: normalize(top.join(path)), top: top.to_owned(), text: OnceLock::new() }
    }

    /// The same file, with `text`, if there is one, in place of what is on disk.
    pub fn with_text(self, text: Option<&Arc<str>>) -> Self {
        Self { text: text.map_or_else(OnceLock::new, |text| Ok(text.clone()).into()), ..self }
    }

    /// The file's text, read once.
    pub fn text(&self) -> Result<Arc<str>, String> {
        self.text
            .get_or_init(|| fs::read_to_string(&self.location).map(Arc::from).map_err(|cause| cause.to_string()))
            .clone()
    }
}

impl RustFile {
    /// Reads `text` as the file at `path`, which is `module`.
    pub fn parse(path: SourcePath, module: Vec<String>, text: Arc<str>) -> Result<Self, Diagnostic> {
        Ok(Self::new(outline(&path, &text)?, path, module, text))
    }

    fn new(outline: Outline, path: SourcePath, module: Vec<String>, text: Arc<str>) -> Self {
        let Outline { mut items, tests, .. } = outline;
        for item in &mut items {
            item.path.0.splice(..0, module.iter().map(Segment::named));
        }
        Self { path, text, module, items, tests }
    }
}

fn outline(path: &SourcePath, text: &Arc<str>) -> Result<Outline, Diagnostic> {
    Outline::parse(text).map_err(|error| {
        Place::file(&path.to_string(), text.clone())
            .at(error.range)
            .error(format!("{path} does not parse"), error.message)
    })
}

impl RustFiles {
    pub fn read(sources: &BTreeMap<SourcePath, SourceFile>) -> Self {
        let rust: Vec<_> =
            sources.iter().filter(|(path, _)| path.relative().extension() == Some("rs".as_ref())).collect();
        let read = |&(path, file): &(&SourcePath, &SourceFile)| {
            let text = file.text().map_err(|cause| Diagnostic::new(format!("cannot read {path}")).at(None, cause))?;
            Ok((outline(path, &text)?, text))
        };
        let parsed: Vec<Result<_, Diagnostic>> = rust.par_iter().map(read).collect();

        let outlines =
            rust.iter().zip(&parsed).map(|((_, file), read)| (*file, read.as_ref().ok().map(|read| &read.0)));
        let modules = modules_of(&outlines.collect::<Vec<_>>());
        let roots: Vec<_> =
            modules.keys().filter(|file| modules::is_crate_root(file)).flat_map(|file| file.parent()).collect();

        let mut files = Self::default();
        for ((path, file), parsed) in rust.into_iter().zip(parsed) {
            let module = &modules[&file.location];
            // Perhaps a fragment for `include!`, or a leftover: the compiler does not mind it either.
            let is_stray = !module.is_declared
                && !modules::is_crate_root(&file.location)
                && roots.iter().any(|root| file.location.starts_with(root));
            match parsed {
                _ if module.is_test_only => _ = files.test_only.insert(path.clone()),
                Ok((outline, text)) => {
                    files.files.push(RustFile::new(outline, path.clone(), module.names.clone(), text))
                }
                Err(fault) if is_stray => files.skipped.push(format!("{path} was not searched: {}", fault.label())),
                Err(fault) => _ = files.broken.get_or_insert(fault),
            }
        }
        files
    }
}

/// The module of each of `sources`, and of the files around them that may declare them as tests or under other names.
fn modules_of(sources: &[(&SourceFile, Option<&Outline>)]) -> BTreeMap<PathBuf, Module> {
    let mut outlines: BTreeMap<_, _> =
        sources.iter().map(|(file, outline)| (file.location.as_path(), *outline)).collect();
    let parents = sources.iter().flat_map(|(file, _)| modules::possible_parents(&file.location, &file.top));
    let parents: BTreeSet<_> = parents.filter(|parent| !outlines.contains_key(parent.as_path())).collect();
    let read = |file: &Path| Outline::parse(&fs::read_to_string(file).ok()?).ok();
    let outside: Vec<_> = parents.par_iter().filter_map(|file| Some((file.as_path(), read(file)?))).collect();
    outlines.extend(outside.iter().map(|(file, outline)| (*file, Some(outline))));
    modules::resolve(&outlines)
}

/// The files that `sources` names, relative to the root.
pub(super) fn project_files(config: &Config) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut files = Vec::new();
    for source in &config.sources {
        let fault = |label: String| config.sources_place.error("invalid `sources`", label);
        let path = normalize(Path::new(source).strip_prefix(&config.root).unwrap_or(source.as_ref()));
        if path.is_absolute() {
            return Err(fault(format!("`{source}` must be relative to the folder of this file")));
        }
        let is_literal = |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[', '{']);
        let before = files.len();
        if config.root.join(&path).exists() {
            files.extend(files_under(&config.root, &path));
        } else {
            let glob = GlobBuilder::new(&path.to_string_lossy()).literal_separator(true).build();
            let glob = glob.map_err(|cause| fault(cause.to_string()))?.compile_matcher();
            let under = files_under(&config.root, &path.iter().take_while(is_literal).collect::<PathBuf>());
            files.extend(under.filter(|file| file.ancestors().any(|part| glob.is_match(part))));
        }
        if files.len() == before {
            return Err(
                fault(format!("`{source}` names no file")).help(format!("paths start at {}", config.root.display()))
            );
        }
    }
    // Under `sources = ["."]`, what describes the mutants is still no code to mutate.
    let patches =
        config.mutants.iter().filter_map(|mutant| mutant.change.patch()).map(|patch| config.root.join(&patch.path));
    let own: HashSet<_> = patches.chain([config.path.clone()]).collect();
    let is_report =
        |file: &PathBuf| file.parent() == Some(&config.reports) && file.file_stem() == Some("matrix".as_ref());
    files.retain(|file| !own.contains(&config.root.join(file)) && !is_report(file));
    // A file that is there under two names would match every pattern twice. Its real name wins.
    let mut files: Vec<_> = files.into_iter().map(|file| (config.root.join(&file).canonicalize().ok(), file)).collect();
    files.sort_by_cached_key(|(real, file)| (real.as_ref() != Some(&config.root.join(file)), file.clone()));
    let mut seen = HashSet::new();
    Ok(files.into_iter().filter_map(|(real, file)| seen.insert(real?).then_some(file)).collect())
}

/// The files at or under `path` in `top`, relative to `top`. Hidden folders and build output are left out.
pub(super) fn files_under(top: &Path, path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let (start, path) = (top.join(path), path.to_owned());
    let walk = ignore::WalkBuilder::new(&start)
        .standard_filters(false)
        .hidden(true)
        .follow_links(true)
        .filter_entry(|entry| !entry.path().join("CACHEDIR.TAG").exists())
        .build();
    let files = walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.filter_map(move |entry| Some(normalize(path.join(entry.path().strip_prefix(&start).ok()?))))
}
