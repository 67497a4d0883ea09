//! A key's possible values, as small numbers.
//!
//! A value matters only if some operation compares against it, or against a text that it is the start of. All others
//! are one state, [`State::UNSEEN`], which spares the search every order of the appends that nobody read.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::operation::Value;

/// A value. Two states other than `UNSEEN` are equal exactly when their values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct State {
    /// Its place in `Values::seen`; for a prefix, the first of `Values::longest` that starts with it.
    index: u32,
    /// The length of a prefix, or `WHOLE`.
    len: u32,
}

const WHOLE: u32 = u32::MAX;

impl State {
    /// Any value that nothing compares against, whatever is appended to it.
    pub const UNSEEN: Self = Self { index: u32::MAX, len: WHOLE };
    /// The absent key.
    pub const NULL: Self = Self { index: 0, len: WHOLE };
    const EMPTY_TEXT: Self = Self { index: 0, len: 0 };
}

/// The values that matter on one key.
pub(super) struct Values<'a> {
    seen: Vec<&'a Value>,
    states: FxHashMap<&'a Value, State>,
    /// On a key with appends, the seen texts that start no other one, sorted.
    longest: Vec<&'a str>,
    /// All of `longest` in one string, with a NUL between them.
    joined: OnceCell<String>,
}

impl<'a> Values<'a> {
    /// Numbers the values that are `compared` against. Where there are `appends` their prefixes matter too, and the
    /// list must also hold every number and boolean that is written, since those may become the start of a text.
    pub fn new(compared: &[&'a Value], appends: bool) -> Self {
        let mut states = FxHashMap::with_capacity_and_hasher(compared.len() + 1, Default::default());
        let mut seen = Vec::new();
        let mut texts = Vec::with_capacity(if appends { compared.len() } else { 0 });
        for &value in [&Value::Null].iter().chain(compared) {
            match value {
                Value::Text(text) if appends => texts.push((text.as_str(), value)),
                _ => {
                    states.entry(value).or_insert_with(|| {
                        seen.push(value);
                        State { index: seen.len() as u32 - 1, len: WHOLE }
                    });
                }
            }
        }
        texts.sort_by_key(|&(text, _)| text);
        let mut longest = Vec::new();
        for (place, &(text, value)) in texts.iter().enumerate() {
            states.insert(value, State { index: longest.len() as u32, len: text.len() as u32 });
            if !texts.get(place + 1).is_some_and(|(next, _)| next.starts_with(text)) {
                longest.push(text);
            }
        }
        Self { seen, states, longest, joined: OnceCell::new() }
    }

    /// The state of a key that holds `value`.
    pub fn state(&self, value: &Value) -> State {
        match (self.states.get(value), value) {
            (Some(&state), _) => state,
            (None, Value::Text(text)) => self.append(State::EMPTY_TEXT, text),
            (None, _) => State::UNSEEN,
        }
    }

    /// The state after appending `suffix`.
    pub fn append(&self, state: State, suffix: &str) -> State {
        if state == State::UNSEEN || self.longest.is_empty() {
            return State::UNSEEN;
        }
        if state.len == WHOLE {
            let text = match self.seen[state.index as usize] {
                Value::Null => State::EMPTY_TEXT,
                scalar => self.append(State::EMPTY_TEXT, &scalar.to_string()),
            };
            return self.append(text, suffix);
        }
        let (len, suffix) = (state.len as usize, suffix.as_bytes());
        let candidates = &self.longest[state.index as usize..];
        let extended = |skipped| State { index: state.index + skipped as u32, len: (len + suffix.len()) as u32 };
        let (prefix, rest) = candidates[0].as_bytes().split_at(len);
        if rest.starts_with(suffix) {
            return extended(0);
        }
        let rest_of = |text: &'a str| text.as_bytes().strip_prefix(prefix);
        let skipped = candidates.partition_point(|text| rest_of(text).is_some_and(|rest| rest < suffix));
        match candidates.get(skipped).and_then(|text| rest_of(text)) {
            Some(rest) if rest.starts_with(suffix) => extended(skipped),
            _ => State::UNSEEN,
        }
    }

    /// Whether appending `suffix` can ever give a state other than `UNSEEN`: it stands in a seen text, at the start or
    /// after a byte that a value `can_end_with`.
    pub fn may_be_seen(&self, suffix: &str, can_end_with: impl Fn(u8) -> bool) -> bool {
        let joined = self.joined.get_or_init(|| self.longest.join("\0"));
        let mut from = 0;
        while let Some(at) = joined[from..].find(suffix).map(|found| from + found) {
            if joined.as_bytes()[..at].last().is_none_or(|&before| before == 0 || can_end_with(before)) {
                return true;
            }
            from = at + suffix.chars().next().map_or(1, char::len_utf8);
        }
        false
    }
}
