//! What the mutant's runs show that the unmutated code's never do.
//!
//! A check must pass every run of the unmutated code. So it can object only to what lies outside all of those, or to
//! what a seed's own settings rule out. Such a thing names the check that is missing.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::format::clipped;
use crate::matrix::TOLERATED_MISS;
use crate::trial::Observed;

/// So many things are listed.
const MOST_LISTED: usize = 6;
const LONGEST_KIND: usize = 120;
/// A sign is new on its seed if it comes this many times more often than it goes. Chance does both alike.
const ONE_SIDED: usize = 20;

/// What differs from run to run of one kind of event, and what does so between two runs of one test.
static PARTICULARS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""[^"]*"|\b[0-9a-f]{8,}\b|[0-9]+(?:\.[0-9]+)?"#).expect("the pattern is valid"));
static TIMES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9][0-9.]* ?[nµum]?s\b|[0-9]+:[0-9:.]+").expect("the pattern is valid"));

/// Something that can be counted in a run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Sign {
    /// One of the harness's own counters.
    Count(String),
    /// A kind of event in a trace, or of line in the output.
    Event(String),
}

/// How often one run showed each sign.
pub(super) struct Profile {
    pub seed: u64,
    counts: HashMap<Sign, u64>,
}

impl Profile {
    /// With seeds, lines that differ only in their numbers are of one kind.
    pub fn of(observed: Observed, is_seeded: bool) -> Self {
        let mut counts: HashMap<_, _> = observed.counts.into_iter().map(|(name, it)| (Sign::Count(name), it)).collect();
        for event in &observed.events {
            let kind = if is_seeded { &PARTICULARS } else { &TIMES }.replace_all(event, "#");
            let kind = clipped(&kind.split_whitespace().collect::<Vec<_>>().join(" "), LONGEST_KIND);
            *counts.entry(Sign::Event(kind)).or_default() += 1;
        }
        Self { seed: observed.run.seed, counts }
    }

    fn count(&self, sign: &Sign) -> u64 {
        self.counts.get(sign).copied().unwrap_or(0)
    }
}

/// A sign that the mutant's runs show more often than any of the baseline's, or less often than any.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Standout {
    #[serde(flatten)]
    pub sign: Sign,
    pub is_more: bool,
    /// The most that a run of the baseline shows it, or the least; and the same for the mutant.
    pub baseline: u64,
    pub mutant: u64,
    /// In how many of how many runs the mutant is past the baseline's bound.
    pub runs: u64,
    pub of: u64,
    /// The bound is that of the same seed, and only the seeds on which the baseline never shows it are counted.
    pub is_by_seed: bool,
}

/// What stands out beyond chance, the clearest first. Runs without seeds are repeats, and must all agree.
pub(super) fn standouts(baseline: &[Profile], mutant: &[Profile], is_seeded: bool) -> Vec<Standout> {
    let runs = baseline.len().min(mutant.len());
    let (baseline, mutant) = (&baseline[..runs], &mutant[..runs]);
    let signs: BTreeSet<_> = baseline.iter().chain(mutant).flat_map(|profile| profile.counts.keys()).collect();
    // If both sides are alike, each further run that tops all others is the mutant's with odds of one half.
    let beyond_chance = (3.0 * signs.len() as f64 / TOLERATED_MISS).log2().ceil() as u64;
    let enough = if is_seeded { beyond_chance } else { runs.max(2) as u64 };
    let mut all = Vec::new();
    for sign in signs {
        let counts = |profiles: &[Profile]| Vec::from_iter(profiles.iter().map(|profile| profile.count(sign)));
        let (usual, own) = (counts(baseline), counts(mutant));
        let beyond = [true, false].map(|is_more| beyond_all(sign, &usual, &own, is_more));
        let mut found = Vec::from_iter(beyond.into_iter().filter(|it| it.runs >= enough));
        if found.is_empty() && is_seeded {
            found.extend(new_on_its_seed(sign, &usual, &own).filter(|it| it.runs >= enough));
        }
        all.extend(found);
    }
    all.sort_by_key(|it| {
        (it.baseline.min(it.mutant) > 0, matches!(it.sign, Sign::Event(_)), std::cmp::Reverse(it.runs))
    });
    all.truncate(MOST_LISTED);
    all
}

/// The runs of the mutant's `own` whose count of `sign` is above all the `usual` ones, or below.
fn beyond_all(sign: &Sign, usual: &[u64], own: &[u64], is_more: bool) -> Standout {
    let extreme = |counts: &[u64]| if is_more { counts.iter().max() } else { counts.iter().min() }.map_or(0, |it| *it);
    let (baseline, mutant) = (extreme(usual), extreme(own));
    let runs = own.iter().filter(|&&count| if is_more { count > baseline } else { count < baseline }).count() as u64;
    Standout { sign: sign.clone(), is_more, baseline, mutant, runs, of: own.len() as u64, is_by_seed: false }
}

/// The runs that show `sign` where the baseline's run of that seed does not, unless the reverse is common too.
fn new_on_its_seed(sign: &Sign, usual: &[u64], own: &[u64]) -> Option<Standout> {
    let pairs = || usual.iter().copied().zip(own.iter().copied());
    let without: Vec<_> = pairs().filter(|&(usual, _)| usual == 0).map(|(_, own)| own).collect();
    let gone = pairs().filter(|&(usual, own)| usual > 0 && own == 0).count();
    let standout = Standout { is_by_seed: true, ..beyond_all(sign, &[0], &without, true) };
    (standout.runs as usize >= ONE_SIDED * (gone + 1)).then_some(standout)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 200 runs, each with the events that `events` gives for its seed.
    fn profiles(is_seeded: bool, events: impl Fn(u64) -> Vec<String>) -> Vec<Profile> {
        (0..200).map(|seed| Profile::of(Observed { events: events(seed), ..Observed::default() }, is_seeded)).collect()
    }

    #[test]
    fn only_what_lies_outside_all_runs_of_the_baseline_stands_out() {
        let elections = |count: u64| vec![format!("n{count} is elected"); count as usize];
        let baseline = profiles(true, |seed| elections(1 + seed % 3));
        let found = |events: &dyn Fn(u64) -> Vec<String>| {
            let all = standouts(&baseline, &profiles(true, events), true);
            Vec::from_iter(all.into_iter().map(|it| (it.sign, it.baseline, it.mutant, it.runs)))
        };
        let elected = Sign::Event("n# is elected".into());
        assert_eq!(found(&|_| elections(3)), []);
        assert_eq!(found(&|seed| elections(if seed < 5 { 15 } else { 1 })), []);
        assert_eq!(found(&|seed| elections(if seed < 50 { 15 } else { 1 })), [(elected.clone(), 3, 15, 50)]);
        assert_eq!(found(&|seed| elections(seed % 2)), [(elected, 1, 0, 100)]);
    }

    #[test]
    fn what_the_baseline_shows_only_on_other_seeds_stands_out_unless_it_comes_and_goes() {
        let expiring = |is_shown: fn(u64) -> bool| profiles(true, |seed| vec!["expired".into(); is_shown(seed).into()]);
        let found = |is_shown| {
            let all = standouts(&expiring(|seed| seed < 100), &expiring(is_shown), true);
            Vec::from_iter(all.into_iter().map(|it| (it.is_by_seed, it.runs, it.of)))
        };
        assert_eq!(found(|seed| seed < 140), [(true, 40, 100)]);
        assert_eq!(found(|seed| seed < 105), []);
        assert_eq!(found(|seed| seed >= 10), []);
    }

    #[test]
    fn without_seeds_numbers_count_but_times_and_what_does_not_repeat_do_not() {
        let baseline = profiles(false, |run| vec!["sent 3 in 0.01s".into(), format!("port {run}")]);
        let mutant = profiles(false, |run| vec!["sent 4 in 0.02s".into(), format!("port {}", run + 200)]);
        let signs = Vec::from_iter(standouts(&baseline, &mutant, false).into_iter().map(|it| it.sign));
        assert_eq!(signs, ["sent 3 in #", "sent 4 in #"].map(|line| Sign::Event(line.into())));
    }
}
