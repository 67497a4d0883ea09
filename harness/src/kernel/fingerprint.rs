//! A hash that is the same in every process, which that of `std` is not.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

/// Hashes `value` the same way in every process, for oracles that compare payloads and states.
pub fn fingerprint(value: &impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
