//! Jepsen's own notation.

use clojure_reader::edn::{self, Edn};
use serde::Deserialize;
use serde_json::Value as Json;

use super::entry::Entry;

/// No value of a history is nested deeper than `[key [expected new]]`.
const DEEPEST: usize = 2;

/// Reads the entry that `text` begins with, and returns the rest of the text.
pub(super) fn read(text: &str) -> Result<(Entry, &str), String> {
    let (element, rest) = edn::read(text).map_err(|error| format!("this is not EDN ({:?})", error.code))?;
    let Edn::Map(map) = untagged(&element) else {
        return Err("an entry must be a map with :process, :type, :f and :value".to_owned());
    };
    let field = |&name| Some((String::from(name), to_json(map.get(&Edn::key(name))?, DEEPEST)));
    let fields = Json::Object(Entry::FIELDS.iter().filter_map(field).collect());
    Ok((Entry::deserialize(fields).map_err(|cause| cause.to_string())?, rest))
}

/// Jepsen's operations may be records, as in `#jepsen.history.Op{...}`.
fn untagged<'a, 'e>(element: &'a Edn<'e>) -> &'a Edn<'e> {
    if let Edn::Tagged(_, inner) = element { inner } else { element }
}

/// A keyword becomes its name, as in Jepsen's JSON. What cannot be a key or a value becomes an empty object.
fn to_json(element: &Edn, depth: usize) -> Json {
    let unusable = || Json::Object(serde_json::Map::new());
    match element {
        Edn::Nil => Json::Null,
        Edn::Bool(value) => (*value).into(),
        Edn::Int(number) => (*number).into(),
        Edn::BigInt(number) => number.to_string().parse().unwrap_or_else(|_| unusable()),
        Edn::Double(number) if number.is_finite() => number.0.into(),
        Edn::Str(text) | Edn::Key(text) | Edn::Symbol(text) => text.as_ref().into(),
        Edn::Tagged(tag, _)
            if tag == "uuid"
                && let Edn::Str(text) = untagged(element) =>
        {
            text.as_ref().into()
        }
        Edn::Vector(items) | Edn::List(items) if depth > 0 => {
            items.iter().map(|item| to_json(item, depth - 1)).collect()
        }
        _ => unusable(),
    }
}
