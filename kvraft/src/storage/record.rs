//! The frame around everything on disk: `checksum: u32, length: u32, version: u8, value`.
//!
//! Integers are little-endian, the value is in postcard's format, and the CRC-32 covers all that follows it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Corruption, File};

/// Format 2 adds the log's marks, the ballot's second copies, and changes with the sequence number 0.
const VERSION: u8 = 2;
const HEADER: usize = 8;
/// Most records fit in this, so that writing one seldom moves the bytes.
const USUAL_SIZE: usize = 64;

/// Adds a record to `bytes`.
pub(super) fn write(bytes: &mut Vec<u8>, value: &impl Serialize) {
    let start = bytes.len();
    bytes.reserve(USUAL_SIZE);
    bytes.extend([0; HEADER]);
    bytes.push(VERSION);
    postcard::to_io(value, &mut *bytes).expect("what is stored has a known length");
    let length = u32::try_from(bytes.len() - start - HEADER).expect("a record is below 4 GiB");
    bytes[start + 4..start + HEADER].copy_from_slice(&length.to_le_bytes());
    let checksum = crc32fast::hash(&bytes[start + 4..]);
    bytes[start..start + 4].copy_from_slice(&checksum.to_le_bytes());
}

/// Reads the record at `offset` and moves past it. Returns `None` if it is missing or torn.
pub(super) fn read<T: DeserializeOwned>(file: File, bytes: &[u8], offset: &mut usize) -> Result<Option<T>, Corruption> {
    let Some((&version, value)) = bytes.get(*offset..).and_then(unframe).and_then(<[u8]>::split_first) else {
        return Ok(None);
    };
    if !(1..=VERSION).contains(&version) {
        return Err(Corruption::Version { file, version });
    }
    let decoded = postcard::from_bytes(value).map_err(|_| Corruption::Record { file, offset: *offset })?;
    *offset += HEADER + 1 + value.len();
    Ok(Some(decoded))
}

fn unframe(bytes: &[u8]) -> Option<&[u8]> {
    let (checksum, covered) = bytes.split_first_chunk::<4>()?;
    let (length, rest) = covered.split_first_chunk::<4>()?;
    let body = rest.get(..u32::from_le_bytes(*length) as usize)?;
    let intact = crc32fast::hash(&covered[..4 + body.len()]) == u32::from_le_bytes(*checksum);
    intact.then_some(body)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    type Sample = (u64, String);

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn records_read_back_as_written(samples: Vec<Sample>) {
            let mut bytes = Vec::new();
            samples.iter().for_each(|sample| write(&mut bytes, sample));
            let mut offset = 0;
            let read_back: Vec<Sample> = std::iter::from_fn(|| read(File::Log, &bytes, &mut offset).unwrap()).collect();
            prop_assert_eq!((read_back, offset), (samples, bytes.len()));
        }

        #[test]
        fn a_record_with_one_wrong_byte_or_cut_short_is_torn(sample: Sample, at: prop::sample::Index, flip in 1..=255u8) {
            let mut bytes = Vec::new();
            write(&mut bytes, &sample);
            let at = at.index(bytes.len());
            prop_assert_eq!(read::<Sample>(File::Log, &bytes[..at], &mut 0), Ok(None));
            bytes[at] ^= flip;
            prop_assert_eq!(read::<Sample>(File::Log, &bytes, &mut 0), Ok(None));
        }
    }

    #[test]
    fn a_later_format_is_refused_and_not_taken_for_a_torn_tail() {
        let covered = [2, 0, 0, 0, VERSION + 1, 7];
        let bytes = [&crc32fast::hash(&covered).to_le_bytes()[..], &covered].concat();
        let refusal = Corruption::Version { file: File::Log, version: VERSION + 1 };
        assert_eq!(read::<u8>(File::Log, &bytes, &mut 0), Err(refusal));
    }
}
