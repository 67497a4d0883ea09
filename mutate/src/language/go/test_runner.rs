//! Lists and picks the tests of a program that `go test` has built.

use std::collections::HashSet;
use std::path::Path;

use super::test_output::{Report, State};
use crate::language::toolchain::{Output, TestFailure, TestResult, TestRunner};
use crate::matrix::is_part_of;

const RUN: &str = "-test.run=";

/// The flags of the `testing` package.
pub(super) struct Testing;

impl TestRunner for Testing {
    fn list_args(&self, args: &[String]) -> Option<Vec<String>> {
        let pattern =
            args.iter().rev().find_map(|arg| arg.strip_prefix(RUN)).filter(|it| !it.is_empty()).unwrap_or(".");
        // With these a program does more than to run its tests, or minds their order.
        let is_whole = |arg: &String| {
            ["bench=", "fuzz=", "list=", "shuffle="].iter().any(|it| arg.starts_with(&format!("-test.{it}")))
        };
        let is_listable = !pattern.contains(['/', '{']) && !args.iter().any(is_whole);
        is_listable.then(|| [&[format!("-test.list={pattern}")], args].concat())
    }

    fn listed(&self, output: &str) -> Vec<String> {
        let is_test = |line: &&str| {
            ["Test", "Example", "Fuzz"].iter().any(|kind| line.starts_with(kind))
                && line.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        // A package and its external tests may each have a test of one name.
        let mut seen = HashSet::new();
        output.lines().filter(is_test).filter(|name| seen.insert(*name)).map(str::to_owned).collect()
    }

    /// Flags end at the first word that is none, so ours come first.
    fn captures(&self) -> bool {
        false
    }

    fn select_args(&self, args: &[String], tests: &[&str], in_turn: Option<Output>) -> Vec<String> {
        let in_turn = in_turn.is_some();
        let is_replaced = |arg: &&String| arg.starts_with(RUN) || in_turn && arg.starts_with("-test.v=");
        let ours =
            [format!("{RUN}^({})$", tests.join("|"))].into_iter().chain(in_turn.then(|| "-test.v=test2json".into()));
        ours.chain(args.iter().filter(|arg| !is_replaced(arg)).cloned()).collect()
    }

    fn results<'a>(&self, output: &'a str, tests: &[&str]) -> Vec<TestResult<'a>> {
        let report = Report::read(output);
        let result = |test: &&str| match report.state(test) {
            _ if report.has_failed(test) => TestResult::Failed(output),
            Some(State::Passed) => TestResult::Passed,
            // If several ran side by side when the program died, each must run again.
            Some(State::Running) if report.count(State::Running) == 1 && report.count(State::Failed) == 0 => {
                TestResult::Unfinished(output)
            }
            _ => TestResult::NotStarted,
        };
        tests.iter().map(result).collect()
    }

    fn test_failures(&self, test: &str, result: &TestResult, folder: &Path) -> Vec<TestFailure> {
        let (TestResult::Failed(output) | TestResult::Unfinished(output)) = result else { return Vec::new() };
        Report::read(output).failures(|name| is_part_of(name, test), folder)
    }
}
