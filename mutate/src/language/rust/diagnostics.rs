//! Reads rustc's errors from what any build prints, be it cargo or a script around it.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::files::normalize;
use crate::language::toolchain::{CompileError, Location};

/// An error runs up to the first empty line.
static ERROR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^error(?:\[E[0-9]+\])?: .*\n(?:[^ew\n].*\n)*").expect("the pattern is valid"));
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^ *(?:-->|:::) (.+):([0-9]+):[0-9]+$").expect("the pattern is valid"));

/// The errors about a crate or a file that could not be loaded.
const OF_LOADING: [&str; 7] = ["[E0460]", "[E0461]", "[E0463]", "[E0464]", "[E0514]", "[E0583]", "[E0786]"];

/// The errors that have a place, in output whose paths start at `base`.
pub(super) fn errors(output: &str, base: &Path) -> Vec<CompileError> {
    let location =
        |place: regex::Captures| Some(Location { file: normalize(base.join(&place[1])), line: place[2].parse().ok()? });
    let mut errors = Vec::<CompileError>::new();
    for text in ERROR.find_iter(output).map(|error| error.as_str().trim_end()) {
        let locations: Vec<_> = PLACE.captures_iter(text).filter_map(location).collect();
        // A library and its tests are compiled apart, and give the same errors.
        if !locations.is_empty() && errors.iter().all(|known| known.text != text) {
            // A macro, which may ask a server, gives errors without a code.
            let is_of_code = text.starts_with("error[") && !OF_LOADING.iter().any(|code| text.contains(code));
            errors.push(CompileError { text: text.to_owned(), locations, is_of_code });
        }
    }
    errors
}
