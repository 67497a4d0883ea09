//! The names that give away logging, metrics and assertions, in any language.
//!
//! The word `log` alone proves nothing here, where a log is most often the replicated one.

/// Parts of the names of functions, fields, types and modules that only report or check.
pub(crate) const NAMES: &[&str] = &[
    "assert",
    "assertions",
    "debug",
    "gauge",
    "histogram",
    "invariant",
    "invariants",
    "logger",
    "logging",
    "metric",
    "metrics",
    "statistics",
    "stats",
    "telemetry",
    "trace",
    "tracer",
    "tracing",
];

/// Whether a word of `name`, in snake or camel case, is one of `parts`.
pub(crate) fn has_part(name: &str, parts: &[&str]) -> bool {
    let mut snake = String::new();
    for c in name.chars() {
        if c.is_uppercase() && name.contains(char::is_lowercase) {
            snake.push('_');
        }
        snake.extend(c.to_lowercase());
    }
    !name.starts_with('"') && snake.split('_').any(|part| parts.contains(&part))
}
