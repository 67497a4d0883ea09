//! The working tree at one moment: each file that the copy needs, with a hash of its content.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::survey::{Content, Role, Survey};
use super::{Home, dependency_folder, has_extension};
use crate::config::{self, Config};
use crate::error::{Concerning, Result};
use crate::files::normalize;
use crate::files::write_atomically;
use crate::hash::Hash;
use crate::matrix::{EVIDENCE_FILE, FINGERPRINT_FILE, MARKDOWN_FILE, MATRIX_FILE};
use crate::mutation::SourcePath;
use crate::patch::Sources;
use crate::report::CHART_FILE;

/// What commands write beside a matrix.
const REPORT_FILES: [&str; 5] = [MATRIX_FILE, MARKDOWN_FILE, CHART_FILE, EVIDENCE_FILE, FINGERPRINT_FILE];

/// Untracked files of these kinds are taken for the logs and reports that CI jobs leave in a checkout.
const OUTPUT_KINDS: [&str; 12] = ["log", "out", "err", "txt", "md", "json", "html", "xml", "svg", "zip", "gz", "lock"];

/// What the copy holds at one path.
pub(super) struct Entry {
    /// `None` for a folder.
    pub(super) content: Option<Content>,
    /// Changes whenever the copy must be written again.
    pub(super) hash: String,
    pub(super) mode: u32,
    pub(super) modified: SystemTime,
    role: Role,
}

/// The user's files, as they were when a command started.
pub(crate) struct Snapshot {
    root: PathBuf,
    /// By the absolute path that each mirrors.
    pub(super) entries: BTreeMap<PathBuf, Entry>,
    /// Where each mutable file really is, past any links.
    located: HashMap<SourcePath, PathBuf>,
}

impl Snapshot {
    pub(crate) fn take(home: &Home, config: &Config, sources: &Sources) -> Result<Self> {
        let (mut mutable, mut located) = (Vec::new(), HashMap::new());
        for source in sources.paths() {
            let path = match source {
                SourcePath::Dependency { name, path } => dependency_folder(name).join(path),
                SourcePath::Project(path) => {
                    let path = mutable.push_mut(normalize(config.root.join(path)));
                    path.canonicalize().cannot("read", path)?
                }
            };
            located.insert(source.clone(), path);
        }
        let Survey { mut found, .. } = Survey::take(home, config, &mutable, sources.dependencies())?;
        for (path, text) in sources.restored() {
            let path = normalize(config.root.join(path));
            found.insert(path.canonicalize().unwrap_or(path), (Content::Text(text.to_owned()), Role::Tracked));
        }
        let known = KnownHashes::load(home);
        let describe = |(path, (content, role)): (PathBuf, _)| match describe(&path, content, role, home, &known) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            described => Some(described.cannot("read", &path).transpose()?.map(|described| (path, described))),
        };
        let described: Vec<_> = found.into_par_iter().filter_map(describe).collect::<Result<_>>()?;
        let stamps = described.iter().filter_map(|(_, (entry, stamp))| Some((stamp.clone()?, entry.hash.clone())));
        known.replace(home, KnownHashes(stamps.collect()))?;
        let entries = described.into_iter().map(|(path, (entry, _))| (path, entry)).collect();
        let mut snapshot = Self { root: config.root.clone(), entries, located };
        snapshot.set_aside(config);
        Ok(snapshot)
    }

    /// Declarations and reports must not count, or each new mutant and each run would make us forget the others.
    fn set_aside(&mut self, config: &Config) {
        let patches =
            config.mutants.iter().filter_map(|mutant| Some(normalize(config.root.join(&mutant.change.patch()?.path))));
        let mut aside: HashSet<_> = patches.chain([config.path.clone()]).collect();
        let marks_reports = |path: &&PathBuf| {
            let is_beside = |name| self.entries.contains_key(&path.with_file_name(name));
            path.ends_with(MATRIX_FILE) && (is_beside(MARKDOWN_FILE) || is_beside(FINGERPRINT_FILE))
        };
        let own = normalize(config.root.join(&config.reports).join(MATRIX_FILE));
        for matrix in self.entries.keys().filter(marks_reports).chain([&own]) {
            aside.extend(REPORT_FILES.map(|name| matrix.with_file_name(name)));
        }
        for (path, entry) in &mut self.entries {
            if aside.contains(path) || path.ends_with(config::FILE_NAME) || entry.content.is_none() {
                entry.role = Role::Aside;
            }
        }
    }

    /// The path of the entry for a mutable file.
    pub(crate) fn locate(&self, source: &SourcePath) -> &Path {
        &self.located[source]
    }

    /// The mutable file at an entry's path.
    pub(crate) fn source_at(&self, path: &Path) -> Option<&SourcePath> {
        self.located.iter().filter(|(_, located)| *located == path).map(|(source, _)| source).min()
    }

    /// Whether the copy has the user's absolute `path`.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        self.entries.contains_key(path)
    }

    /// The paths of the Rust files.
    pub(crate) fn rust_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.entries.keys().filter(|path| has_extension(path, &["rs"]))
    }

    /// A hash of every file that could change a trial.
    pub(crate) fn content_hash(&self) -> String {
        self.hash(|_, entry| entry.role != Role::Aside)
    }

    /// A hash that two checkouts of one commit share, whatever logs lie around in them.
    pub(crate) fn portable_hash(&self) -> String {
        self.hash(|path, entry| {
            entry.role == Role::Tracked || (entry.role == Role::Untracked && !has_extension(path, &OUTPUT_KINDS))
        })
    }

    fn hash(&self, counts: impl Fn(&Path, &Entry) -> bool) -> String {
        let add = |hash: Hash, (path, entry): (&PathBuf, &Entry)| {
            let shared =
                self.root.ancestors().enumerate().find_map(|(up, base)| Some((up, path.strip_prefix(base).ok()?)));
            let (up, rest) = shared.unwrap_or((0, path));
            hash.and(up.to_string()).and(rest.as_os_str().as_bytes()).and(&entry.hash)
        };
        self.entries.iter().filter(|(path, entry)| counts(path, entry)).fold(Hash::default(), add).hex()
    }
}

/// The entry for `path` and, if its hash may be kept, the stamp to keep it by. Sockets and the like have no entry.
fn describe(
    path: &Path,
    content: Content,
    role: Role,
    home: &Home,
    known: &KnownHashes,
) -> io::Result<Option<(Entry, Option<String>)>> {
    let mut entry = Entry { content: None, hash: "folder".into(), mode: 0o644, modified: SystemTime::UNIX_EPOCH, role };
    let mut stamp = None;
    match &content {
        Content::Text(text) => {
            entry.mode = fs::metadata(path).map_or(entry.mode, |metadata| metadata.mode() & 0o777);
            entry.hash = hash_content(text.replace(&*home.tree().to_string_lossy(), "").as_bytes(), entry.mode)?;
        }
        Content::Link(target) => {
            // A file outside the copy is read through the link, so its content counts.
            let is_outside = target.is_absolute() && !target.starts_with(home.path()) && target.is_file();
            let behind = if is_outside { hash_content(File::open(target)?, 0)? } else { String::new() };
            let written = fs::read_link(path).unwrap_or_else(|_| target.clone());
            entry.hash = Hash::of(written.as_os_str().as_bytes()).and(behind).hex();
        }
        Content::Copy(original) => {
            let metadata = fs::metadata(original)?;
            if !metadata.is_file() {
                return Ok(metadata.is_dir().then_some((entry, None)));
            }
            (entry.mode, entry.modified) = (metadata.mode() & 0o777, metadata.modified()?);
            stamp = stamp_of(&metadata);
            entry.hash = match stamp.as_ref().and_then(|stamp| known.0.get(stamp)) {
                Some(hash) => hash.clone(),
                None => hash_content(File::open(original)?, entry.mode)?,
            };
            if is_our_output(&metadata) {
                entry.role = Role::Aside;
            }
        }
    }
    Ok(Some((Entry { content: Some(content), ..entry }, stamp)))
}

fn hash_content(mut content: impl Read, mode: u32) -> io::Result<String> {
    let mut chunk = Vec::new();
    let mut hash = Hash::of([u8::from(mode & 0o100 != 0)]);
    while content.by_ref().take(1 << 20).read_to_end(&mut chunk)? > 0 {
        hash = hash.and(&chunk);
        chunk.clear();
    }
    Ok(hash.hex())
}

/// What changes whenever a file does: its change time cannot be set back. A file changed just now has no stamp, since
/// it could change again within the same tick of the clock.
fn stamp_of(metadata: &Metadata) -> Option<String> {
    let changed = SystemTime::UNIX_EPOCH + Duration::from_secs(metadata.ctime().try_into().ok()?);
    let (device, inode, size) = (metadata.dev(), metadata.ino(), metadata.len());
    (changed.elapsed().ok()? > Duration::from_secs(3))
        .then(|| format!("{device} {inode} {size} {} {} {}", metadata.mtime(), metadata.ctime(), metadata.ctime_nsec()))
}

/// Whether our own output goes to this file, as in `mutate run > log`.
fn is_our_output(metadata: &Metadata) -> bool {
    let streams = [rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())];
    #[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
    streams
        .iter()
        .flatten()
        .any(|stream| (stream.st_dev as u64, stream.st_ino as u64) == (metadata.dev(), metadata.ino()))
}

/// The hashes of the last snapshot by their files' stamps, which spare reading a large tree again.
#[derive(Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct KnownHashes(HashMap<String, String>);

impl KnownHashes {
    const FILE: &str = "hashes.json";

    fn load(home: &Home) -> Self {
        serde_json::from_slice(&fs::read(home.join(Self::FILE)).unwrap_or_default()).unwrap_or_default()
    }

    fn replace(&self, home: &Home, newer: Self) -> Result<()> {
        if *self == newer {
            return Ok(());
        }
        let file = home.join(Self::FILE);
        write_atomically(&file, &serde_json::to_string(&newer).cannot("write", &file)?)
    }
}
