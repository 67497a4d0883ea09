//! What a power cut may and may not leave.

use std::collections::BTreeSet;

use fuser::FileType;
use harness::Random;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::content::{Content, Loss, SECTOR};
use super::tree::{Name, ROOT, Tree};

fn whole(content: &Content) -> Vec<u8> {
    content.read(0, u64::MAX)
}

/// All that a hundred power cuts leave.
fn outcomes<T: Ord>(after: impl Fn(&mut Random) -> T) -> BTreeSet<T> {
    (0..100).map(|seed| after(&mut Random::stream(seed, 0))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_file_reads_as_a_plain_one_would_and_keeps_all_that_was_synced(
        edits in prop::collection::vec((0..3000usize, prop::option::of((0..1500usize, 0..3u8))), 0..12),
        (offset, size) in (0..4000usize, 0..2000usize),
    ) {
        let (mut content, mut plain) = (Content::default(), Vec::new());
        for (at, write) in edits {
            match write.filter(|(length, _)| *length > 0) {
                Some((length, byte)) => {
                    content.write(at as u64, &vec![byte; length]);
                    plain.resize(plain.len().max(at + length), 0);
                    plain[at..at + length].fill(byte);
                }
                None => {
                    content.set_length(at as u64);
                    plain.resize(at, 0);
                }
            }
        }
        let expected: Vec<_> = plain.iter().copied().skip(offset).take(size).collect();
        prop_assert_eq!(content.read(offset as u64, size as u64), expected);
        content.sync();
        prop_assert_eq!(whole(&content.after_power_cut(Loss::Some, &mut Random::stream(1, 0))), plain);
    }
}

#[test]
fn an_append_is_cut_short_at_a_sector_and_an_overwrite_may_keep_any_of_its_sectors() {
    let mut content = Content::default();
    content.write(0, &[1; 2 * SECTOR]);
    let left = outcomes(|random| whole(&content.after_power_cut(Loss::Some, random)));
    assert_eq!(left, [0, 1, 2].map(|sectors| vec![1; sectors * SECTOR]).into());

    content.sync();
    content.write(0, &[2; 2 * SECTOR]);
    let left = outcomes(|random| whole(&content.after_power_cut(Loss::Some, random)));
    assert_eq!(left, [[1, 1], [2, 1], [1, 2], [2, 2]].map(|bytes| bytes.map(|byte| [byte; SECTOR]).concat()).into());
}

#[test]
fn a_rename_is_whole_and_lasts_only_once_its_folder_is_synced() {
    let name = |name: &str| -> Name { (ROOT, name.into()) };
    let mut tree = Tree::new();
    let [old, new] = ["data", "draft"].map(|own| {
        let file = tree.create(FileType::RegularFile, 0o600);
        tree.rename(file, None, Some(name(own)));
        file
    });
    tree.sync(ROOT);
    tree.rename(new, Some(name("draft")), Some(name("data")));
    tree.sync(new);
    let left = |tree: &Tree| {
        outcomes(|random| {
            let after = tree.after_power_cut(Loss::Some, random);
            (after.find(&name("data")), after.find(&name("draft")))
        })
    };
    assert_eq!(left(&tree), [(Some(old), Some(new)), (Some(new), None)].into());
    tree.sync(ROOT);
    assert_eq!(left(&tree), [(Some(new), None)].into());
}
