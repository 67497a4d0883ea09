//! An append-only file of records, for systems whose storage is not what is under test.

use harness::kernel::{Protocol, fingerprint};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::io::AsyncIo;

/// A file with a line of JSON for each record, behind a checksum. A crash leaves the records up to some point, and at
/// least those that were synced.
pub struct AsyncJournal<P: Protocol> {
    io: AsyncIo<P>,
    file: P::File,
    length: usize,
}

impl<P: Protocol<Message: Send, File: Send>> AsyncJournal<P> {
    /// Returns the records that a crash left whole, and a future of the journal. Only when that is ready are those
    /// records durable, and is the torn end of the file gone for good.
    pub fn open<T: DeserializeOwned>(
        io: &AsyncIo<P>,
        file: P::File,
    ) -> (Vec<T>, impl Future<Output = Self> + use<P, T>) {
        let bytes = io.read(file).unwrap_or_default();
        let (mut length, mut records) = (0, Vec::new());
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let Some(record) = decode(line) else { break };
            length += line.len();
            records.push(record);
        }
        io.set_length(file, length);
        let journal = Self { io: io.clone(), file, length };
        let (content, name) = (io.sync(file), io.sync_folder());
        (records, async {
            content.await;
            name.await;
            journal
        })
    }

    /// Writes a record. It is not durable until a later [`Self::sync`] has ended.
    ///
    /// # Panics
    /// If the record cannot be written as JSON.
    pub fn append(&mut self, record: &impl Serialize) {
        let json = serde_json::to_string(record).expect("a record can be written as JSON");
        let line = format!("{:016x} {json}\n", fingerprint(&json)).into_bytes();
        let offset = self.length;
        self.length += line.len();
        self.io.write(self.file, offset, line);
    }

    /// Begins at once to make the records so far durable. The future ends when that is done.
    pub fn sync(&self) -> impl Future<Output = ()> + Send + use<P> {
        self.io.sync(self.file)
    }
}

fn decode<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    let (checksum, json) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once(' ')?;
    (u64::from_str_radix(checksum, 16) == Ok(fingerprint(&json))).then(|| serde_json::from_str(json).ok())?
}
