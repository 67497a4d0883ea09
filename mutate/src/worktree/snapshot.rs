//! The working tree at one moment: each file that a copy needs, with a hash of its content.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use rayon::prelude::*;

use super::cache::{Cache, users_dir};
use super::hashes::{Hashes, KnownHashes, has_settled, stamp};
use super::inventory::{Content, Inventory, Role};
use crate::config::Config;
use crate::error::{Concerning, Result};
use crate::files::{is_open_stream, normalize, relative};
use crate::hash::Hash;
use crate::language::Dependency;
use crate::matrix::{EVIDENCE_FILE, FINGERPRINT_FILE, Fingerprint, MARKDOWN_FILE, MATRIX_FILE};
use crate::mutation::SourcePath;
use crate::patch::Sources;

/// What commands write beside a matrix.
const RESULT_FILES: [&str; 5] = [MATRIX_FILE, MARKDOWN_FILE, "matrix.svg", EVIDENCE_FILE, FINGERPRINT_FILE];

/// Outside a repository, files of these kinds are taken for the logs and reports that jobs leave lying around.
const OUTPUT_KINDS: [&str; 12] = ["log", "out", "err", "txt", "md", "json", "html", "xml", "svg", "zip", "gz", "lock"];

/// What a copy holds at one path.
pub(super) struct Entry {
    /// `None` for a folder.
    pub content: Option<Content>,
    /// Changes whenever the copy must be written again.
    pub hash: String,
    portable_hash: String,
    pub mode: u32,
    pub modified: SystemTime,
    /// That of the user's file when it was hashed.
    stamp: String,
    role: Role,
}

/// The user's files, as they were when a command started.
pub(crate) struct Snapshot {
    root: PathBuf,
    /// The user's folder in which commands run.
    pub dir: PathBuf,
    /// The folders that are copied whole, the project's own first.
    tops: Vec<PathBuf>,
    /// By the absolute path that each mirrors.
    pub(super) entries: BTreeMap<PathBuf, Entry>,
    originals: Vec<PathBuf>,
    /// Where each mutable file really is, past any links, and the other way round.
    located: HashMap<SourcePath, PathBuf>,
    sources: HashMap<PathBuf, SourcePath>,
    is_outdated: AtomicBool,
}

impl Snapshot {
    pub fn take(cache: &Cache, config: &Config, sources: &Sources) -> Result<Self> {
        cache.create()?;
        let (mut mutable, mut located) = (Vec::new(), HashMap::new());
        for source in sources.paths() {
            let path = match source {
                SourcePath::Dependency { name, path } => Dependency::copy_of(name).join(path),
                SourcePath::Project(path) => {
                    let path = mutable.push_mut(normalize(config.root.join(path)));
                    path.canonicalize().cannot("read", path)?
                }
            };
            located.insert(source.clone(), path);
        }
        let Inventory { mut found, tops, .. } = Inventory::take(cache, config, &mutable, sources.dependencies())?;
        let original = |(path, (content, _)): (&PathBuf, &(Content, Role))| match content {
            Content::Copy(original) => original.clone(),
            _ => path.clone(),
        };
        let originals = found.iter().map(original).collect();
        // Mutants were made from these texts, whatever the user has done to the files since.
        for (source, path) in &located {
            if let Some(((content @ Content::Copy(_), _), text)) = found.get_mut(path).zip(sources.text(source)) {
                *content = Content::Text(text);
            }
        }
        let file = cache.own.join("hashes.json");
        let known = KnownHashes::load(&file);
        let describe = |(path, (content, role)): (PathBuf, _)| match describe(&path, content, role, &known) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            described => Some(described.cannot("read", &path).transpose()?.map(|described| (path, described))),
        };
        let described: Vec<_> = found.into_par_iter().filter_map(describe).collect::<Result<_>>()?;
        known.replace(&file, KnownHashes(described.iter().filter_map(|(_, (_, known))| known.clone()).collect()))?;
        let mut snapshot = Self {
            root: config.root.clone(),
            dir: users_dir(config),
            tops,
            originals,
            entries: described.into_iter().map(|(path, (entry, _))| (path, entry)).collect(),
            sources: located.iter().map(|(source, path)| (path.clone(), source.clone())).collect(),
            located,
            is_outdated: AtomicBool::new(false),
        };
        snapshot.set_aside(config);
        Ok(snapshot)
    }

    /// Declarations and reports must not count, or each new mutant and each run would make us forget the others.
    fn set_aside(&mut self, config: &Config) {
        let patches = config.mutants.iter().filter_map(|mutant| mutant.change.patch.as_ref());
        let patches = patches.map(|patch| normalize(config.root.join(&patch.path)));
        let mut aside: HashSet<_> = patches.chain([config.path.clone()]).collect();
        // A name proves nothing, since a test's own data may have any.
        let marks_reports = |path: &&PathBuf| path.ends_with(FINGERPRINT_FILE) && Fingerprint::is_in(path);
        let own = normalize(config.root.join(&config.reports).join(MATRIX_FILE));
        for matrix in self.entries.keys().filter(marks_reports).chain([&own]) {
            aside.extend(RESULT_FILES.iter().map(|name| matrix.with_file_name(name)));
        }
        for (path, entry) in &mut self.entries {
            if aside.contains(path) || entry.content.is_none() {
                entry.role = Role::Aside;
            }
        }
    }

    /// The folders that are copied whole.
    pub fn tops(&self) -> &[PathBuf] {
        &self.tops
    }

    /// The files that git neither tracks nor ignores, and which another checkout may therefore lack.
    pub fn untracked(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter(|(_, entry)| entry.role == Role::Untracked).map(|(path, _)| path.as_path())
    }

    /// A file's name from the config's folder, and a hash of its content, as any checkout would give them.
    pub fn portable(&self, path: &Path) -> Option<(String, String)> {
        Some((relative(path, &self.root).display().to_string(), self.entries.get(path)?.portable_hash.clone()))
    }

    /// The files that may be mutated.
    pub fn sources(&self) -> impl Iterator<Item = &SourcePath> {
        self.located.keys()
    }

    /// The path of the entry for a mutable file.
    pub fn locate(&self, source: &SourcePath) -> &Path {
        &self.located[source]
    }

    /// The mutable file at an entry's path.
    pub fn source_at(&self, path: &Path) -> Option<&SourcePath> {
        self.sources.get(path)
    }

    /// The user's absolute paths that a copy has.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.entries.keys().map(PathBuf::as_path)
    }

    /// Where the copied files are. Those of `dependencies` lie elsewhere than the paths that they mirror.
    pub fn originals(&self) -> impl Iterator<Item = &Path> {
        self.originals.iter().map(PathBuf::as_path)
    }

    /// Whether a copy has the user's absolute `path`.
    pub fn holds(&self, path: &Path) -> bool {
        self.entries.contains_key(path)
    }

    pub(super) fn holds_under(&self, folder: &Path) -> bool {
        self.entries.range(folder.to_owned()..).next().is_some_and(|(next, _)| next.starts_with(folder))
    }

    /// Whether `path` lies in a folder that is copied, even if git ignores it or it does not exist yet.
    pub fn surrounds(&self, path: &Path) -> bool {
        self.tops.iter().any(|top| path.starts_with(top))
    }

    /// Whether the user's file is still as it was hashed. If it is not, the snapshot is outdated.
    pub(super) fn is_unchanged(&self, file: &Path, entry: &Entry) -> bool {
        let is_unchanged = fs::metadata(file).is_ok_and(|metadata| stamp(&metadata) == entry.stamp);
        self.is_outdated.fetch_or(!is_unchanged && entry.role != Role::Aside, Ordering::Relaxed);
        is_unchanged
    }

    /// Whether a copy holds a later version of some file, so that its results belong to no known sources.
    pub fn is_outdated(&self) -> bool {
        self.is_outdated.load(Ordering::Relaxed)
    }

    /// Every file that could change a trial, with a hash of it.
    pub fn hashes(&self) -> impl Iterator<Item = (&Path, &str)> {
        let entries = self.entries.iter().filter(|(_, entry)| entry.role != Role::Aside);
        entries.map(|(path, entry)| (path.as_path(), entry.hash.as_str()))
    }

    /// Whether `path` is a plain copy of a file, whose content can reach a trial only by being opened there.
    pub fn is_plain_file(&self, path: &Path) -> bool {
        self.entries.get(path).is_some_and(|entry| matches!(entry.content, Some(Content::Copy(_))))
    }

    /// A hash that any two checkouts of one commit share, wherever they are and whatever lies around in them.
    pub fn portable_hash(&self) -> String {
        let is_tracked = |path: &&PathBuf| self.entries.get(*path).is_some_and(|entry| entry.role.is_tracked());
        let code_kinds: BTreeSet<_> = self.sources.keys().filter(is_tracked).map(|path| path.extension()).collect();
        let counts = |(path, entry): &(&PathBuf, &Entry)| match entry.role {
            Role::Tracked { .. } => true,
            // New code counts before it is committed.
            Role::Untracked if !code_kinds.is_empty() => {
                path.extension().is_some() && code_kinds.contains(&path.extension())
            }
            Role::Untracked => {
                self.sources.contains_key(*path)
                    || !OUTPUT_KINDS.iter().any(|kind| path.extension() == Some(kind.as_ref()))
            }
            Role::Local | Role::Aside => false,
        };
        let (own, others): (Vec<_>, Vec<_>) =
            self.entries.iter().filter(counts).partition(|(path, _)| path.starts_with(&self.tops[0]));
        let add = |hash: Hash, (path, entry): (&PathBuf, &Entry)| {
            let shared =
                self.root.ancestors().enumerate().find_map(|(up, base)| Some((up, path.strip_prefix(base).ok()?)));
            let (up, rest) = shared.unwrap_or((0, path));
            hash.and(up.to_string()).and(rest.as_os_str().as_bytes()).and(&entry.portable_hash)
        };
        // Where the packages outside the project lie differs between machines.
        let others: BTreeSet<_> = others.into_iter().map(|(_, entry)| &entry.portable_hash).collect();
        others.into_iter().fold(own.into_iter().fold(Hash::default(), add), Hash::and).hex()
    }
}

/// A file's hashes, with the key to keep them by.
type Known = (String, Hashes);

/// The entry for `path`, and its hashes if they may be kept. Sockets and the like have no entry.
fn describe(
    path: &Path,
    content: Content,
    role: Role,
    known: &KnownHashes,
) -> io::Result<Option<(Entry, Option<Known>)>> {
    let original = if let Content::Copy(original) = &content { original } else { path };
    let metadata = fs::metadata(original);
    let mode = metadata.as_ref().map_or(0o644, |metadata| metadata.mode() & 0o777);
    let modified =
        metadata.as_ref().ok().and_then(|metadata| metadata.modified().ok()).unwrap_or(SystemTime::UNIX_EPOCH);
    let stamp = metadata.as_ref().map(stamp).unwrap_or_default();
    let is_executable = if let Role::Tracked { is_executable } = role { is_executable } else { mode & 0o100 != 0 };
    let (mut role, mut kept, mut is_folder) = (role, None, false);
    let Hashes { exact, portable } = match &content {
        Content::Text(text) => Hashes::of_bytes(text.as_bytes(), mode, is_executable)?,
        Content::Rewritten(text) => {
            Hashes { exact: Hash::of(&**text).hex(), ..Hashes::of_file(path, &metadata?, is_executable)? }
        }
        Content::Inherited => Hashes { exact: "inherited".into(), ..Hashes::of_file(path, &metadata?, is_executable)? },
        Content::Link(target) => {
            let hash = |target: &Path| Hash::of(target.as_os_str().as_bytes()).and("").hex();
            Hashes { exact: hash(target), portable: hash(&fs::read_link(path).unwrap_or_default()) }
        }
        Content::Copy(_) => match metadata? {
            metadata if metadata.is_file() => {
                let key = format!("{stamp} {is_executable}");
                let hashes = known
                    .0
                    .get(&key)
                    .cloned()
                    .map_or_else(|| Hashes::of_file(original, &metadata, is_executable), Ok)?;
                kept = has_settled(&metadata).then(|| (key, hashes.clone()));
                role = if is_open_stream(original) { Role::Aside } else { role };
                hashes
            }
            metadata if metadata.is_dir() => {
                is_folder = true;
                Hashes { exact: "folder".into(), portable: String::new() }
            }
            _ => return Ok(None),
        },
    };
    let content = (!is_folder).then_some(content);
    Ok(Some((Entry { content, hash: exact, portable_hash: portable, mode, modified, stamp, role }, kept)))
}
