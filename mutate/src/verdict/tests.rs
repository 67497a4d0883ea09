//! The rules, tried with a made-up executor. A world is a function that says in words what each run does.

use std::sync::Arc;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::language::Output;
use crate::matrix::Cause;
use crate::process::Time;
use crate::weave::Id;

/// A capital letter is that test's violation, `A?` its unclear failure, and `A!` its violation after a panic at `here`.
fn run(seed: u64, words: &str) -> Run {
    let mut run = Run { seed, digest: Some(1), ..Run::default() };
    for word in words.split_whitespace() {
        let test = word.trim_end_matches(['?', '!']);
        let named = |fault| Failure { test: Some(test.into()), ..Failure::new(fault, String::new()) };
        let panic = Panic { place: "here".into(), fault: Fault::Crash(Cause::Panic), message: String::new() };
        match word {
            "pass" => {}
            "A" | "B" => run.failures.push(named(Fault::Violation(test.into()))),
            "A?" | "B?" => run.failures.push(named(Fault::Unclear(Cause::Panic))),
            "A!" => run.failures.push(Failure { earlier: vec![panic], ..named(Fault::Violation(test.into())) }),
            "panic" => run.failures.push(Failure::new(Fault::Crash(Cause::Panic), String::new())),
            "timeout" => run.failures.push(Failure::new(Fault::Crash(Cause::Timeout), String::new())),
            "timeout?" => run.failures.push(Failure::new(Fault::Unclear(Cause::Timeout), String::new())),
            "memory" => run.failures.push(Failure::new(Fault::Crash(Cause::Memory), String::new())),
            "unbuildable" => run.failures.push(Failure::new(Fault::Unbuildable, String::new())),
            "here" => _ = run.panics.insert(word.into()),
            "company" => run.had_company = true,
            "overflow" => run.overflowed = true,
            "undecided" => run.is_undecided = true,
            "changed" => run.digest = Some(2),
            "no-digest" => run.digest = None,
            "silent" => run.probe = Probe::Silent,
            "unswitched" => run.probe = Probe::Unswitched,
            _ => panic!("no such word: {word}"),
        }
        run.was_stopped |= word.starts_with("timeout") || word == "memory";
    }
    run
}

/// One woven mutant, and a baseline with one program in which it makes a difference on every seed.
struct Search {
    rules: Rules,
    baseline: Baseline,
    facts: Facts,
}

impl Search {
    fn new(budget: u64) -> Self {
        let (id, seeds) = (Id::new("mutant", ""), SeedList::new(1, &[].into()));
        let (stop, no) = (Stop::new(Some(1), budget, false, false), false);
        let rules = Rules { seeds, timeout: None, is_exhaustive: no, fails_fast: no, is_sampled: no, is_impatient: no };
        let baseline = Baseline {
            programs: vec![Program::default()],
            seeds: (1..=budget).map(|seed| (seed, Usual { digest: Some(1), is_undecided: false })).collect(),
            hits: (1..=budget).map(|seed| (seed, vec![Arc::new([(id, 1), (id.difference(), 1)].into())])).collect(),
            ..Baseline::default()
        };
        Self {
            rules,
            baseline,
            facts: Facts {
                id,
                budget,
                stop,
                promised: budget,
                hint: None,
                killer: None,
                is_woven: true,
                reach: Reach::Never,
            },
        }
    }

    /// The same, where the quick test `A` reaches the mutant and the slow test `B` does not.
    fn with_picks() -> Self {
        let (mut search, elapsed) = (Self::new(1), Duration::from_secs(9));
        let hits = (*search.baseline.hits[&1][0]).clone();
        let tests = vec![
            Test { name: "A".into(), hits, ..Test::default() },
            Test { name: "B".into(), elapsed, ..Test::default() },
        ];
        search.baseline.programs[0] = Program { elapsed, tests, is_mapped: true, can_pick: true, ..Program::default() };
        search
    }

    /// Carries out the steps, each time the run that `choose` picks among so many.
    fn drive(&self, mut choose: impl FnMut(usize) -> usize, mut world: impl FnMut(&Want) -> &'static str) -> String {
        let mut evidence = Evidence::new(&self.rules, &self.baseline, self.facts.clone(), Tally::default());
        loop {
            match evidence.next(8, 2) {
                Step::Run { wants, .. } => {
                    let want = &wants[choose(wants.len())];
                    evidence.add(want, run(want.seed, world(want)), 2);
                }
                Step::Halt(halt) => return format!("{halt:?}").split('(').next().unwrap().to_lowercase(),
                Step::Done => {
                    let row = evidence.hinted.unwrap_or(evidence.tally).row();
                    return format!("{} {}", row.outcome(), row.property.unwrap_or_default()).trim_end().to_owned();
                }
                step => panic!("a woven mutant needs no {step:?}"),
            }
        }
    }

    /// Checks that exactly the runs of `story` are asked for, in that order, and that they give its outcome.
    #[track_caller]
    fn tells(&self, story: &'static str) {
        let (runs, expected) = story.split_once(" => ").unwrap();
        let mut runs = runs.split(", ").filter(|run| !run.is_empty());
        let world = |want: &Want| {
            let marks = [
                (want.shape.is_pick(), "picked "),
                (want.shape.output == Output::Traced, "traced "),
                (want.is_alone, "lone "),
            ];
            let role = format!("{:?}", want.role).replace("(0)", "").to_lowercase();
            let asked = String::from_iter(marks.iter().filter(|it| it.0).map(|it| it.1)) + &role + ": ";
            let told = runs.next().and_then(|run| run.strip_prefix(&asked));
            told.unwrap_or_else(|| panic!("`{asked}` was asked for, in: {story}"))
        };
        assert_eq!((&*self.drive(|_| 0, world), runs.next()), (expected, None), "{story}");
    }
}

#[test]
fn later_crashes_are_confirmed_together_but_the_first_kill_among_them_is_not() {
    let Search { rules, baseline, facts } = Search::new(60);
    let (mut evidence, mut single) = (Evidence::new(&rules, &baseline, facts, Tally::default()), Vec::new());
    while let Step::Run { wants, batch } = evidence.next(1, 2) {
        let Want { seed, role, .. } = wants[0];
        single.extend((role == Role::Replay && batch.is_none()).then_some(seed));
        let failure = if seed == 60 { "A" } else { "panic" };
        evidence.add(&wants[0], run(seed, if role.is_mutated() { failure } else { "pass" }), 2);
    }
    assert_eq!(single, Vec::from_iter((1..=25).chain([60])));
    assert_eq!((evidence.tally.counts.crashes, evidence.tally.counts.kills), (59, 1));
}

#[test]
fn a_process_blames_the_mutant_only_by_failing_alike_on_both_sides_of_its_control() {
    for story in [
        "trial: A, control: pass, lone replay: A => killed A",
        "trial: A B, control: pass, lone replay: B => killed B",
        "trial: A, control: pass, lone replay: pass => survived (flaky)",
        "trial: A, control: pass, lone replay: B, control: pass, lone replay: B => killed B",
        "trial: panic, control: pass, lone replay: panic => crashed (panic)",
        "trial: panic, control: pass, lone replay: panic A, control: pass, lone replay: A => killed A",
        "trial: timeout, control: pass, replay: timeout => crashed (timeout)",
        "trial: A timeout, control: pass, replay: A timeout => killed A",
        "trial: unbuildable, control: pass, lone replay: unbuildable => invalid (unbuildable)",
        "trial: A, control: A, lone control: A, lone control: A => unsound",
        "trial: A, control: A, lone control: pass, lone replay: pass => survived (no-effect)",
        "trial: A, control: B, lone control: pass, lone replay: A, control: pass, lone replay: A => killed A",
        "trial: A company, control: pass, lone replay: pass, lone crowd: A => survived (no-effect)",
        "trial: A company, control: pass, lone replay: pass, lone crowd: pass => survived (flaky)",
        "trial: A, control: pass, lone replay: A silent => woven",
        "trial: panic, control: pass, lone replay: panic overflow => woven",
        "trial: unswitched => woven",
    ] {
        Search::new(1).tells(story);
    }
}

#[test]
fn a_trial_that_is_cut_short_counts_only_as_far_as_a_replay_with_the_whole_limit_bears_it_out() {
    for story in [
        "trial: timeout, control: pass, replay: pass => survived (no-effect)",
        "trial: timeout, control: pass, replay: changed => survived (unnoticed)",
        "trial: memory, control: pass, replay: pass => survived (no-effect)",
        "trial: timeout?, traced trial: memory, control: pass, replay: timeout? => crashed (timeout)",
        "trial: A timeout, control: pass, replay: pass => survived (flaky)",
        "trial: timeout, control: pass, replay: A, control: pass, lone replay: A => killed A",
        "trial: B timeout, control: pass, replay: A B, control: pass, lone replay: A B => killed A",
    ] {
        Search::new(1).tells(story);
    }
}

#[test]
fn a_hang_is_not_waited_for_while_there_is_a_quicker_way_to_a_kill() {
    let mut search = Search::new(1);
    search.rules.fails_fast = true;
    search.baseline.programs = vec![Program { can_pick: true, ..Program::default() }; 2];
    search.baseline.hits.clear();
    for story in [
        "trial: timeout, trial: A, control: pass, lone replay: A => killed A",
        "trial: A timeout, picked trial: A, picked control: pass, picked lone replay: A => killed A",
        "trial: A timeout, picked trial: pass, control: pass, replay: A timeout => killed A",
        "trial: timeout, trial: panic, control: pass, replay: A, control: pass, lone replay: A => killed A",
    ] {
        search.tells(story);
    }
}

#[test]
fn a_second_program_that_is_slow_is_waited_for_only_if_the_first_ends() {
    let mut search = Search::new(1);
    search.rules.fails_fast = true;
    search.baseline.programs = vec![Program::default(); 2];
    search.baseline.hits.clear();
    search.facts.reach = Reach::Unknown;
    for story in [
        "trial: timeout, trial: timeout?, control: pass, replay: timeout => crashed (timeout)",
        "trial: timeout, trial: timeout, control: pass, replay: pass, control: pass, replay: timeout => crashed (timeout)",
        "trial: timeout, trial: timeout, control: pass, replay: pass, control: pass, replay: pass => survived",
    ] {
        search.tells(story);
    }
}

#[test]
fn what_failed_first_decides_between_a_kill_and_a_crash() {
    for story in [
        "trial: A?, picked traced trial: A, control: pass, lone replay: A? => killed A",
        "trial: A?, picked traced trial: pass, traced trial: pass, control: pass, lone replay: A? => crashed (panic)",
        "trial: A?, picked traced trial: A?, control: pass, lone replay: A? => unclear",
        "trial: A? B?, picked traced trial: B, control: pass, lone replay: B?, picked traced trial: B => killed B",
        "trial: A!, picked traced trial: A!, picked traced control: pass, control: pass, lone replay: A! => crashed (panic)",
        "trial: A!, picked traced trial: A!, picked traced control: here, control: pass, lone replay: A! => killed A",
        "trial: timeout?, traced trial: A timeout, traced control: pass, control: pass, replay: timeout? => killed A",
        "trial: timeout?, traced trial: A timeout, traced control: A, control: pass, replay: timeout? => crashed (timeout)",
    ] {
        Search::new(1).tells(story);
    }
}

#[test]
fn a_pick_can_only_kill_and_leaves_all_else_to_the_whole_program() {
    for story in [
        "picked trial: A, picked control: pass, picked lone replay: A => killed A",
        "picked trial: pass, trial: B, control: pass, lone replay: B => killed B",
        "picked trial: timeout, trial: pass => survived (no-effect)",
        "picked trial: timeout?, trial: A, control: pass, lone replay: A => killed A",
        "picked trial: A, picked control: A, trial: pass => survived (no-effect)",
    ] {
        Search::with_picks().tells(story);
    }
    let mut reference = Search::with_picks();
    reference.rules.is_exhaustive = true;
    for fails_fast in [false, true] {
        reference.rules.fails_fast = fails_fast;
        reference.tells("trial: pass => survived (no-effect)");
    }
}

#[test]
fn a_survivor_has_the_cause_that_all_its_seeds_bear_out() {
    for story in [
        "trial: pass, trial: no-digest => survived (reached)",
        "trial: pass, trial: changed => survived (unnoticed)",
        "trial: changed, trial: undecided => survived (undecided)",
        "trial: panic, trial: A, control: pass, control: pass, lone replay: panic, lone replay: A => killed A",
    ] {
        Search::new(2).tells(story);
    }
    let mut search = Search::new(1);
    search.baseline.hits.insert(1, vec![Arc::new([(search.facts.id, 1)].into())]);
    search.tells(" => survived (no-effect)");
    search.baseline.hits.insert(1, vec![Arc::default()]);
    search.tells(" => survived (unreached)");
    search.facts.reach = Reach::Unknown;
    search.tells("trial: pass => survived");
    search.baseline.seeds.insert(1, Usual { digest: None, is_undecided: true });
    search.tells(" => survived (undecided)");
}

#[test]
fn past_the_baseline_only_a_control_can_excuse_a_seed() {
    let mut search = Search::new(1);
    search.facts.budget = 2;
    search.tells("trial: changed, trial: undecided, control: undecided => survived (unnoticed)");
    search.tells("trial: changed, trial: undecided, control: pass => survived (undecided)");
    search.tells("trial: changed, trial: A, control: A, lone control: A, lone control: A => survived (unnoticed)");
    search.facts.budget = 100;
    assert_eq!(search.drive(|_| 0, |want| if want.seed > 1 { "A" } else { "pass" }), "unsound");
    (search.facts.budget, search.facts.hint) = (1, Some(9));
    search.tells("trial: A, control: pass, lone replay: A => killed A");
    search.tells("trial: A, control: A, lone control: A, lone control: A, trial: pass => survived (no-effect)");
}

#[test]
fn a_mutant_is_unbuildable_only_beside_a_control_that_builds() {
    let failed = |names_errors| Build::Failed { log: String::new(), names_errors };
    let unread = Build::Done { unread: Some(String::new()), has_usual_programs: true };
    for (builds, expected) in [
        (vec![Build::Rejected { log: String::new() }], "invalid (unbuildable)"),
        (vec![failed(true), Build::Control], "invalid (unbuildable)"),
        (vec![failed(false), Build::Control, failed(false)], "invalid (unbuildable)"),
        (vec![failed(false), Build::Control, unread], "invalid (unread)"),
    ] {
        let Search { rules, mut baseline, facts } = Search::new(1);
        baseline.hits.clear();
        let mut evidence = Evidence::new(&rules, &baseline, Facts { is_woven: false, ..facts }, Tally::default());
        for build in builds {
            let is_control = matches!(build, Build::Control);
            assert!(matches!((evidence.next(1, 0), is_control), (Step::Build, false) | (Step::BuildControl, true)));
            evidence.add_build(build);
        }
        while let Step::Run { wants, .. } = evidence.next(1, 0) {
            evidence.add(&wants[0], run(1, "pass"), 0);
        }
        assert_eq!(evidence.tally.row().outcome(), expected);
    }
}

#[test]
fn a_trial_that_fails_fast_starts_with_the_test_that_killed_before() {
    let mut search = Search::with_picks();
    (search.rules.fails_fast, search.facts.killer) = (true, Some("B".into()));
    let mut picks = Vec::new();
    let world = |want: &Want| {
        picks.push(want.shape.tests.concat());
        "pass"
    };
    search.drive(|_| 0, world);
    assert_eq!(picks, ["B", "A", ""]);
}

#[test]
fn a_crowd_that_fails_shows_that_processes_disturb_each_other() {
    let Search { rules, baseline, facts } = Search::new(1);
    let mut evidence = Evidence::new(&rules, &baseline, facts, Tally::default());
    for words in ["A company", "pass", "pass", "A"] {
        assert!(evidence.disturbance.is_none());
        let Step::Run { wants, .. } = evidence.next(1, 0) else { panic!("no run is wanted for {words}") };
        evidence.add(&wants[0], run(1, words), 0);
    }
    assert!(evidence.disturbance.is_some());
}

#[test]
fn a_sampled_mutant_is_blamed_only_for_failing_more_than_its_controls_when_its_code_runs() {
    let mut search = Search::new(10);
    search.rules.is_sampled = true;
    let outcome = |trial, control| search.drive(|_| 0, |want| if want.role.is_mutated() { trial } else { control });
    assert_eq!([outcome("A", "pass"), outcome("panic", "pass")], ["killed A", "crashed (panic)"]);
    assert!([outcome("A", "A"), outcome("A silent", "pass")].iter().all(|outcome| outcome.starts_with("survived")));
}

#[test]
fn a_limit_leaves_room_for_what_is_only_slow() {
    let (Search { baseline, .. }, whole, seconds) = (Search::new(1), Shape::whole(0), Duration::from_secs);
    let limit = baseline.limit(&whole, None);
    assert_eq!(limit, Time { busy: seconds(5), waiting: seconds(20) });
    assert_eq!(baseline.limit(&whole, Some(seconds(60))), Time::each(seconds(60)));
    let mut picks = Search::with_picks().baseline;
    picks.programs[0].time.busy = seconds(9);
    let brief = |shape: &Shape| picks.brief_limit(shape, None).busy.as_millis();
    assert_eq!([brief(&whole.picking(["A".into()])), brief(&whole)], [250, 36_250]);
    let mut sampling = Sampling::default();
    assert!(!sampling.is_outage_after(&Run { time: Time::each(seconds(3)), ..Run::default() }));
    assert_eq!(sampling.limit(limit, None), Time { busy: seconds(60), waiting: seconds(50) });
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_single_outage_blames_a_harmless_mutant(start in 0..40, length in 0..40, order: [usize; 7]) {
        let search = Search::new(12);
        let (mut time, mut order) = (0, order.into_iter().cycle());
        let outcome = search.drive(|count| order.next().unwrap() % count, |_| {
            time += 1;
            if (start..start + length).contains(&time) { "A" } else { "pass" }
        });
        prop_assert!(outcome.starts_with("survived") || outcome == "unsound", "{outcome}");
    }

    #[test]
    fn the_order_of_the_runs_changes_no_verdict(
        seeds in prop::collection::vec(prop::sample::select(vec!["pass", "changed", "A", "B", "panic", "timeout"]), 1..20),
        order: [usize; 7],
    ) {
        let (search, mut order) = (Search::new(seeds.len() as u64), order.into_iter().cycle());
        let world = |want: &Want| if want.role.is_mutated() { seeds[want.seed as usize - 1] } else { "pass" };
        prop_assert_eq!(search.drive(|count| order.next().unwrap() % count, world), search.drive(|_| 0, world));
    }
}
