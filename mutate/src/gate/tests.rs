//! The gate's table, on made-up matrices.

use std::fs;

use super::rules::Level::{self, Failure, KnownSurvivor, Note, Undecided, Warning};
use super::{Base, Judgement};
use crate::config::Config;
use crate::matrix::{Cause, Matrix, Results, Row, Verdict};

/// The mutant `m` in words, such as `survived flaky accepted`, or no mutant for `absent`.
fn matrix(words: &str) -> Matrix {
    let mut row = Row { name: "m".into(), edits: "same".into(), runs: 100, ..Row::default() };
    for word in words.split(' ') {
        match word {
            "absent" => return Matrix::default(),
            "killed" => (row.verdict, row.kills) = (Verdict::Killed, 50),
            "crashed" => (row.verdict, row.crashes) = (Verdict::Crashed, 50),
            "survived" => row.verdict = Verdict::Survived,
            "invalid" => row.cause = Some(Cause::Stale),
            "flaky" => row.cause = Some(Cause::Flaky),
            "rarely" => row.kills = 2,
            "accepted" => row.accept = Some("Harmless.".into()),
            "edited" => row.edits = "other".into(),
            "renamed" => row.name = "n".into(),
            "generous" => row.budget = Some(500),
            "budgeted" => row.budget = Some(5),
            _ => panic!("no such word: {word}"),
        }
    }
    let mut matrix = Matrix::default();
    matrix.mutants.push(row);
    matrix
}

/// The gravest news of a change from `before` to `now`, and whether it passes plainly and strictly.
fn judge(before: &str, now: &str) -> (Option<Level>, [bool; 2]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, matrix(before).to_json()).unwrap();
    let base = Base::from_results(file.path()).unwrap();
    let config = Config::parse("mutants.toml".as_ref(), "sources = ['src']\n[harness]\nrun = 'test {seed}'").unwrap();
    let results = Results { matrix: matrix(now), ..Results::default() };
    let [plain, strict] = [false, true].map(|strict| Judgement::new(&config, &base, &results, strict).unwrap());
    assert!(strict.entries.iter().all(|entry| entry.level != Warning), "a strict gate lists warnings as failures");
    (plain.entries.first().map(|entry| entry.level), [plain.passes(), strict.passes()])
}

#[test]
fn each_change_of_a_mutant_has_its_level() {
    for (before, now, expected) in [
        ("killed", "killed", None),
        ("killed", "survived", Some(Failure)),
        ("crashed", "survived", Some(Failure)),
        ("killed", "survived renamed", Some(Failure)),
        ("killed", "survived accepted", Some(Note)),
        ("killed", "survived flaky accepted", Some(Failure)),
        ("killed accepted", "survived accepted", Some(Failure)),
        ("absent", "survived", Some(Failure)),
        ("absent", "survived accepted", Some(Note)),
        ("invalid", "survived", Some(Failure)),
        ("survived", "survived edited", Some(Failure)),
        ("survived", "survived", Some(KnownSurvivor)),
        ("survived", "survived renamed", Some(Note)),
        ("survived accepted", "invalid accepted", Some(Failure)),
        ("killed", "crashed", Some(Warning)),
        ("crashed", "killed", Some(Note)),
        ("killed", "killed rarely", Some(Warning)),
        ("killed rarely", "killed", Some(Note)),
        ("killed rarely", "survived", Some(Undecided)),
        ("killed rarely", "survived accepted", Some(Note)),
        ("killed rarely", "crashed", Some(Note)),
        ("killed", "killed edited", Some(Warning)),
        ("killed generous", "killed budgeted", Some(Warning)),
        ("killed budgeted", "killed generous", Some(Note)),
        ("killed", "absent", Some(Warning)),
    ] {
        let passes = [expected < Some(Failure), expected < Some(Undecided)];
        assert_eq!(judge(before, now), (expected, passes), "from {before} to {now}");
    }
}
