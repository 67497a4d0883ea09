//! Makes a mutant's change to a later version of its file, in any language.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// The share of their words that edited lines must keep to count as the same lines.
const SAME_LINES: f32 = 0.6;

/// A run of the base's lines or words that one side replaces.
struct Replacement {
    range: Range<usize>,
    text: String,
    is_mutant: bool,
}

/// `later` with the change from `base` to `mutated` made, unless both change the same words.
pub(crate) fn merge(base: &str, mutated: &str, later: &str) -> Option<String> {
    merge_parts([base, mutated, later].map(|text| text.split_inclusive('\n').collect()), |texts| {
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\w+|\s+|[-+*/<>=!&|]+|.").expect("the pattern is valid"));
        let words = texts.map(|text| WORD.find_iter(text).map(|word| word.as_str()).collect::<Vec<_>>());
        let [base, later] =
            [0, 2].map(|at| words[at].iter().filter(|word| !word.trim().is_empty()).collect::<Vec<_>>());
        let kept = similar::diff_ratio(&capture_diff_slices(Algorithm::Myers, &base, &later), base.len(), later.len());
        (kept >= SAME_LINES).then(|| merge_parts(words, |_| None)).flatten()
    })
}

/// Merges the base, the mutated and the later text, each cut into parts. `resolve` gets all three where they clash.
fn merge_parts([base, mutated, later]: [Vec<&str>; 3], resolve: fn([&str; 3]) -> Option<String>) -> Option<String> {
    let mut replacements = Vec::new();
    for (side, is_mutant) in [(&mutated, true), (&later, false)] {
        let changes =
            capture_diff_slices(Algorithm::Myers, &base, side).into_iter().filter(|op| op.tag() != DiffTag::Equal);
        replacements.extend(changes.map(|op| Replacement {
            range: op.old_range(),
            text: side[op.new_range()].concat(),
            is_mutant,
        }));
    }
    replacements.sort_by_key(|replacement| (replacement.range.start, replacement.range.end));
    let (mut merged, mut copied, mut rest) = (String::new(), 0, &replacements[..]);
    while let Some(first) = rest.first() {
        let (mut range, mut count) = (first.range.clone(), 1);
        while let Some(next) = rest.get(count).filter(|next| next.range.start < range.end) {
            (range.end, count) = (range.end.max(next.range.end), count + 1);
        }
        let side = |is_mutant| {
            made(&base, range.clone(), rest[..count].iter().filter(move |each| each.is_mutant == is_mutant))
        };
        merged += &base[copied..range.start].concat();
        merged += &match count {
            1 => first.text.clone(),
            _ => resolve([&base[range.clone()].concat(), &side(true), &side(false)])?,
        };
        (copied, rest) = (range.end, &rest[count..]);
    }
    Some(merged + &base[copied..].concat())
}

/// The part `range` of `base`, with `replacements` made.
fn made<'r>(base: &[&str], range: Range<usize>, replacements: impl Iterator<Item = &'r Replacement>) -> String {
    let (mut text, mut copied) = (String::new(), range.start);
    for replacement in replacements {
        text += &(base[copied..replacement.range.start].concat() + &replacement.text);
        copied = replacement.range.end;
    }
    text + &base[copied..range.end].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_outlasts_edits_beside_it_and_not_edits_of_its_own_words() {
        let base = "half = n / 2;\nreturn votes > half;\n}\n";
        let mutated = |text: &str| text.replace('>', ">=");
        for later in [base.replace("n / 2", "size(n) / 2"), base.replace("votes", "count"), format!("a;\n{base}b;\n")] {
            assert_eq!(merge(base, &mutated(base), &later), Some(mutated(&later)));
        }
        for later in [base.replace('>', "<"), base.replace("return votes > half", "assert(x > y)"), String::new()] {
            assert_eq!(merge(base, &mutated(base), &later), None, "{later}");
        }
        assert_eq!(merge("a\nb\nc\n", "a\nb\nx\nc\n", "a\n"), None);
    }
}
