//! A hash that is the same on every platform, which those of `std` and `rustc-hash` are not.

use std::hash::{Hash, Hasher};

/// Hashes `value` the same way in every process, for oracles that compare payloads and states.
#[inline]
pub fn fingerprint(value: &impl Hash) -> u64 {
    let mut digest = Digest::default();
    value.hash(&mut digest);
    digest.finish()
}

/// A running hash. Each step is a bijection, so inputs that differ in one word never collide.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Digest(u64);

impl Hasher for Digest {
    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0.rotate_left(27) ^ word).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.write_u64(u64::from_le_bytes(word)));
        // Up to seven bytes are left. Pieces that overlap cover them without a loop.
        let tail = match (rest.first_chunk().zip(rest.last_chunk()), rest) {
            (Some((&low, &high)), _) => u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << 32,
            (None, &[first, .., last]) => u32::from_le_bytes([first, rest[1], last, 0]).into(),
            (None, &[only]) => only.into(),
            (None, []) => 0,
        };
        self.write_u64(tail);
        self.0 ^= rest.len() as u64;
    }

    #[inline]
    fn write_u8(&mut self, word: u8) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u16(&mut self, word: u16) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0 ^ self.0 >> 32
    }
}
