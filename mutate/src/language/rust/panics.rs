//! Reads where a Rust program panicked.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::libtest;
use crate::files::normalize;
use crate::language::toolchain::{Location, Panic, TestFailure, Trace};

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// How the standard hook starts its report. A hook that prints what it is given leaves out the thread.
static PANIC: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?m)(?:thread '(?<thread>.*)'(?: \([0-9]+\))? )?panicked at (?:'.*', )?(?<file>.+?):(?<line>[0-9]+):(?<column>[0-9]+):?",
    )
});
/// How the runtime reports the error that a test returned.
static RETURNED: LazyLock<Regex> = LazyLock::new(|| regex("Error: .*"));
/// A place, as any other hook may print it.
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?<file>[\w./@+-]+\.rs)\W{1,9}(?:line\W{1,2})?(?<line>[0-9]+)"));
static FRAME: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^ +at (?<file>.+?):(?<line>[0-9]+)(?::[0-9]+)?$"));
/// A frame's crate or, for a method of a trait, that of its type and that of the trait. A primitive type has none.
static SYMBOL: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^ +[0-9]+: +(?:0x[0-9a-f]+ - )?(?:<&*(?:(\w+)[:\[])?.*? as (\w+)|[<&]*(\w+))"));

pub(super) fn notable_lines() -> Vec<Regex> {
    vec![PANIC.clone(), FRAME.clone(), SYMBOL.clone()]
}

/// What the project's code does that changes how its panics are reported.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Habits {
    /// Some function reports a panic at its caller's line.
    pub blames_callers: bool,
    pub sets_hook: bool,
}

impl Habits {
    pub fn of(texts: impl Iterator<Item = String>) -> Self {
        // The methods of `Index` have that attribute. After an odd number of quotes, the name is within a string.
        let blaming = regex(r#"track_caller|(?m)^(?:[^"\n]|"[^"\n]*")*(?-u:\b)Index(?:Mut)? *<"#);
        texts.fold(Self::default(), |habits, text| Self {
            blames_callers: habits.blames_callers || blaming.is_match(&text),
            sets_hook: habits.sets_hook || text.contains("set_hook"),
        })
    }
}

/// Reads the panics of programs whose paths start at `base`.
pub(super) struct Reader<'a> {
    pub base: &'a Path,
    pub habits: Habits,
}

impl Reader<'_> {
    /// The failures in the output of any number of test programs, or else the last panic of another program.
    pub fn failures(&self, output: &str, was_stopped: bool) -> Vec<TestFailure> {
        let in_turn: HashMap<_, _> = libtest::in_turn(output).filter(|(_, it)| !it.starts_with("FAILED\n")).collect();
        let failed = libtest::failed(output);
        let is_foreign = |thread: regex::Match| !output.contains(&format!("test {} ", thread.as_str()));
        let has_panicked_out_of_turn = |test: &&str| {
            last_panic(output, test).is_some() && in_turn.get(test).is_none_or(|it| last_panic(it, test).is_none())
        };
        let is_side_by_side = failed.iter().any(has_panicked_out_of_turn)
            || in_turn.values().all(|printed| printed.starts_with("ok\n") || printed.starts_with("ignored"));
        let has_foreign_panic = is_side_by_side
            && !output.contains(" stdout ----")
            && reports(output).any(|(heading, _)| heading.name("thread").is_some_and(is_foreign));
        let failure = |test: &str| {
            let captured = libtest::captured(output, test).filter(|printed| !printed.trim().is_empty());
            let sources = [captured, in_turn.get(test).copied()].into_iter().flatten();
            // What a child process prints is never captured.
            let telling = sources.clone().find(|printed| PANIC.is_match(printed));
            // Where nothing is captured and tests run side by side, a thread's panic may belong to any of them.
            if has_foreign_panic {
                return TestFailure::new(Some(libtest::without_line(test)), "", Trace::Hidden);
            }
            let printed = telling.or_else(|| last_panic(output, test)).or(sources.clone().next());
            let trace = if printed.is_none() && libtest::is_cut_short(output) { Trace::Hidden } else { self.silent() };
            let silent = || TestFailure::new(Some(libtest::without_line(test)), "", trace);
            printed.and_then(|printed| self.failure(Some(test), printed)).unwrap_or_else(silent)
        };
        let mut failures: Vec<_> = failed.into_iter().map(failure).collect();
        let unfinished = libtest::unfinished(output);
        if was_stopped {
            failures.extend(unfinished.map(|(test, printed)| TestFailure {
                earlier: self.panics(printed, Some(test)),
                ..TestFailure::new(Some(libtest::without_line(test)), "", Trace::Hang)
            }));
        } else if let Some((test, printed)) = unfinished {
            failures.extend(self.last_words(Some(test), printed));
        } else if failures.is_empty() && (!libtest::has_started(output) || libtest::is_cut_short(output)) {
            // A test's thread has its name.
            let thread = PANIC.captures_iter(output).last().and_then(|panic| panic.name("thread"));
            let test = thread.map(|thread| thread.as_str()).filter(|_| libtest::has_started(output));
            let has_passed = test.is_some_and(|test| output.contains(&format!("test {test} - should panic ... ok")));
            failures.extend(self.last_words(test, output).filter(|_| !has_passed));
        }
        failures
    }

    /// The panic that ended a process, as under `panic = "abort"` or a hook that exits.
    fn last_words(&self, test: Option<&str>, printed: &str) -> Option<TestFailure> {
        self.failure(test, printed).filter(|_| PANIC.is_match(printed) || self.habits.sets_hook)
    }

    /// How `test` failed, if what it `printed` says.
    pub fn failure(&self, test: Option<&str>, printed: &str) -> Option<TestFailure> {
        let mut earlier = self.panics(printed, test);
        let last_start = PANIC.find_iter(printed).last().map_or(0, |panic| panic.start());
        // A test that returns an error has outlived any panic before that.
        let returned = RETURNED.find_at(printed, last_start).filter(|_| test.is_some());
        let has_outlived = returned.is_some_and(|error| !message(&printed[last_start..]).contains(error.as_str()));
        let (message, trace) = if let Some(panic) = earlier.pop_if(|_| !has_outlived) {
            (panic.message, panic.trace)
        } else if printed.contains("Couldn't compile the test") {
            (message(printed.trim_start()), Trace::Test)
        } else if let Some(error) = returned {
            (message(&printed[error.start()..]), Trace::Test)
        } else {
            let place = PLACE.captures(printed).filter(|_| !printed.contains("did not panic as expected"))?;
            (message(printed.trim_start()), self.trace(printed, &place, test))
        };
        Some(TestFailure { earlier, ..TestFailure::new(test.map(libtest::without_line), message, trace) })
    }

    /// Each panic in what `test` printed, the earliest first.
    pub fn panics(&self, printed: &str, test: Option<&str>) -> Vec<Panic> {
        let panic = |(heading, report): (regex::Captures, &str)| {
            let trace = self.trace(report, &heading, test);
            Some(Panic { location: self.location(&heading)?, message: message(report), trace })
        };
        reports(printed).filter_map(panic).collect()
    }

    /// The trace of a test that failed without a word.
    pub fn silent(&self) -> Trace {
        if self.habits.sets_hook { Trace::Hidden } else { Trace::Test }
    }

    fn trace(&self, panic: &str, place: &regex::Captures, test: Option<&str>) -> Trace {
        let Some(location) = self.location(place) else { return Trace::Hidden };
        let mut symbols =
            SYMBOL.captures_iter(panic).flat_map(|it| [1, 2, 3].map(|nth| it.get(nth))).flatten().peekable();
        // A doc test has no lines of its own: it reports those of the file that it is written in.
        let is_doc_test = test.is_some_and(|test| test.contains(" - "));
        if symbols.peek().is_none() {
            // The stack of a stripped program may be empty too, but it ends with a note on this variable.
            if panic.contains("stack backtrace:") && !panic.contains("RUST_BACKTRACE") {
                return Trace::Interrupted;
            }
            let column = place.name("column").and_then(|column| column.as_str().parse().ok());
            let is_own = || column.is_some_and(|column| is_assertion(&location, column));
            let may_be_callers = is_doc_test || self.habits.blames_callers && !is_own();
            return Trace::Place { location, may_be_callers };
        }
        if is_doc_test {
            let is_runtime =
                |name: &str| ["std", "core", "alloc", "__rustc", "dyn", "rust_begin_unwind"].contains(&name);
            let innermost = symbols.map(|symbol| symbol.as_str()).find(|name| !is_runtime(name));
            if innermost.is_none_or(|name| name == "rust_out" || name.starts_with("doctest_")) {
                return Trace::Test;
            }
        }
        Trace::PlaceAndStack(location, FRAME.captures_iter(panic).filter_map(|frame| self.location(&frame)).collect())
    }

    fn location(&self, place: &regex::Captures) -> Option<Location> {
        Some(Location { file: normalize(self.base.join(&place["file"])), line: place["line"].parse().ok()? })
    }
}

/// Whether a macro of the standard library that panics starts at this place. A call among its arguments has another.
fn is_assertion(Location { file, line }: &Location, column: usize) -> bool {
    let text = fs::read_to_string(file).unwrap_or_default();
    let code = text.lines().nth(line.saturating_sub(1)).unwrap_or_default().chars().skip(column.saturating_sub(1));
    let code: String = code.collect();
    ["assert!", "assert_eq!", "assert_ne!", "panic!"].iter().any(|name| code.starts_with(name))
}

/// The heading and the whole report of each panic in `output`.
fn reports(output: &str) -> impl Iterator<Item = (regex::Captures<'_>, &str)> {
    // When it cannot unwind from a panic, the runtime panics once more, with no stack and at a place of its own.
    let is_echo = |heading: &regex::Captures| {
        let message = output[heading.get_match().end()..].trim_start();
        ["panic in a destructor during cleanup", "panic in a function that cannot unwind"]
            .iter()
            .any(|echo| message.starts_with(echo))
    };
    PANIC.captures_iter(output).filter(move |heading| !is_echo(heading)).map(|heading| {
        let found = heading.get_match();
        (heading, &output[found.start()..PANIC.find_at(output, found.end()).map_or(output.len(), |next| next.start())])
    })
}

/// The report of the last panic of this `thread`.
fn last_panic<'a>(output: &'a str, thread: &str) -> Option<&'a str> {
    let own = reports(output).filter(|(heading, _)| heading.name("thread").is_some_and(|it| it.as_str() == thread));
    own.last().map(|(_, report)| report)
}

/// The place and the words of a panic, without the thread's id or the backtrace.
fn message(report: &str) -> String {
    let report = report.find("panicked at ").map_or(report, |at| &report[at..]);
    let is_message = |line: &&str| !(line.contains("stack backtrace:") || line.contains("RUST_BACKTRACE"));
    let lines = report.lines().map(str::trim_end).take_while(|line| is_message(line) && !line.starts_with("test "));
    let lines: Vec<_> = lines.map(|line| line.trim_end_matches("FAILED")).take(200).collect();
    lines.join("\n").trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_in_a_string_blames_no_caller() {
        let blames = |text: &str| Habits::of([text.to_owned()].into_iter()).blames_callers;
        assert!(blames("let a = 1;\n#[cfg(feature = \"a\")] impl ops::Index<usize> for Log {}"));
        assert!(!blames("assert_eq!(name, \"impl Index<usize> for Log\");"));
    }

    #[test]
    fn a_thread_that_panics_in_the_middle_of_another_tests_line_leaves_the_cause_open() {
        let output = "running 2 tests\ntest idles ... \nthread '<unnamed>' panicked at src/lib.rs:2:5:\nindex\nok\n\
                      thread 'lasts' panicked at tests/t.rs:1:9:\nassertion\ntest lasts ... FAILED\n\n\
                      failures:\n    lasts\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored\n";
        let failures = Reader { base: Path::new("/"), habits: Habits::default() }.failures(output, false);
        assert!(matches!(failures[..], [TestFailure { trace: Trace::Hidden, .. }]));
    }
}
