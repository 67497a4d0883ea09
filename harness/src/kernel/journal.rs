//! An append-only file of records, for systems whose storage is not what is under test.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fingerprint::fingerprint;
use super::protocol::{Io, Protocol};

/// A node's one file, named `()`: a line of JSON for each record, behind a checksum.
#[derive(Debug)]
pub struct Journal {
    length: usize,
    syncs: usize,
}

impl Journal {
    /// Returns the records that a crash left whole. They too are durable only once [`Self::is_durable`] says so.
    pub fn open<P: Protocol<File = ()>, T: DeserializeOwned>(io: &mut Io<P>, files: &[((), &[u8])]) -> (Self, Vec<T>) {
        let bytes = files.first().map_or(&[][..], |&((), bytes)| bytes);
        let (mut length, mut records) = (0, Vec::new());
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let Some(record) = decode(line) else { break };
            length += line.len();
            records.push(record);
        }
        io.set_length((), length);
        io.sync((), 0);
        io.sync_folder(0);
        (Self { length, syncs: 2 }, records)
    }

    /// Writes a record, and begins to sync it.
    pub fn append<P: Protocol<File = ()>>(&mut self, io: &mut Io<P>, record: &impl Serialize) {
        let json = serde_json::to_string(record).expect("a record can be written as JSON");
        let line = format!("{:016x} {json}\n", fingerprint(&json)).into_bytes();
        let offset = self.length;
        (self.length, self.syncs) = (offset + line.len(), self.syncs + 1);
        io.write((), offset, line);
        io.sync((), 0);
    }

    /// Call this from the node's `synced`.
    pub fn synced(&mut self) {
        self.syncs -= 1;
    }

    /// Whether every record so far would survive a crash.
    pub fn is_durable(&self) -> bool {
        self.syncs == 0
    }
}

fn decode<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    let (checksum, json) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once(' ')?;
    (u64::from_str_radix(checksum, 16) == Ok(fingerprint(&json))).then(|| serde_json::from_str(json).ok())?
}
