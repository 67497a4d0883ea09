//! Reads and writes paths such as `raft.(*raftLog).append`.

use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::{ItemPath, Segment};

/// A name. That of a type may be written as a receiver's is: in parentheses, with a star, and with type parameters.
static SEGMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\(\s*\*?\s*(\w+)(?:\[[\w\s,]*\])?\s*\)|\*?(\w+)(?:\[[\w\s,]*\])?)$").expect("the pattern is valid")
});

pub(super) fn parse(text: &str) -> Result<ItemPath, String> {
    let segment = |part: &str| {
        let name = SEGMENT.captures(part.trim()).and_then(|found| found.get(1).or(found.get(2)));
        name.map(|name| Segment::named(name.as_str())).ok_or_else(|| format!("`{}` is not a name", part.trim()))
    };
    text.split('.').map(segment).collect::<Result<_, _>>().map(ItemPath)
}

pub(super) fn write(path: &ItemPath) -> String {
    path.0.iter().map(|segment| segment.name.as_str()).collect::<Vec<_>>().join(".")
}
