//! Hashes the content of files, and remembers the hashes, which spares reading a large tree again.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::error::{Concerning, Result};
use crate::files::write_atomically;
use crate::hash::Hash;

/// A larger file is taken to be no text, whose line ends a checkout might convert.
const LARGEST_TEXT: u64 = 8 << 20;

/// The hashes of one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Hashes {
    pub exact: String,
    /// The same in any checkout, whatever its line ends and modes.
    pub portable: String,
}

impl Hashes {
    /// `is_executable` is what git says, or else the `mode`.
    pub fn of_bytes(content: &[u8], mode: u32, is_executable: bool) -> io::Result<Self> {
        let exact = hash(content, mode & 0o100 != 0)?;
        let text = str::from_utf8(content).ok().filter(|text| text.contains("\r\n")).map(|it| it.replace("\r\n", "\n"));
        let portable = match text {
            None if is_executable == (mode & 0o100 != 0) => exact.clone(),
            text => hash(text.as_ref().map_or(content, String::as_bytes), is_executable)?,
        };
        Ok(Self { exact, portable })
    }

    pub fn of_file(file: &Path, metadata: &Metadata, is_executable: bool) -> io::Result<Self> {
        if metadata.len() <= LARGEST_TEXT {
            return Self::of_bytes(&fs::read(file)?, metadata.mode(), is_executable);
        }
        let portable = hash(File::open(file)?, is_executable)?;
        Ok(Self { exact: Hash::of(&portable).and((metadata.mode() & 0o100).to_string()).hex(), portable })
    }
}

fn hash(mut content: impl Read, is_executable: bool) -> io::Result<String> {
    let (mut chunk, mut hash) = (Vec::new(), Hash::of([u8::from(is_executable)]));
    while content.by_ref().take(1 << 20).read_to_end(&mut chunk)? > 0 {
        hash = hash.and(&chunk);
        chunk.clear();
    }
    Ok(hash.hex())
}

/// What changes whenever a file does: its change time cannot be set back.
pub(super) fn stamp(metadata: &Metadata) -> String {
    let (device, inode, size) = (metadata.dev(), metadata.ino(), metadata.len());
    format!("{device} {inode} {size} {} {} {}", metadata.mtime(), metadata.ctime(), metadata.ctime_nsec())
}

/// Whether a file's hashes may be kept. One that changed just now could change again within a tick of the clock.
pub(super) fn has_settled(metadata: &Metadata) -> bool {
    let changed = SystemTime::UNIX_EPOCH + Duration::from_secs(metadata.ctime().try_into().unwrap_or(0));
    changed.elapsed().is_ok_and(|age| age > Duration::from_secs(3))
}

/// The hashes of the last snapshot, by their files' stamps.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct KnownHashes(pub HashMap<String, Hashes>);

impl KnownHashes {
    pub fn load(file: &Path) -> Self {
        serde_json::from_slice(&fs::read(file).unwrap_or_default()).unwrap_or_default()
    }

    pub fn replace(&self, file: &Path, newer: Self) -> Result<()> {
        if *self == newer {
            Ok(())
        } else {
            write_atomically(file, &serde_json::to_string(&newer).cannot("write", file)?)
        }
    }
}
