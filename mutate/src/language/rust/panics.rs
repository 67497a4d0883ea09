//! Reads where a Rust program panicked.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::libtest;
use crate::files::normalize;
use crate::language::toolchain::{Location, TestFailure, Trace};

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// How the standard hook starts its report. A hook that prints what it is given leaves out the thread.
static PANIC: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?m)(?:thread '(?<thread>.*)'(?: \([0-9]+\))? )?panicked at (?:'.*', )?(?<file>.+?):(?<line>[0-9]+):(?<column>[0-9]+):?",
    )
});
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
        let blaming = regex(r"track_caller|(?-u:\b)Index(?:Mut)? *<");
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
        let failure = |test: &str| {
            let uncaptured =
                || libtest::in_turn(output).find(|(name, printed)| *name == test && !printed.starts_with("FAILED\n"));
            let printed = libtest::captured(output, test).filter(|printed| !printed.trim().is_empty());
            let printed = printed.or_else(|| last_panic(output, Some(test))).or_else(|| Some(uncaptured()?.1));
            let trace = if printed.is_none() && libtest::is_cut_short(output) { Trace::Hidden } else { self.silent() };
            let silent = || TestFailure { test: Some(name(test)), message: String::new(), trace };
            printed.and_then(|printed| self.failure(Some(test), printed)).unwrap_or_else(silent)
        };
        let mut failures: Vec<_> = libtest::failed(output).into_iter().map(failure).collect();
        if failures.is_empty() && !was_stopped && (!libtest::has_started(output) || libtest::is_cut_short(output)) {
            // A test's thread has its name.
            let thread = PANIC.captures_iter(output).last().and_then(|panic| panic.name("thread"));
            let test = thread.map(|thread| thread.as_str()).filter(|_| libtest::has_started(output));
            let has_passed = test.is_some_and(|test| output.contains(&format!("test {test} - should panic ... ok")));
            failures.extend(self.last_words(test, output).filter(|_| !has_passed));
        }
        failures
    }

    /// The panic that ended a process, as under `panic = "abort"` or a hook that exits.
    pub fn last_words(&self, test: Option<&str>, printed: &str) -> Option<TestFailure> {
        self.failure(test, printed).filter(|_| PANIC.is_match(printed) || self.habits.sets_hook)
    }

    /// How `test` failed, if what it `printed` says.
    pub fn failure(&self, test: Option<&str>, printed: &str) -> Option<TestFailure> {
        let (message, trace) = if let Some(panic) = last_panic(printed, None) {
            (message(panic), self.trace(panic, &PANIC.captures(panic)?, test))
        } else if printed.contains("Couldn't compile the test") {
            (message(printed.trim_start()), Trace::Test)
        } else if let Some(at) = printed.find("Error: ").filter(|_| test.is_some()) {
            (message(&printed[at..]), Trace::Test)
        } else {
            let place = PLACE.captures(printed).filter(|_| !printed.contains("did not panic as expected"))?;
            (message(printed.trim_start()), self.trace(printed, &place, test))
        };
        Some(TestFailure { test: test.map(name), message, trace })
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

fn name(test: &str) -> String {
    libtest::without_line(test).to_owned()
}

/// The report of the last panic in `output`, of any thread or of the one named.
fn last_panic<'a>(output: &'a str, thread: Option<&str>) -> Option<&'a str> {
    let is_wanted = |panic: &regex::Captures| thread.is_none() || panic.name("thread").map(|it| it.as_str()) == thread;
    // When it cannot unwind from a panic, the runtime panics once more, with no stack and at a place of its own.
    let is_echo = |panic: &regex::Captures| {
        let message = output[panic.get_match().end()..].trim_start();
        ["panic in a destructor during cleanup", "panic in a function that cannot unwind"]
            .iter()
            .any(|echo| message.starts_with(echo))
    };
    let panic = PANIC.captures_iter(output).filter(|panic| is_wanted(panic) && !is_echo(panic)).last()?.get_match();
    Some(&output[panic.start()..PANIC.find_at(output, panic.end()).map_or(output.len(), |next| next.start())])
}

/// The place and the words of a panic, without the thread's id or the backtrace.
fn message(report: &str) -> String {
    let report = report.find("panicked at ").map_or(report, |at| &report[at..]);
    let is_message = |line: &&str| !(line.contains("stack backtrace:") || line.contains("RUST_BACKTRACE"));
    let lines = report.lines().map(str::trim_end).take_while(|line| is_message(line) && !line.starts_with("test "));
    let lines: Vec<_> = lines.map(|line| line.trim_end_matches("FAILED")).take(200).collect();
    lines.join("\n").trim_end().to_owned()
}
