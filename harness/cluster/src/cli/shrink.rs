//! Finds the few faults that a failure needs.

use crate::error::Result;

/// Leaves out runs of the `faults` that struck, ever shorter ones, for as long as the failure comes again. `repeat` tries
/// some faults, and gives those of them that struck in a trial that failed.
pub fn shrink(
    mut faults: Vec<usize>,
    mut repeat: impl FnMut(&[usize]) -> Result<Option<Vec<usize>>>,
) -> Result<Vec<usize>> {
    let mut length = faults.len();
    while length > 0 {
        // The last faults are the likeliest to have come too late.
        let mut end = faults.len();
        while end > 0 {
            let start = end.saturating_sub(length);
            if let Some(struck) = repeat(&[&faults[..start], &faults[end..]].concat())? {
                faults = struck;
            }
            end = start.min(faults.len());
        }
        length = if length == 1 { 0 } else { length.div_ceil(2).min(faults.len()) };
    }
    Ok(faults)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::subsequence;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn just_the_faults_that_are_needed_are_left(needed in subsequence(Vec::from_iter(1..=13), 0..5)) {
            let repeat = |faults: &[usize]| Ok(needed.iter().all(|it| faults.contains(it)).then(|| faults.to_vec()));
            prop_assert_eq!(shrink(Vec::from_iter(1..=13), repeat).unwrap(), needed);
        }
    }
}
