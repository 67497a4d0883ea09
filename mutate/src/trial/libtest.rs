//! Reads the output of Rust tests: which failed, and whether the test or the mutable code panicked.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use crate::build::weave::Plan;
use crate::files::normalize;
use crate::patch::Sources;
use crate::process::tail;
use crate::worktree::{Home, Snapshot, workspace_root};

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// The list of names that ends the output of a failed test program. Runners such as nextest indent it.
static FAILED: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^ *failures:\n((?: {4,}[^ \n].*\n)+) *\n *test result: FAILED"));
static SECTION: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^ *(?:---- (.+) stdout ----|failures:|successes:)$"));
static PANIC: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)thread '(.*)'(?: \([0-9]+\))? panicked at (.+):([0-9]+):[0-9]+:$"));
static FRAME: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^ +at (.+?):([0-9]+)(?::[0-9]+)?$"));
static RESULT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^ *test result: ok\. ([0-9]+) passed"));

/// The lines to keep from a flood of output.
pub(super) static NOTABLE: LazyLock<[Regex; 3]> = LazyLock::new(|| [SECTION.clone(), PANIC.clone(), FRAME.clone()]);

/// How many tests passed, if `output` is that of Rust tests.
pub(super) fn passed(output: &str) -> Option<u64> {
    RESULT.captures_iter(output).filter_map(|result| result[1].parse::<u64>().ok()).reduce(u64::saturating_add)
}

/// What some failed tests amount to.
pub(super) struct Judgement {
    /// The tests that failed on their own account, by name.
    pub(super) killers: Vec<String>,
    pub(super) detail: String,
    pub(super) needs_backtrace: bool,
}

/// `None` if no test is reported to have failed. The program ran in `folder`.
pub(super) fn judge(output: &str, folder: &Path, sites: &PanicSites) -> Option<Judgement> {
    let lists = FAILED.captures_iter(output).filter_map(|list| list.get(1));
    let mut failed: Vec<_> = lists.flat_map(|list| list.as_str().lines().map(str::trim)).collect();
    failed.sort_unstable();
    failed.dedup();
    let base = workspace_root(folder).unwrap_or(folder);
    let (mut killers, mut details, mut needs_backtrace) = (Vec::new(), [None, None], false);
    for test in failed {
        let panic = last_panic(output, test);
        let origin = panic.map_or(Origin::Test, |panic| sites.origin(panic, base));
        needs_backtrace |= origin == Origin::Unknown;
        if origin != Origin::Mutable {
            // The name of a doc test ends in its line number, which does not belong in a report.
            killers.push(test.split(" (line ").next().unwrap_or(test).to_owned());
        }
        details[usize::from(origin == Origin::Mutable)].get_or_insert_with(|| describe(test, panic));
    }
    killers.dedup();
    Some(Judgement { killers, detail: details.into_iter().flatten().next()?, needs_backtrace })
}

/// The output from the last panic of `test` on.
fn last_panic<'a>(output: &'a str, test: &str) -> Option<&'a str> {
    let mut headers = SECTION.captures_iter(output);
    let header = headers.find(|header| header.get(1).is_some_and(|name| name.as_str() == test));
    let Some(header) = header else {
        // With `--nocapture` there are no sections, but a test's thread has its name.
        let own = PANIC.captures_iter(output).filter(|panic| &panic[1] == test).last()?.get_match();
        return Some(&output[own.start()..PANIC.find_at(output, own.end()).map_or(output.len(), |next| next.start())]);
    };
    let section =
        &output[header.get_match().end()..headers.next().map_or(output.len(), |next| next.get_match().start())];
    PANIC.find_iter(section).last().map(|panic| &section[panic.start()..])
}

fn describe(test: &str, panic: Option<&str>) -> String {
    let Some((panic, place)) = panic.and_then(|panic| Some((panic, PANIC.captures(panic)?))) else {
        return format!("{test} failed");
    };
    let is_message =
        |line: &&str| !(line.is_empty() || line.contains("stack backtrace:") || line.contains("RUST_BACKTRACE"));
    let message: Vec<_> = panic.lines().skip(1).map(str::trim_end).take_while(is_message).take(8).collect();
    tail(&format!("{test} panicked at {}:{}: {}", &place[2], &place[3], message.join("\n")), 8)
}

/// Whose code a panic came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    Mutable,
    Test,
    /// Not known without a backtrace.
    Unknown,
}

/// Tells the mutable code of a build from its tests.
pub(crate) struct PanicSites<'a> {
    home: &'a Home,
    snapshot: &'a Snapshot,
    sources: &'a Sources,
    /// The mutant, if it is built on its own: its lines may have moved.
    isolated: Option<&'a Plan<'a>>,
    hides_panics: OnceLock<bool>,
}

impl<'a> PanicSites<'a> {
    pub(crate) fn new(
        home: &'a Home,
        snapshot: &'a Snapshot,
        sources: &'a Sources,
        isolated: Option<&'a Plan<'a>>,
    ) -> Self {
        Self { home, snapshot, sources, isolated, hides_panics: OnceLock::new() }
    }

    /// The innermost frame in the project decides. A backtrace takes longer than most tests, so the place that the
    /// panic itself reports is taken for that frame wherever it must be.
    fn origin(&self, panic: &str, base: &Path) -> Origin {
        let frames = panic.split_once("stack backtrace:").map(|(_, frames)| FRAME.captures_iter(frames));
        let has_backtrace = frames.is_some();
        let innermost = frames.into_iter().flatten().find_map(|frame| self.code_at(&base.join(&frame[1]), &frame[2]));
        let reported = || PANIC.captures(panic).and_then(|place| self.code_at(&base.join(&place[2]), &place[3]));
        match innermost.or_else(reported) {
            origin if has_backtrace => origin.unwrap_or(Origin::Test),
            Some(origin) if !self.hides_panics() => origin,
            _ => Origin::Unknown,
        }
    }

    /// `None` for code outside the project.
    fn code_at(&self, file: &Path, line: &str) -> Option<Origin> {
        let file = normalize(file).canonicalize().ok()?;
        let path = PathBuf::from("/").join(file.strip_prefix(self.home.tree()).ok()?);
        let Some(source) = self.snapshot.source_at(&path) else {
            let is_vendored = file.ancestors().any(|folder| folder.join(".cargo-checksum.json").exists());
            return (!is_vendored).then_some(Origin::Test);
        };
        let line = line.parse().ok()?;
        let line = self.isolated.map_or(line, |plan| plan.original_line(&path, line));
        Some(if self.sources.is_mutable(source, line) { Origin::Mutable } else { Origin::Test })
    }

    /// Whether any function of the project reports a panic at its caller's line.
    fn hides_panics(&self) -> bool {
        *self.hides_panics.get_or_init(|| {
            let hiding = regex(r"track_caller|(?-u:\b)Index(?:Mut)? *<");
            let hides =
                |path: &PathBuf| fs::read_to_string(self.home.mirror(path)).is_ok_and(|text| hiding.is_match(&text));
            self.snapshot.rust_files().any(hides)
        })
    }
}
