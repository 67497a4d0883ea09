//! The file as a whole, and its top level.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::dismissal::Dismissal;
use super::harness::Harness;
use super::keys;
use super::mutant::{Mutant, ReadPatch};
use super::table::{self, Table};
use crate::diagnostic::{Diagnostic, Place, did_you_mean};
use crate::error::{Error, Result};
use crate::files::normalize;

/// The name of the config file.
pub(crate) const FILE_NAME: &str = "mutants.toml";

/// The newest format that this release reads, and the one that a file without `version` has.
const VERSION: u64 = 1;

/// A project's `mutants.toml`, checked and with defaults filled in.
#[derive(Clone, Debug)]
pub(crate) struct Config {
    /// The config file, as an absolute path in `root`.
    pub path: PathBuf,
    /// The folder that holds the config, absolute and free of symbolic links.
    pub root: PathBuf,
    /// Files, folders or globs: the only code that may be mutated.
    pub sources: Vec<String>,
    /// Seeds per mutant.
    pub budget: u64,
    /// A mutant stops at this many kills.
    pub kills: u64,
    /// Where the matrix is written, relative to the root.
    pub reports: PathBuf,
    /// Seeds that hit a known open bug.
    pub skip_seeds: BTreeSet<u64>,
    /// Git-ignored paths that the build needs.
    pub carry: Vec<String>,
    /// Registry dependencies whose source may be mutated too.
    pub dependencies: Vec<String>,
    /// The ways to build and run the tests, in the order in which a mutant goes through them.
    pub harnesses: Vec<Harness>,
    /// The one at hand: the first, unless [`Config::layers`] has given another.
    pub harness: Harness,
    /// The declared defects, in the file's order.
    pub mutants: Vec<Mutant>,
    /// The suggestions that are not to be made again.
    pub dismissed: Vec<Dismissal>,
    /// The `sources` key, which also holds the text of the file.
    pub sources_place: Place,
}

impl Config {
    /// Reads the config at `path`, or the nearest one in the current folder and those above it.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let path = path.map_or_else(Self::find, |path| Ok(path.to_owned()))?;
        let text = fs::read_to_string(&path).map_err(|cause| Error::io("read", &path, cause))?;
        Self::parse(&path, &text)
    }

    /// Reads `text` as if it were the file at `path`, whose folder must exist.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let root = folder.canonicalize().map_err(|cause| Error::io("open", folder, cause))?;
        let read_patch = |patch: &str| fs::read_to_string(root.join(patch));
        Self::parse_in(root.clone(), path.file_name().unwrap_or_default(), text, &read_patch)
    }

    /// Reads `text` as the file `name` in `root`, and touches no disk: `read_patch` supplies the files that it names.
    pub fn parse_in(root: PathBuf, name: &OsStr, text: &str, read_patch: ReadPatch) -> Result<Self> {
        let file = Place::file(&name.to_string_lossy(), text.into());
        let document = toml_edit::Document::parse(text).map_err(|error| {
            file.at(error.span().unwrap_or_default())
                .error(format!("{} is not valid TOML", name.display()), error.message())
        })?;
        Ok(Self::read(&Table::new(document.as_table(), file), root.join(name), root, read_patch)?)
    }

    fn find() -> Result<PathBuf> {
        let here = env::current_dir().map_err(|cause| Error::io("open", Path::new("."), cause))?;
        here.ancestors().map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file()).ok_or_else(|| {
            Diagnostic::new(format!("no {FILE_NAME} in {} or any folder above it", here.display()))
                .help("write one with `mutate init`, or name one with `--config FILE`")
                .into()
        })
    }

    fn read(table: &Table, path: PathBuf, root: PathBuf, read_patch: ReadPatch) -> table::Result<Self> {
        if table.positive::<u64>("version")?.is_some_and(|version| version > VERSION) {
            return Err(table
                .invalid("version", format!("this release reads version {VERSION}"))
                .help("update mutate"));
        }
        table.allow_only(&keys::TOP)?;
        let harnesses = Harness::read_all(table)?;
        let mutants = table.tables("mutant", "[[mutant]]")?;
        let dismissed = table.tables("dismissed", "[[dismissed]]")?;
        let config = Self {
            sources: table.strings("sources")?,
            budget: table.positive("budget")?.unwrap_or(100),
            kills: table.positive("kills")?.unwrap_or(1),
            reports: normalize(table.text("reports")?.as_deref().unwrap_or("reports")),
            skip_seeds: table.seeds("skip_seeds")?.into_iter().collect(),
            carry: table.strings("carry")?,
            dependencies: table.strings("dependencies")?,
            harness: harnesses[0].clone(),
            mutants: mutants
                .iter()
                .map(|mutant| Mutant::read(mutant, &harnesses, read_patch))
                .collect::<table::Result<_>>()?,
            dismissed: dismissed.iter().map(Dismissal::read).collect::<table::Result<_>>()?,
            sources_place: table.place_of("sources"),
            harnesses,
            path,
            root,
        };
        if config.sources.is_empty() && config.dependencies.is_empty() {
            let fault = table.invalid("sources", "names no code to mutate");
            return Err(if table.has("sources") { fault } else { table.missing("sources", r#"["src"]"#) });
        }
        let mut seen = HashMap::new();
        for (mutant, table) in config.mutants.iter().zip(&mutants) {
            if let Some(first) = seen.insert(&mutant.name, table) {
                let label = format!("also the name on line {}", first.place_of("name").line());
                return Err(table.place_of("name").error(format!("two mutants are named `{}`", mutant.name), label));
            }
        }
        Ok(config)
    }

    /// The text of the config file, as it was read.
    pub fn text(&self) -> &str {
        self.sources_place.text()
    }

    /// Each key that bears on a verdict, with its value in one standard spelling.
    pub fn settings(&self) -> BTreeMap<String, String> {
        let list = |entries: &[String]| format!("{:?}", Vec::from_iter(BTreeSet::from_iter(entries)));
        let top = [
            ("sources", list(&self.sources)),
            ("budget", self.budget.to_string()),
            ("kills", self.kills.to_string()),
            ("skip_seeds", format!("{:?}", Vec::from_iter(&self.skip_seeds))),
            ("carry", list(&self.carry)),
            ("dependencies", list(&self.dependencies)),
        ];
        let mut settings: BTreeMap<_, _> = top.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        for Harness { name, keys, .. } in &self.harnesses {
            let table = if self.harnesses.len() > 1 { format!("[[harness]] {name}:") } else { "[harness]".to_owned() };
            settings.extend(keys.iter().map(|(key, value)| (format!("{table} {key}"), value.clone())));
        }
        settings
    }

    /// The config with each harness at hand in turn. If any are named, the others are left out.
    pub fn layers(&self, names: &[String]) -> Result<Vec<Self>> {
        let known = self.harnesses.iter().map(|harness| harness.name.as_str()).filter(|name| !name.is_empty());
        if let Some(name) = names.iter().find(|name| known.clone().all(|known| known != *name)) {
            return Err(Diagnostic::new(format!("no harness is named `{name}`"))
                .helps(did_you_mean(name, known))
                .into());
        }
        let chosen = self.harnesses.iter().filter(|harness| names.is_empty() || names.contains(&harness.name));
        Ok(chosen.map(|harness| Self { harness: harness.clone(), ..self.clone() }).collect())
    }

    pub fn is_at_first_harness(&self) -> bool {
        self.harness.name == self.harnesses[0].name
    }

    /// The seeds per mutant of the harness at hand, where neither a flag nor the mutant says otherwise.
    pub fn harness_budget(&self) -> u64 {
        self.harness.budget.unwrap_or(self.budget)
    }

    /// The mutant called `name`.
    pub fn mutant(&self, name: &str) -> Result<&Mutant> {
        self.mutants.iter().find(|mutant| mutant.name == name).ok_or_else(|| {
            let near = did_you_mean(name, self.mutants.iter().map(|mutant| mutant.name.as_str()));
            let help = near.unwrap_or_else(|| "`mutate list` shows them all".to_owned());
            Diagnostic::new(format!("no mutant is named `{name}`")).help(help).into()
        })
    }

    /// The mutants that have one of `names` or one of `tags`, in the file's order; all of them if both are empty.
    pub fn select(&self, names: &[String], tags: &[String]) -> Result<Vec<&Mutant>> {
        let named = names.iter().map(|name| Ok(&self.mutant(name)?.name)).collect::<Result<HashSet<_>>>()?;
        let known: BTreeSet<_> = self.mutants.iter().flat_map(|mutant| &mutant.tags).map(String::as_str).collect();
        if let Some(tag) = tags.iter().find(|tag| !known.contains(tag.as_str())) {
            return Err(Diagnostic::new(format!("no mutant has the tag `{tag}`"))
                .helps(did_you_mean(tag, known))
                .into());
        }
        let all = names.is_empty() && tags.is_empty();
        let chosen = |mutant: &&Mutant| named.contains(&mutant.name) || mutant.tags.iter().any(|t| tags.contains(t));
        Ok(self.mutants.iter().filter(|mutant| all || chosen(mutant)).collect())
    }
}
