//! Which processes try a mutant on a seed.
//!
//! A program in which the mutant can make no difference does just what the baseline did, and is left out. Every other
//! runs whole, unless a few of its tests kill the mutant sooner.

use std::time::Duration;

use super::baseline::{Baseline, Program, Test};
use super::rules::{Facts, Rules};
use super::run::Shape;
use super::tally::Reach;
use crate::matrix::is_part_of;

/// Tests and programs are quick, slow or very slow. Finer ranks would let the machine's load decide their order.
const SPEEDS: [Duration; 2] = [Duration::from_millis(250), Duration::from_millis(2500)];
/// The first pick has so many tests, and each later one so many times more. One process picks at most `MOST_PICKED`.
const GROWTH: usize = 4;
const MOST_PICKED: usize = 1024;

/// Processes that run one after another, until one kills.
pub(super) type Chain = Vec<Shape>;

impl Program {
    /// Whether running some of its tests could save any time.
    pub fn is_slow(&self) -> bool {
        rank(self.elapsed) > 0
    }
}

fn rank(elapsed: Duration) -> usize {
    SPEEDS.partition_point(|&speed| speed < elapsed)
}

/// The chains of `seed`, which may run side by side. Picks that kill on no first seed would seldom pay on later ones.
pub(super) fn chains(rules: &Rules, baseline: &Baseline, facts: &Facts, seed: u64, is_first: bool) -> Vec<Chain> {
    let selects = facts.is_woven && facts.reach != Reach::Unknown && !rules.is_exhaustive;
    let may_pick = is_first && !rules.is_exhaustive;
    let (hits, differs) = (baseline.hits.get(&seed).filter(|_| selects), facts.id.difference());
    let programs = baseline.programs.iter().enumerate();
    let programs = programs.filter(|(at, _)| hits.is_none_or(|hits| hits[*at].contains_key(&differs)));
    let reaching = |program: &'_ Program| -> Vec<usize> {
        let mapped = program.tests.iter().enumerate().filter(|_| may_pick && program.is_mapped && program.is_slow());
        mapped.filter(|(_, test)| !selects || test.hits.contains_key(&differs)).map(|(at, _)| at).collect()
    };
    if !rules.fails_fast {
        let chain = |(at, program): (usize, &Program)| {
            let tests: Vec<_> = reaching(program).into_iter().map(|test| &program.tests[test]).collect();
            let pays = (1..=MOST_PICKED).contains(&tests.len()) && affordable(program, &tests) == tests.len();
            pays.then(|| pick(at, &tests)).into_iter().chain([Shape::whole(at)]).collect()
        };
        return programs.map(chain).collect();
    }

    let mut ranked = Vec::new();
    for (at, program) in programs {
        let is_killer = |test: &&Test| facts.killer.as_ref().is_some_and(|killer| is_part_of(killer, &test.name));
        let killer = program.tests.iter().find(is_killer).filter(|_| may_pick);
        let mut whole_rank = Some(rank(program.elapsed));
        match killer {
            Some(killer) if program.is_slow() && program.tests.len() > 1 => ranked.push((None, pick(at, &[killer]))),
            Some(_) => whole_rank = None,
            None => {}
        }
        let mut tests: Vec<_> = reaching(program).into_iter().map(|test| &program.tests[test]).collect();
        tests.sort_by_key(|test| rank(test.elapsed));
        tests.truncate(affordable(program, &tests));
        for mut alike in tests.chunk_by(|one, other| rank(one.elapsed) == rank(other.elapsed)) {
            let (rank, mut size) = (whole_rank.min(Some(rank(alike[0].elapsed))), GROWTH);
            while let Some(batch) = alike.split_off(..size.min(alike.len())).filter(|batch| !batch.is_empty()) {
                ranked.push((rank, pick(at, batch)));
                size = MOST_PICKED.min(size * GROWTH);
            }
        }
        ranked.push((whole_rank, Shape::whole(at)));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    vec![ranked.into_iter().map(|(_, shape)| shape).collect()]
}

/// How many of `tests` fit in half the time of all. A survivor pays for its picks and then for the whole program.
fn affordable(program: &Program, tests: &[&Test]) -> usize {
    let mut left = program.tests.iter().map(|test| test.elapsed).sum::<Duration>() / 2;
    tests.iter().map_while(|test| left.checked_sub(test.elapsed).inspect(|rest| left = *rest)).count()
}

fn pick(program: usize, tests: &[&Test]) -> Shape {
    Shape::whole(program).picking(tests.iter().map(|test| test.name.clone()))
}
