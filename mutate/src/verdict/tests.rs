//! The rules, as tables.

use std::time::Duration;

use super::{Failure, Fault, Finding, Reach, Stop, Tally, Trial, Unmutated, finding, verdict};
use crate::matrix::Cause;

/// A run in words. A capital letter is a violation of that property, and the rest are as they read.
fn run(words: &str) -> Trial {
    let mut trial = Trial { digest: Some(1), ..Trial::default() };
    for word in words.split_whitespace() {
        let fault = match word {
            "panic" | "overflow" => Some(Fault::Crash(Cause::Panic)),
            "timeout" | "early-timeout" => Some(Fault::Crash(Cause::Timeout)),
            "unbuildable" => Some(Fault::Unbuildable),
            "unclear" => Some(Fault::Unclear(Cause::Panic)),
            "A" | "B" => Some(Fault::Violation(word.into())),
            _ => None,
        };
        let limit = Duration::from_millis(if word == "early-timeout" { 500 } else { 10_000 });
        let (was_stopped, overflowed) = (word.ends_with("timeout"), word == "overflow");
        trial.failures.extend(fault.map(|fault| Failure {
            test: 0,
            fault,
            message: word.into(),
            limit,
            was_stopped,
            overflowed,
        }));
        match word {
            "undecided" => trial.is_undecided = true,
            "slow" => trial.elapsed = Duration::from_secs(2),
            "fired" | "silent" => trial.probe_fired = Some(word == "fired"),
            "changed" => trial.digest = Some(2),
            "no-digest" => trial.digest = None,
            _ => {}
        }
    }
    trial
}

fn runs(text: &str) -> Vec<Trial> {
    text.split(',').map(run).collect()
}

#[test]
fn a_seed_shows_only_what_happens_twice() {
    for (observed, expected) in [
        ("pass", "pass"),
        ("undecided", "undecided"),
        ("A", "flaky"),
        ("A, pass", "flaky"),
        ("A, A", "kill A"),
        ("A B, B A", "kill B A"),
        ("A B, B", "kill B"),
        ("A, B", "flaky"),
        ("A, B, B", "kill B"),
        ("A, pass, B", "flaky"),
        ("A, pass, B, B", "kill B"),
        ("panic, panic", "crash panic"),
        ("panic, timeout", "crash timeout"),
        ("A, panic", "flaky"),
        ("panic, A", "flaky"),
        ("panic, panic A", "flaky"),
        ("panic, A, A", "kill A"),
        ("A timeout, A timeout", "kill A"),
        ("timeout, pass", "flaky"),
        ("timeout, slow", "pass"),
        ("early-timeout, pass", "pass"),
        ("early-timeout panic, pass", "flaky"),
        ("unbuildable, unbuildable", "unbuildable"),
        ("unbuildable, pass", "flaky"),
        ("A, unclear", "kill A"),
        ("panic, unclear", "crash panic"),
        ("unclear, unclear", "unclear"),
        ("A fired, A fired", "kill A"),
        ("A silent, A silent", "woven"),
        ("overflow fired, overflow fired", "woven"),
        ("overflow, overflow", "crash panic"),
    ] {
        let found = match finding(&runs(observed), false) {
            Finding::Kill(failures) => failures.iter().fold("kill".to_owned(), |all, it| all + " " + &it.message),
            Finding::Crash(_, cause) => format!("crash {cause}"),
            other => format!("{other:?}").split('(').next().unwrap().to_lowercase(),
        };
        assert_eq!(found, expected, "after {observed}");
    }
}

/// The tally of seeds that are separated by `;`, on which the baseline had `reach`.
fn tally(seeds: &str, reach: Reach) -> Tally {
    let mut tally = Tally::default();
    for runs in seeds.split(';').map(runs) {
        let unmutated = Unmutated { digest: Some(1), reach, ..Unmutated::default() };
        tally.record(finding(&runs, false), runs.last().unwrap(), unmutated, Stop::new(None, false));
    }
    tally
}

fn outcome(tally: &Tally) -> String {
    match verdict(tally) {
        None => "none yet".into(),
        Some((verdict, cause)) => cause.map_or(verdict.to_string(), |cause| format!("{verdict} {cause}")),
    }
}

#[test]
fn a_verdict_follows_from_the_seeds_once_the_control_has_passed() {
    for (seeds, reach, expected) in [
        ("pass; A, A", Reach::Reached, "killed"),
        ("panic, panic; A, A", Reach::Unknown, "killed"),
        ("A, pass; timeout, timeout", Reach::Reached, "crashed timeout"),
        ("unbuildable, unbuildable", Reach::Unknown, "invalid unbuildable"),
        ("pass", Reach::Never, "survived unreached"),
        ("pass", Reach::Unknown, "survived"),
        ("pass", Reach::Reached, "survived no-effect"),
        ("fired", Reach::Never, "survived no-effect"),
        ("pass; no-digest", Reach::Reached, "survived reached"),
        ("pass; changed", Reach::Unknown, "survived unnoticed"),
        ("changed; undecided", Reach::Reached, "survived undecided"),
        ("undecided; A, pass", Reach::Reached, "survived flaky"),
    ] {
        let mut tally = tally(seeds, reach);
        assert_eq!(outcome(&tally), if expected.starts_with("survived") { expected } else { "none yet" }, "{seeds}");
        tally.awaits_control = false;
        assert_eq!(outcome(&tally), expected, "after {seeds}");
    }
}

#[test]
fn a_mutant_that_nothing_read_has_not_survived() {
    for (seeds, expected) in [("pass", "invalid"), ("changed", "survived unnoticed"), ("A, A", "killed")] {
        let mut tally = tally(seeds, Reach::Unknown);
        (tally.missing, tally.awaits_control) = (Some(String::new()), false);
        assert_eq!(outcome(&tally), expected, "after {seeds}");
    }
}

#[test]
fn a_search_stops_at_enough_kills_or_stops_and_goes_on_after_a_crash() {
    for (seeds, kills, has_stopped) in [
        ("A, A", 1, true),
        ("A, A; A, pass", 2, false),
        ("panic, panic", 1, false),
        ("timeout, timeout; timeout, pass; timeout, timeout", 1, false),
        ("timeout, timeout; timeout, timeout; timeout, timeout", 1, true),
    ] {
        assert_eq!(tally(seeds, Reach::Reached).has_stopped(Stop::new(Some(kills), false)), has_stopped, "{seeds}");
    }
}
