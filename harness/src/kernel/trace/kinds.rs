//! The kinds of event in a trace. They are read from its text, which is all that every system gives.

use std::collections::BTreeMap;

use super::events::EventKind::{Delivered, Lost, Step};
use super::events::Trace;
use crate::kernel::address::Address::Client;

/// The most words in a kind, and the most kinds in a run. Text that is mostly payload would have no end of them.
const MOST_WORDS: usize = 4;
const MOST_KINDS: usize = 128;

impl Trace {
    /// How often each kind of message, request, answer and step occurs, by names such as `answer: Err Expired`.
    pub fn kinds(&self) -> BTreeMap<String, u64> {
        let mut kinds = BTreeMap::new();
        for event in &self.events {
            let class = match (event.kind, event.lane) {
                (Delivered { .. } | Lost { .. }, Some(Client(_))) => "answer",
                (Delivered { from: Client(_), .. } | Lost { from: Client(_), .. }, _) => "request",
                (Delivered { .. } | Lost { .. }, _) => "message",
                (Step, _) => "step",
                _ => continue,
            };
            let name = format!("{class}: {}", words(&event.text));
            let has_room = kinds.len() < MOST_KINDS || kinds.contains_key(&name);
            *kinds.entry(if has_room { name } else { format!("{class}: (other)") }).or_default() += 1;
        }
        kinds
    }
}

/// The first words of `text`, less its data: numbers, ids, names of fields, what is quoted, and all from a list on.
fn words(text: &str) -> String {
    let unquoted: String = text.replace(r"\\", "").replace("\\\"", "").split('"').step_by(2).collect();
    let words = unquoted.split('[').next().unwrap_or_default().split([' ', ',', '(', ')', '{', '}']);
    let is_letter = |letter: char| letter.is_alphabetic() || "-_?=".contains(letter);
    let words = words.filter(|word| word.starts_with(char::is_alphabetic) && word.chars().all(is_letter));
    let words: Vec<_> = words.take(MOST_WORDS).collect();
    if words.is_empty() { "(data)".to_owned() } else { words.join(" ") }
}
