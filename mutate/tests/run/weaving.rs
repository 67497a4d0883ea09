//! Which mutants share a build, and that sharing changes no verdict.

use crate::fixtures::CARGO_TEST;
use crate::support::{Project, Ran, manifest, mutant};

/// The names of the mutants that got a build of their own.
fn built_alone(ran: &Ran) -> Vec<&str> {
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
fn function_bodies_are_woven_and_all_else_is_built_alone() {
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
    assert_eq!(built_alone(&ran), ["item", "shown"]);
    assert!(ran.stderr.matches(" in one").count() <= 3, "{}", ran.stderr);
    assert!(project.log(&ran, "aliased/build.log").contains("E0506"));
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
    assert_eq!(built_alone(&ran), ["evaluated"]);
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
