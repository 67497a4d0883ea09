//! Content hashes for keys and fingerprints.

use sha2::{Digest, Sha256};

/// A hash of a sequence of parts, in which the borders between parts count.
#[derive(Clone, Default)]
pub(crate) struct Hash(Sha256);

impl Hash {
    pub(crate) fn of(part: impl AsRef<[u8]>) -> Self {
        Self::default().and(part)
    }

    pub(crate) fn and(mut self, part: impl AsRef<[u8]>) -> Self {
        self.0.update((part.as_ref().len() as u64).to_le_bytes());
        self.0.update(part);
        self
    }

    pub(crate) fn and_all(self, parts: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        parts.into_iter().fold(self, Self::and).and([])
    }

    /// The first 128 bits, as hex digits.
    pub(crate) fn hex(self) -> String {
        format!("{:032x}", u128::from_be_bytes(self.head()))
    }

    /// The first 64 bits.
    pub(crate) fn short(self) -> u64 {
        u64::from_be_bytes(self.head())
    }

    fn head<const N: usize>(self) -> [u8; N] {
        let digest = self.0.finalize();
        std::array::from_fn(|at| digest[at])
    }
}
