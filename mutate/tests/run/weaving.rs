//! Which mutants share a build, and that sharing changes no verdict.

use crate::fixtures::CARGO_TEST;
use crate::support::{Project, Ran, manifest, mutant};

/// The names of the mutants that got a build of their own.
pub fn built_alone(ran: &Ran) -> Vec<&str> {
    let mut names: Vec<_> =
        ran.stderr.lines().filter_map(|line| line.strip_prefix("Building ")?.strip_suffix(" alone")).collect();
    names.sort_unstable();
    names
}

const SHAPES: &str = "\u{feff}#![no_std]\r
#![forbid(unsafe_code)]\r
// Größe\r
pub mod outer { pub mod inner {\r
    pub trait Sized2 { fn size(&self) -> usize { #![allow(unused)]\r
        // a comment\r
        \"two\r
lines\".len() + 1 } }\r
    impl Sized2 for () {}\r
} }\r
pub fn line() -> u32 { let offset = 0;\r
    line!() + offset }\r
pub fn first<T>(items: &mut [T]) -> &mut T { &mut items[0] }\r
pub fn evens() -> impl Iterator<Item = u32> { (0..3).map(|n| n * 2) }\r
pub const fn three() -> u32 { 3 } pub const fn six() -> u32 { three() * 2 } pub fn shown() -> impl Copy { 7 }\r
pub fn local() -> u32 { struct L; impl L { fn get() -> u32 { 4 } } L::get() }\r
pub fn gated() -> u32 { let mut n = 5; #[cfg(any())] { n += 1; } n }\r
#[cfg(any())] pub fn absent() -> u32 { 6 }\r
pub fn moves(text: &mut u8) -> u8 { let a = &mut *text; *a }\r
#[test] fn sizes() { assert_eq!(outer::inner::Sized2::size(&()), 10); }\r
#[test] fn lines() { assert_eq!(line(), 12); }\r
#[test] fn firsts() { assert_eq!(*first(&mut [1, 2]), 1); }\r
#[test] fn sums() { assert_eq!(evens().sum::<u32>() + three() + local() + gated(), 18); }\r
// no line end";

#[test]
fn a_body_is_woven_in_a_file_of_any_shape() {
    let mutants = [
        mutant("same_size", "size", "$a + 1", "1 + $a"),
        mutant("size", "size", "1", "2"),
        mutant("line", "line", "0", "1"),
        mutant("keeps_lines", "first", "items[0]", "items[1 - 1]"),
        mutant("borrow", "first", "0", "1"),
        mutant("opaque", "evens", "2", "3"),
        mutant("emptied", "evens", "(0..3).map($f)", "core::iter::empty()"),
        mutant("shown", "shown", "7", "8"),
        mutant("constant", "three", "3", "4"),
        mutant("item", "local", "4", "5"),
        mutant("gated", "gated", "1", "2"),
        mutant("absent", "absent", "6", "7"),
        mutant("unresolved", "moves", "*a", "b"),
        mutant("mistyped", "moves", "*a", "a"),
        mutant("aliased", "moves", "*a", "{ *text = 1; *a }"),
    ];
    let project = Project::package(&[("src/lib.rs", SHAPES)], &mutants);
    let ran = project.mutate(&["run"]).exits(1);
    project.has_outcomes(&[
        ("same_size", "survived reached"),
        ("size", "killed sizes"),
        ("line", "killed lines"),
        ("keeps_lines", "survived reached"),
        ("borrow", "killed firsts"),
        ("opaque", "killed sums"),
        ("emptied", "killed sums"),
        ("shown", "survived unreached"),
        ("constant", "killed sums"),
        ("item", "killed sums"),
        ("gated", "survived unreached"),
        ("absent", "survived unreached"),
        ("unresolved", "invalid unbuildable"),
        ("mistyped", "invalid unbuildable"),
        ("aliased", "invalid unbuildable"),
    ]);
    assert_eq!(built_alone(&ran), ["item"]);
    assert!(ran.stderr.contains("`item` needs a build of its own: a copy of its code might declare something twice"));
    assert!(project.log(&ran, "aliased/build.log").contains("E0506"));
}

#[test]
fn a_static_is_woven_unless_an_attribute_may_show_it_to_the_linker() {
    let code = "use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
        pub fn next() -> u8 { static LAST: AtomicU8 = AtomicU8::new(1); LAST.fetch_add(1, SeqCst) }
        pub fn kept() -> u8 { #[used] static KEPT: u8 = 1; KEPT }
        #[test] fn counts() { assert_eq!([next(), next(), kept()], [1, 2, 1]); }";
    let mutants = [
        mutant("start", "next", "AtomicU8::new(1)", "AtomicU8::new(2)"),
        mutant("same", "next", "AtomicU8::new(1)", "AtomicU8::new(2 - 1)"),
        mutant("linked", "kept", "1", "2"),
    ];
    let project = Project::package(&[("src/lib.rs", code)], &mutants);
    let ran = project.mutate(&["run"]).exits(1);
    project.has_outcomes(&[("start", "killed counts"), ("same", "survived reached"), ("linked", "killed counts")]);
    assert_eq!(built_alone(&ran), ["linked"]);
}

#[test]
fn an_expression_that_begins_with_a_block_stays_one_expression() {
    let code = "pub fn day(month: u8, day: u64) -> u64 { let days = match month { 1 => 0, _ => 31 } + day - 1; days }
        pub fn cost(is_far: bool, n: u64) -> u64 { n.min(if is_far { 5 } else { 2 } * n) }
        #[test] fn counts() { assert_eq!([day(2, 3), cost(true, 3)], [33, 3]); }";
    let mutants = [
        mutant("minus", "day", "$start + day", "$start - day"),
        mutant("times", "day", "$start + day", "$start * day"),
        mutant("less", "cost", "$price * n", "$price - n"),
    ];
    let project = Project::package(&[("src/lib.rs", code)], &mutants);
    project.patch(
        "signed",
        "src/lib.rs",
        code.lines().next().unwrap(),
        &code.lines().next().unwrap().replace('+', "-"),
    );
    let ran = project.mutate(&["run"]).exits(0).says("4 killed");
    assert_eq!(built_alone(&ran), [""; 0]);
}

#[test]
fn an_iterator_is_woven_unless_its_function_may_return_early() {
    let code = "pub fn odds() -> impl Iterator<Item = u8> { (0..4).filter(|n| { return n % 2 == 1; }) }
        pub fn upto(n: u8) -> impl Iterator<Item = u8> { if n == 0 { return 0..1; } 0..n }
        #[test] fn counts() { assert_eq!([odds().count(), upto(0).count(), upto(2).count()], [2, 1, 2]); }";
    let mutants = [
        mutant("closure", "odds", "(0..4).filter($_)", "std::iter::empty()"),
        mutant("early", "upto", "0..n", "1..n"),
        mutant("mixed", "upto", "0..n", "std::iter::empty()"),
    ];
    let project = Project::package(&[("src/lib.rs", code)], &mutants);
    let ran = project.mutate(&["run"]).exits(1);
    project.has_outcomes(&[("closure", "killed counts"), ("early", "killed counts"), ("mixed", "invalid unbuildable")]);
    assert!(!built_alone(&ran).contains(&"closure"));
}

#[test]
fn a_file_that_a_feature_leaves_out_costs_no_build() {
    let local = "pub fn local() -> u32 { struct L; impl L { fn get() -> u32 { 4 } } L::get() }";
    let code = "#[cfg(feature = \"extra\")] mod extra; #[test] fn passes() { assert_eq!(1 + 1, 2); }";
    let project =
        Project::package(&[("src/lib.rs", code), ("src/extra.rs", local)], &[mutant("five", "local", "4", "5")]);
    let ran = project.mutate(&["run"]).exits(1).never_says("a build of its own");
    project.has_outcomes(&[("five", "survived unreached")]);
    assert_eq!(built_alone(&ran), [""; 0]);

    let reading =
        "#[test] fn reads() { assert!(std::fs::read_to_string(\"src/extra.rs\").unwrap().contains(\"{ 4 }\")); }";
    project.append("src/lib.rs", reading);
    project.mutate(&["run"]).exits(0);
    project.has_outcomes(&[("five", "killed reads")]);
}

/// A `[[mutant]]` table with several edits, each an `in`, a `find` and a `replace`.
pub fn edits(name: &str, edits: &[[&str; 3]]) -> String {
    let edit = |[item, find, replace]: &[&str; 3]| {
        format!("[[mutant.edit]]\nin = {item:?}\nfind = {find:?}\nreplace = {replace:?}\n")
    };
    let edits: String = edits.iter().map(edit).collect();
    format!("[[mutant]]\nname = {name:?}\nwhy = 'A test.'\n{edits}")
}

const TYPES: &str = r#"
use std::any::type_name_of_val as name;
use std::future::Future;
pub fn inferred(all: &[u8]) -> &'static str { let mut n = 0; if all.len() > 5 { n += all.len(); } name(&n) }
pub fn literal(all: &[u8]) -> &'static str { let n = all.len(); name(&n) }
pub fn ambiguous() -> usize { let mut all = Vec::new(); all.push(1u8); all.len() }
pub fn lasting() -> &'static [u8] { let all: &'static [u8] = &[1, 2]; all }
pub fn counted(all: &[u8]) -> usize { let forwards = all.iter().rev(); forwards.count() }
pub fn sized(all: &[u8]) -> usize { let size = all.len(); size.min(9) }
pub fn asserted(n: u8) { assert!(n > 1) }
pub fn later(n: u8) -> impl Future<Output = u8> { async move { n + 1 } }
pub fn unset(flag: bool) -> u8 { let n: u8; if flag { n = 1; } else { n = 2; } n + 3 }
pub fn paired(all: &[u8]) -> u8 {
    all.chunks(2).map(|two| match two { [a, b] => [a, b], _ => unreachable!() }).map(|[&a, &b]| a + b).sum()
}
pub fn ended(all: &[u8]) -> u8 { let first = all.first(); first.map_or(0, |_| 1) }
#[test] fn sizes() { assert_eq!([sized(&[1]), paired(&[1, 2]).into(), ended(&[]).into()], [1, 3, 0]); }
#[test] fn infers() { assert_eq!([inferred(&[]), literal(&[])], ["usize"; 2]); }
#[test] fn counts() { assert_eq!(ambiguous() + lasting().len() + counted(&[1]) + usize::from(unset(true)), 8); }
#[test] #[should_panic(expected = "assertion failed: n > 1")] fn asserts() { asserted(0) }
#[test] fn waits() {
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    assert_eq!(std::pin::pin!(later(1)).poll(&mut context), 2.into());
}
"#;

#[test]
fn a_switch_settles_no_type_and_changes_no_message() {
    let mutants = [
        mutant("unsettled", "inferred", "n += all.len();", ""),
        mutant("defaulted", "literal", "all.len()", "0"),
        mutant("ambiguous", "ambiguous", "all.push(1u8);", ""),
        mutant("promoted", "lasting", "2", "3"),
        mutant("other_type", "counted", "$all.rev()", "$all"),
        edits("retyped", &[["sized", "all.len()", "all.first()"], ["sized", "size.min(9)", "size.map_or(0, |_| 1)"]]),
        mutant("reworded", "asserted", "n > 1", "1 < n"),
        mutant("sooner", "later", "n + 1", "n"),
        mutant("ready", "later", "async move { $_ }", "std::future::ready(n + 1)"),
        mutant("uninitialised", "unset", "n = 2;", ""),
        mutant("bystander", "unset", "3", "4"),
        mutant("untyped_arm", "paired", "match two { $$$_ }", "match two { _ => unreachable!() }"),
        mutant("untyped_exit", "ended", "all.first()", "std::process::exit(1)"),
    ];
    let project = Project::package(&[("src/lib.rs", TYPES)], &mutants);
    let ran = project.mutate(&["run"]).exits(1);
    project.has_outcomes(&[
        ("unsettled", "killed infers"),
        ("defaulted", "killed infers"),
        ("ambiguous", "invalid unbuildable"),
        ("promoted", "survived reached"),
        ("other_type", "survived reached"),
        ("retyped", "survived reached"),
        ("reworded", "crashed panic"),
        ("sooner", "killed waits"),
        ("ready", "survived reached"),
        ("uninitialised", "invalid unbuildable"),
        ("bystander", "killed counts"),
        ("untyped_arm", "invalid unbuildable"),
        ("untyped_exit", "invalid unbuildable"),
    ]);
    assert_eq!(built_alone(&ran), [""; 0]);
}

const ADDITIONS: &str = r#"
const STEP: u32 = 1;
const ROOM: usize = 2;
#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub struct Counter { count: u32, pub room: [u8; ROOM] }
impl Counter {
    pub fn new() -> Self { Self { count: 0, room: [0; 2] } }
    pub fn bump(&mut self) -> u32 { self.count += STEP; self.count }
}
#[test] fn bumps() { for mut it in [Counter::new(), Counter::default()] { assert_eq!([it.bump(), it.bump()], [1, 2]); } }
#[test] fn shows() { assert!(format!("{:?}", Counter::new().clone()).starts_with("Counter { count: 0, room: [0, 0]")); }
"#;

#[test]
fn what_a_mutant_adds_is_there_for_it_alone() {
    let field = |declaration, value| [["Counter", "count: u32", declaration], ["new", "count: 0", value]];
    let last = [["Counter", "pub room: $_", "$0, seen: Vec<u32>"], ["new", "room: $_", "$0, seen: Vec::new()"]];
    let helper = |body| ["Counter", "pub fn new() -> Self { $$$_ }", body];
    let mutants = [
        edits("shown", &field("$0, seen: bool", "$0, seen: true")),
        edits("unused", &last),
        edits("used", &[last[0], last[1], ["bump", "STEP", "{ self.seen.push(1); self.seen.len() as u32 }"]]),
        edits("uninitialised", &[last[0], ["bump", "STEP", "self.seen.len() as u32"]]),
        mutant("undeclared", "bump", "STEP", "self.seen.len() as u32"),
        mutant("copies_literal", "new", "Self { $$$all }", "{ let new = Self { $$$all }; new }"),
        edits("one", &[helper("$0 fn step(&self) -> u32 { 1 }"), ["bump", "STEP", "self.step()"]]),
        edits("two", &[helper("$0 fn step(&self) -> u32 { 2 }"), ["bump", "STEP", "self.step()"]]),
        edits("shadows", &[helper("$0 fn clone(&self) -> u8 { 0 }"), ["bump", "STEP", "1"]]),
        mutant("constant", "STEP", "1", "2"),
        mutant("length", "ROOM", "2", "1 + 1"),
    ];
    let project = Project::package(&[("src/lib.rs", ADDITIONS)], &mutants);
    let ran = project.mutate(&["run"]).exits(1).never_says("only when woven");
    project.has_outcomes(&[
        ("shown", "killed shows"),
        ("unused", "survived reached"),
        ("used", "killed bumps"),
        ("uninitialised", "invalid unbuildable"),
        ("undeclared", "invalid unbuildable"),
        ("copies_literal", "survived reached"),
        ("one", "survived reached"),
        ("two", "killed bumps"),
        ("shadows", "killed shows"),
        ("constant", "killed bumps"),
        ("length", "survived"),
    ]);
    assert_eq!(built_alone(&ran), ["length", "shadows", "uninitialised"]);
}

const DIFFERENCES: &str = "
pub struct Log { all: Vec<u32>, last: u32, calls: std::cell::Cell<u32> }
impl Log {
    fn at(&self, index: usize) -> u32 { self.all[index] }
    fn counted(&self) -> bool { self.calls.set(self.calls.get() + 1); true }
    pub fn note(&mut self, n: u32, reply: impl Fn() -> Option<()>) -> Option<u32> {
        let _ = reply();
        if n > 7 { return None; }
        if self.counted() && n < 9 { self.last = n; }
        let highest = n.max(2);
        Some(if (n as usize) < self.all.len() && self.at(n as usize) > 0 { highest } else { 0 })
    }
}
#[test] fn notes() {
    let mut log = Log { all: vec![1, 1, 0], last: 0, calls: 0.into() };
    for n in [0, 0, 1, 2, 8] { log.note(n, || (n != 1).then_some(())); }
    std::hint::black_box(log.calls.get());
}
";

#[test]
fn a_probe_counts_the_differences_that_it_can_tell_without_an_effect() {
    let cases = [
        ("error", "let _ = reply();", "reply()?;", Some(1)),
        ("dropped_guard", "if n > 7 { $$$_ }", "", Some(1)),
        ("added_guard", "if n > 7 { $$$_ }", "$0 if n == 0 { return None; }", Some(2)),
        ("update", "self.last = n;", "", Some(2)),
        ("value", "n.max(2)", "n", Some(3)),
        ("could_panic", "$_ && self.at($index) > 0", "self.at($index) > 1 - 1", Some(0)),
        ("clause", "$fits && self.at($_) > 0", "$fits", Some(1)),
        ("effect", "self.counted() && $small", "$small", None),
    ];
    let mutants = cases.map(|(name, find, replace, _)| mutant(name, "note", find, replace));
    let project = Project::package(&[("src/lib.rs", DIFFERENCES)], &mutants);
    for (name, .., times) in cases {
        let explanation: serde_json::Value =
            serde_json::from_str(&project.mutate(&["explain", name, "--json"]).exits(0).stdout).unwrap();
        assert_eq!(explanation["condition_differed"]["times"].as_u64(), times, "{name}");
    }
    let project = Project::package(
        &[("src/lib.rs", DIFFERENCES)],
        &[mutant("panics", "note", "self.at($i) > 0", "self.at($i + 1) > 0")],
    );
    project.mutate(&["explain", "panics"]).exits(0).says("panics: crashed");
}

const CONSTS: &str = "
pub struct Quorum<T>(pub u32, pub T);
impl<T> Quorum<T> {
    /// Nothing evaluates this one.
    #[inline]
    pub const fn size( // with a comment
        &self,
    ) -> u32 where T: Copy { self.0 / 2 + 1 }
}
pub const fn limit() -> u32 { 5 }
pub fn room() -> usize { let slots = [0u8; limit() as usize]; slots.len() + 1 }
/// ```
/// const RETRIES: u32 = subject::retries();
/// assert_eq!(RETRIES, 3);
/// ```
pub const fn retries() -> u32 { 3 }
#[test] fn sizes() { assert_eq!(Quorum(5, ()).size(), 3); }
#[test] fn rooms() { assert_eq!(room(), 6); }
";

#[test]
fn a_const_fn_is_woven_unless_the_compiler_evaluates_it() {
    let mutants = [
        mutant("smaller", "size", "$a + 1", "$a"),
        mutant("same", "size", "$a + 1", "1 + $a"),
        mutant("allocates", "size", "1", "vec![0].len() as u32"),
        mutant("evaluated", "limit", "5", "6"),
        mutant("bystander", "room", "1", "2"),
    ];
    let project = Project::package(&[("src/lib.rs", CONSTS)], &mutants);
    let ran = project.mutate(&["run"]).exits(1);
    project.has_outcomes(&[
        ("smaller", "killed sizes"),
        ("same", "survived reached"),
        ("allocates", "invalid unbuildable"),
        ("evaluated", "killed rooms"),
        ("bystander", "killed rooms"),
    ]);
    assert_eq!(built_alone(&ran), ["allocates", "evaluated"]);
    let woven = project.read("reports/matrix.json");
    project.mutate(&["run", "--fresh", "--isolated"]).exits(1);
    assert_eq!(project.read("reports/matrix.json"), woven);
}

#[test]
fn a_const_fn_that_only_a_doc_test_evaluates_is_built_alone() {
    let mutants = [mutant("more", "retries", "3", "4"), mutant("bystander", "room", "1", "2")];
    let project = Project::package(&[("src/lib.rs", CONSTS)], &mutants);
    project.edit("mutants.toml", CARGO_TEST, "run = 'cargo test'\n");
    assert_eq!(built_alone(&project.mutate(&["run"]).exits(0).says("2 killed")), ["more"]);
}

#[test]
fn tests_still_run_without_cargo_once_a_doc_test_has_failed_to_compile_woven() {
    let code = r#"
        /// ```
        /// assert_eq!([0; subject::room()].len(), 1);
        /// ```
        pub const fn room() -> usize { 1 }
        #[test] fn is_started_by_mutate() {
            let parent = std::fs::read_to_string(format!("/proc/{}/comm", std::os::unix::process::parent_id()));
            assert_ne!(parent.unwrap(), "cargo\n");
        }"#;
    let project = Project::package(&[("src/lib.rs", code)], &[mutant("more", "room", "1", "2")]);
    project.edit("mutants.toml", CARGO_TEST, "run = 'cargo test'\n");
    assert_eq!(built_alone(&project.mutate(&["run"]).exits(0).says("1 killed")), ["more"]);
}

#[test]
fn a_diff_that_changes_only_bodies_is_woven() {
    let project = Project::quorum("");
    project.patch("half", "src/lib.rs", "    votes > VOTERS / 2", "    votes >= VOTERS / 2 // more");
    assert!(built_alone(&project.mutate(&["run"]).exits(0)).is_empty());

    // A user who runs the woven program by hand does not end the weaving.
    let mut files = walkdir::WalkDir::new(project.outside("cache")).into_iter().map(|entry| entry.unwrap().into_path());
    let woven = files.find(|file| file.ends_with("target/debug/quorum")).unwrap();
    Ran::from(project.program("sh").args(["-c", "echo 1 | \"$0\""]).arg(woven)).exits(0).says("pass");
    assert!(built_alone(&project.mutate(&["run", "--fresh"]).exits(0)).is_empty());

    project.edit("mutants.toml", "{exe}", "env -i {exe}");
    assert_eq!(built_alone(&project.mutate(&["run"]).exits(0)), ["half"]);
}

#[test]
fn code_that_a_build_script_runs_is_built_alone() {
    let script = r#"fn main() { println!("cargo::rustc-env=LIMIT={}", limits::limit()); }"#;
    let files = [
        ("Cargo.toml", &*format!("{}[build-dependencies]\nlimits.path = 'src/limits'\n", manifest("subject"))),
        ("build.rs", script),
        ("src/lib.rs", r#"#[test] fn limited() { assert_eq!(env!("LIMIT"), "3"); }"#),
        ("src/limits/Cargo.toml", &manifest("limits")),
        ("src/limits/src/lib.rs", "pub fn limit() -> u32 { 3 }"),
    ];
    let project = Project::package(&files, &[mutant("more", "limit", "3", "4"), mutant("same", "limit", "3", "1 + 2")]);
    project.mutate(&["run"]).exits(1);
    project.has_outcomes(&[("more", "killed limited"), ("same", "survived reached")]);
    // The build is warm, and does not run the script again.
    project.mutate(&["run", "--fresh"]).exits(1).says("1 killed");
}

#[test]
fn an_error_that_weaving_causes_does_not_make_a_mutant_invalid() {
    let files = [
        ("Cargo.toml", &*format!("{}[dependencies]\nnest.path = 'nest'\n", manifest("subject"))),
        ("nest/Cargo.toml", &format!("{}[lib]\nproc-macro = true\n", manifest("nest"))),
        ("nest/src/lib.rs", NEST),
        ("src/lib.rs", "#[nest::nest] pub fn one() -> u32 { 1 }\n#[test] fn ones() { assert_eq!(nested::one(), 1); }"),
    ];
    let project = Project::package(&files, &[mutant("two", "one", "1", "2")]);
    project.mutate(&["run"]).exits(0);
    project.has_outcomes(&[("two", "killed ones")]);
}

#[test]
fn an_attribute_in_a_cfg_attr_counts_only_where_its_condition_holds() {
    let code = "#[cfg_attr(test, same::same)] pub fn one() -> u32 { 1 }
        #[cfg_attr(not(debug_assertions), same::same)] pub fn two() -> u32 { 2 }
        #[test] fn sums() { assert_eq!(one() + two(), 3); }";
    let same = "use proc_macro::TokenStream;
        #[proc_macro_attribute] pub fn same(_: TokenStream, item: TokenStream) -> TokenStream { item }";
    let files = [
        ("Cargo.toml", &*format!("{}[dependencies]\nsame.path = 'same'\n", manifest("subject"))),
        ("same/Cargo.toml", &format!("{}[lib]\nproc-macro = true\n", manifest("same"))),
        ("same/src/lib.rs", same),
        ("src/lib.rs", code),
    ];
    let project = Project::package(&files, &[mutant("under", "one", "1", "0"), mutant("beside", "two", "2", "0")]);
    assert_eq!(built_alone(&project.mutate(&["run"]).exits(0)), ["under"]);
    project.has_outcomes(&[("under", "killed sums"), ("beside", "killed sums")]);
}

/// An attribute that moves its function into a module, away from the switch.
const NEST: &str = r#"
use proc_macro::{Delimiter, Group, TokenStream, TokenTree};
#[proc_macro_attribute]
pub fn nest(_: TokenStream, item: TokenStream) -> TokenStream {
    let module: TokenStream = "pub mod nested".parse().unwrap();
    module.into_iter().chain([TokenTree::Group(Group::new(Delimiter::Brace, item))]).collect()
}
"#;

/// Its frame is small, unless it is woven with a mutant that has a large array.
const RECURSIVE: &str = "
pub fn depth(n: u32) -> u32 { if n == 0 { 0 } else { depth(n - 1) + 1 } }
pub fn limit() -> u32 { 5 }
#[test] fn deep() { assert_eq!(depth(limit()), 5); }
";

#[test]
fn a_stack_overflow_is_checked_again_without_weaving() {
    let large = mutant("large", "depth", "n == 0", "n == 0 || std::hint::black_box([1u8; 20_000])[0] == 0");
    let project = Project::package(&[("src/lib.rs", RECURSIVE)], &[large, mutant("deeper", "limit", "5", "1000")]);
    let ran = project.mutate(&["run"]).exits(1);
    project.has_outcomes(&[("large", "survived reached"), ("deeper", "killed deep")]);
    assert_eq!(built_alone(&ran), ["deeper"]);

    project.append("src/lib.rs", "#[test] fn deepest() { depth(1000); }");
    project.mutate(&["run"]).exits(0).says("fails only when woven");
    project.has_outcomes(&[("large", "crashed signal"), ("deeper", "killed deep")]);
}

#[test]
fn a_build_that_names_no_culprit_is_halved() {
    let mutants = [
        mutant("half", "has_quorum", "$a > $b", "$a >= $b"),
        mutant("no_clamp", "commit_index", "$a.min($b)", "$a"),
        mutant("slower", "backoff", "10", "11"),
        mutant("typo", "transfer", "1", "one"),
    ];
    let project = Project::quorum(&mutants.concat());
    project.edit("mutants.toml", "\"cargo build\"", "\"sh -c 'cargo build 2> /dev/null'\"");
    project.edit("mutants.toml", "{exe}", "target/debug/quorum");
    let ran = project.mutate(&["run"]).exits(1).says("1 invalid").says("2 killed");
    assert_eq!(built_alone(&ran), ["typo"]);
}
