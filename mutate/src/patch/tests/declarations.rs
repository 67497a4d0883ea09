//! Fields, initialisers, variants and whole items.

use super::fixture::*;
use crate::config::Edit;

const CODE: &str = "\
use std::cmp::min;

#[derive(Debug)]
pub struct Log {
    /// The newest term.
    #[doc(hidden)]
    pub term: u64,
    // Entries, by index.
    entries: Vec<(u8, u8)>,
}

enum Message { Ping, Vote { term: u64 }, Append { term: u64, last: u8 }, Ack(bool) }

trait Store { fn sync(&self, hard: Option<bool>); }

impl Log {
    /// An empty one.
    pub fn new(term: u64) -> Self {
        Self { term, entries: vec![], ..base() }
    }
}

impl Drop for Log { fn drop(&mut self) { let Log { term, .. } = self; } }
";

fn edit_in(item: &str, find: &str, replace: &str) -> Edit {
    Edit { item: (!item.is_empty()).then(|| item.into()), ..edit(find, replace) }
}

/// Each case is `in`, `find`, `replace`, and the text of `CODE` that goes and that comes.
#[track_caller]
fn assert_changes(cases: &[[&str; 5]]) {
    for [item, find, replace, old, new] in cases {
        assert_eq!(CODE.matches(old).count(), 1, "{old}");
        assert_eq!(mutate(CODE, &[edit_in(item, find, replace)]), Ok(CODE.replace(old, new)), "{find} to {replace}");
    }
}

#[test]
fn a_field_is_changed_added_or_deleted_and_keeps_its_attributes() {
    assert_changes(&[
        ["Log", "term: u64", "term: u8", "pub term: u64", "pub term: u8"],
        ["Log", "pub term: $t,", "term: $t,", "pub term", "term"],
        ["Log", "term: $_", "$0 seen: bool,", "pub term: u64", "pub term: u64, seen: bool"],
        ["Log", "term: $_", "$0, seen: bool", "pub term: u64", "pub term: u64, seen: bool"],
        ["Log", "term: $_", "seen: bool, $0", "#[doc(hidden)]", "seen: bool, #[doc(hidden)]"],
        ["", "entries: Vec<$_>", "", "    // Entries, by index.\n    entries: Vec<(u8, u8)>,\n", ""],
        ["Log", "term: u64", "", "    /// The newest term.\n    #[doc(hidden)]\n    pub term: u64,\n", ""],
        ["Message::Append", "term: u64", "term: u8", "term: u64, last", "term: u8, last"],
    ]);
}

#[test]
fn an_initialiser_is_changed_added_or_deleted_and_a_pattern_is_none() {
    assert_changes(&[
        ["Log::new", "term: $t", "term: $t + 1", "{ term, entries", "{ term: term + 1, entries"],
        ["Log", "entries: vec![]", "$0 seen: false", "vec![]", "vec![], seen: false"],
        ["", "term: term", "$0, seen: false,", "{ term, entries", "{ term, seen: false, entries"],
        ["new", "term,", "", "{ term, entries", "{  entries"],
    ]);
}

#[test]
fn a_variant_is_changed_added_or_deleted() {
    assert_changes(&[
        ["Message", "Ping", "$0, Pong", "Ping", "Ping, Pong"],
        ["Message", "Ack($t)", "Ack($t, u8)", "Ack(bool)", "Ack(bool, u8)"],
        ["Message", "Append { $$$fields }", "Append { $$$fields, sent: u8 }", "last: u8", "last: u8, sent: u8"],
        ["", "Vote { $$$_ },", "", "Vote { term: u64 },", ""],
    ]);
}

#[test]
fn a_whole_item_is_changed_added_or_deleted() {
    let new = "    /// An empty one.\n    pub fn new(term: u64) -> Self {\n        Self { term, entries: vec![], ..base() }\n    }\n";
    assert_changes(&[
        ["", "use std::cmp::min;", "use std::cmp::max as min;", "cmp::min", "cmp::max as min"],
        [
            "",
            "impl Drop for Log { $$$_ }",
            "",
            "impl Drop for Log { fn drop(&mut self) { let Log { term, .. } = self; } }\n",
            "",
        ],
        ["Log", "fn new($$$_) -> Self { $$$_ }", "", new, ""],
        [
            "new",
            "fn new(term: $_) -> Self { $$$body }",
            "fn new(term: u8) -> Self { $$$body }",
            "(term: u64)",
            "(term: u8)",
        ],
        ["Store", "fn sync(&self, hard: $_);", "fn sync(&self);", ", hard: Option<bool>", ""],
        ["", "pub struct Log { $$$_ }", "$0 struct Old;", "u8)>,\n}", "u8)>,\n} struct Old;"],
        ["", "enum Message { $$$all }", "enum Message { $$$all, Nack }", "Ack(bool)", "Ack(bool), Nack"],
    ]);
}

#[test]
fn what_reads_in_several_ways_is_never_guessed() {
    let miss = |item, find| mutate(CODE, &[edit_in(item, find, "x: y")]).unwrap_err();
    assert!(miss("", "term: $_").starts_with("found 4 matches"));
    assert!(miss("Message", "term: u64").starts_with("found 2 matches"));
    assert!(miss("Log", "term: u32").contains("the nearest code is src/lib.rs:6"));
    let whole = Edit { item: Some("Message".into()), ..Edit::default() };
    assert!(mutate(CODE, &[whole]).unwrap_err().contains("say with `find`"));
}
