//! The keys that each table may have.

/// One kind of table.
pub(super) struct Keys {
    pub title: &'static str,
    pub names: &'static [&'static str],
}

pub(super) const TOP: Keys = Keys {
    title: "the top level",
    names: &[
        "sources",
        "budget",
        "kills",
        "reports",
        "skip_seeds",
        "carry",
        "dependencies",
        "harness",
        "mutant",
        "dismissed",
        "version",
    ],
};

pub(super) const HARNESS: Keys = Keys {
    title: "[harness]",
    names: &[
        "name",
        "budget",
        "build",
        "run",
        "replay",
        "trace",
        "protocol",
        "deterministic",
        "env",
        "dir",
        "violation",
        "crash",
        "properties",
        "timeout",
        "build_timeout",
        "memory",
        "writable",
    ],
};

pub(super) const MUTANT: Keys = Keys {
    title: "[[mutant]]",
    names: &[
        "name", "why", "expect", "origin", "budget", "accept", "harmless", "tags", "patch", "edit", "in", "file",
        "find", "replace", "nth", "of",
    ],
};

pub(super) const EDIT: Keys = Keys { title: "[[mutant.edit]]", names: &["in", "file", "find", "replace", "nth", "of"] };

pub(super) const DISMISSED: Keys = Keys { title: "[[dismissed]]", names: &["name", "why"] };

/// Where `key` belongs, in words.
pub(super) fn home_of(key: &str) -> Option<&'static str> {
    let homes = [(TOP, "the top level, above every table"), (MUTANT, MUTANT.title), (HARNESS, HARNESS.title)];
    homes.into_iter().find(|(keys, _)| keys.names.contains(&key)).map(|(_, home)| home)
}
