//! What weaving adds to the code changes no result.

use crate::support::{Project, mutant};

/// Runs a harmless and a wrong mutant of `tripled`, woven and then alone.
#[track_caller]
fn changes_nothing(files: &[(&str, &str)]) {
    let mutants = [mutant("harmless", "tripled", "n * 3", "3 * n"), mutant("wrong", "tripled", "n * 3", "n * 4")];
    let project = Project::package(files, &mutants);
    for flags in [&["run"][..], &["run", "--isolated"]] {
        project.mutate(flags).exits(1);
        assert_eq!(["harmless", "wrong"].map(|name| project.row(name)["verdict"].clone()), ["survived", "killed"]);
    }
}

#[test]
fn a_probe_allocates_nothing() {
    let code = "
        use std::alloc::{GlobalAlloc, Layout, System};
        thread_local!(static FORBIDDEN: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
        struct Strict;
        unsafe impl GlobalAlloc for Strict {
            unsafe fn alloc(&self, it: Layout) -> *mut u8 { if FORBIDDEN.get() { std::process::abort() } unsafe { System.alloc(it) } }
            unsafe fn dealloc(&self, at: *mut u8, it: Layout) { unsafe { System.dealloc(at, it) } }
        }
        #[global_allocator] static STRICT: Strict = Strict;
        pub fn tripled(n: u32) -> u32 { n * 3 }
        #[test] fn triples() { FORBIDDEN.set(true); let n = tripled(1); FORBIDDEN.set(false); assert_eq!(n, 3); }";
    changes_nothing(&[("src/lib.rs", code)]);
}

#[test]
fn lines_columns_and_file_names_stay_as_they_were() {
    let code = "pub fn tripled(n: u32) -> (u32, u32, u32, &'static str) {
        let product = n * 3;
        (product, line!(), column!(), file!())
    }
    #[test] fn triples() { assert_eq!(tripled(1), (3, 3, 28, \"src/lib.rs\")); }";
    changes_nothing(&[("src/lib.rs", code)]);
}

#[test]
fn a_panic_is_logged_at_its_own_line() {
    let code =
        "pub fn first(all: &[u32]) -> u32 {\n    let at = 0;\n\n    all[at]\n}\n#[test] fn firsts() { first(&[1]); }";
    let project = Project::package(&[("src/lib.rs", code)], &[mutant("past", "first", "0", "1")]);
    let ran = project.mutate(&["run"]).exits(0).never_says("alone");
    assert!(project.log(&ran, "past/output.log").contains("panicked at src/lib.rs:4:5"));
}

#[test]
fn a_test_that_reads_the_source_sees_the_mutant_as_it_was_declared() {
    for text in ["include_str!(\"../src/lib.rs\")", "std::fs::read_to_string(\"src/lib.rs\").unwrap()"] {
        let test = format!(
            "#[test] fn tidy() {{ assert!({text}.len() < 50 && !{text}.contains('4')); subject::tripled(0); }}"
        );
        changes_nothing(&[("src/lib.rs", "pub fn tripled(n: u32) -> u32 { n * 3 }"), ("tests/tidy.rs", &test)]);
    }
}

#[test]
fn what_a_macro_declares_in_a_body_is_declared_once() {
    let code = "
        pub trait Named { const NAME: u8 = 0; }
        macro_rules! name { ($type:ty) => { impl Named for $type {} } }
        pub fn tripled(n: u32) -> u32 { name!(u32); n * 3 }
        #[test] fn triples() { assert_eq!(tripled(1) + u32::from(u32::NAME), 3); }";
    changes_nothing(&[("src/lib.rs", code)]);
}
