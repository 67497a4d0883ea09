//! Works out what one mutant needs of the shared build.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::addition::{self, Initialiser, Renamer, SharedText, Sorted};
use super::comparison::{self, Comparison};
use super::function::{Scope, Source};
use super::id::Id;
use super::landmark::Landmark;
use super::layout::Mode;
use super::reason::Reason;
use super::rules::Rules;
use super::site::{Finder, Pair, Place, Site};
use crate::mutation::{FileChange, Splice, difference, spliced};
use crate::syntax::Node;

/// A mutant, as far as it can be woven.
#[derive(Default)]
pub(super) struct Mutant {
    pub changes: Vec<Change>,
    /// What it declares, each with the number of its source.
    pub additions: Vec<(usize, SharedText)>,
    pub fields: Vec<Initialiser>,
    /// Why it cannot be woven. There may be several, and so some that [act from afar](Reason::acts_from_afar).
    pub refusals: Vec<Reason>,
}

/// One function as a mutant has it.
pub(super) struct Change {
    /// The numbers of the source, and of the function in that.
    pub source: usize,
    pub function: usize,
    /// Turns the original into it. Thousands of mutants may change a long function, so they keep no copy of it.
    splice: Splice,
    pub probes: Vec<Probe>,
    pub switches: Vec<Place>,
    /// The switch to fall back on, if there is a safe one.
    pub body: Option<Place>,
    /// The offset just inside the braces of each literal, and the name of its struct.
    pub literals: Vec<(usize, String)>,
    /// The words of the changed code, in both versions.
    pub words: BTreeSet<String>,
    /// They are found only when they are wanted.
    pub landmarks: OnceLock<Vec<Landmark>>,
}

/// What the baseline is to report of one site.
pub(super) struct Probe {
    pub place: Place,
    pub comparison: Option<Comparison>,
}

impl Mutant {
    /// Each of `files` comes with the number of its source, or with why it has none.
    pub fn new(rules: &dyn Rules, sources: &[Source], id: Id, files: &[(&FileChange, Result<usize, Reason>)]) -> Self {
        let mut mutant = Self::default();
        let mut sorted = Vec::new();
        for &(file, source) in files {
            match source.and_then(|source| Ok((source, sort(rules, &sources[source], file, id)?))) {
                Ok(found) => sorted.push(found),
                Err(reason) => mutant.refusals.push(reason),
            }
        }
        let renamer = Renamer { rules, id, adopted: sorted.iter().flat_map(|(_, file)| &file.adopted).collect() };
        for (source, Sorted { functions, adopted }) in &sorted {
            for (&function, text) in functions {
                let scope = sources[*source].scope(function);
                let text = if renamer.adopted.is_empty() { text.clone() } else { renamer.function(scope, text) };
                mutant.add_change(rules, scope, [*source, function], &text);
            }
            for shared in adopted.iter().flat_map(|adopted| &adopted.texts) {
                mutant.additions.push((*source, SharedText { text: renamer.declaration(&shared.text), ..*shared }));
            }
            mutant.fields.extend(adopted.iter().filter_map(|adopted| adopted.initialiser.clone()));
        }
        if mutant.changes.is_empty() && mutant.refusals.is_empty() {
            mutant.refusals.push(Reason::ChangesDeclaration);
        }
        mutant
    }

    fn add_change(&mut self, rules: &dyn Rules, scope: Scope, [source, function]: [usize; 2], text: &str) {
        let new = parse(rules, text, 0..text.len());
        let (Some(old), Some(new)) = (tree(rules, scope), &new) else {
            return self.refusals.push(Reason::UnreadableFile);
        };
        let Some(mut finder) = Finder::new(rules, scope, Pair { old, new }) else {
            return self.refusals.push(Reason::ChangesDeclaration);
        };
        let found = finder.differences();
        self.refusals.extend(scope.function.refusal);
        self.refusals.extend(rules.refuses_change(scope, Pair { old, new }, text));
        self.refusals.extend(found.switches.is_empty().then_some(Reason::NoSafeSwitch));
        for Place { old, new, .. } in &found.switches {
            self.refusals.extend(rules.refuses_copy(scope, &text[new.clone()]));
            // The original's declarations would be there for the mutant too.
            self.refusals.extend(rules.refuses_copy(scope, &scope.source.text[old.clone()]));
        }
        let probe =
            |site: &Site| Probe { place: site.place.clone(), comparison: comparison::at(site, rules, scope, text) };
        let changed = found.sites.iter().flat_map(|site| site.old.iter().chain(site.new));
        let (range, replacement) = difference(scope.code(), text);
        self.changes.push(Change {
            source,
            function,
            splice: Splice { range, text: text[replacement].to_owned() },
            probes: found.sites.iter().map(probe).collect(),
            words: changed.flat_map(Node::words).map(String::from).collect(),
            switches: found.switches,
            body: finder.body(),
            literals: literals(rules, scope, new),
            landmarks: OnceLock::new(),
        });
    }

    /// The most that it can be in the shared build without behaving otherwise than it would alone.
    pub fn best_mode(&self) -> Mode {
        match (&self.changes[..], &self.refusals[..]) {
            ([], _) => Mode::Plain,
            (_, []) => Mode::Woven,
            // Even a probe is not `const`.
            (_, refusals) if refusals.contains(&Reason::Constant) => Mode::Plain,
            _ => Mode::Probed,
        }
    }

    /// Whether each of its sites can tell a difference.
    pub fn is_comparable(&self) -> bool {
        self.changes.iter().flat_map(|change| &change.probes).all(|probe| probe.comparison.is_some())
    }
}

impl Change {
    pub fn scope<'s>(&self, sources: &'s [Source]) -> Scope<'s> {
        sources[self.source].scope(self.function)
    }

    /// The mutant's text of the function.
    pub fn text(&self, scope: Scope) -> String {
        spliced(scope.code(), 0..scope.code().len(), std::slice::from_ref(&self.splice))
    }
}

/// Only a change outside the bodies needs the whole file to be parsed.
fn sort(rules: &dyn Rules, source: &Source, change: &FileChange, id: Id) -> Result<Sorted, Reason> {
    let mut sorted = Sorted::default();
    let splices = change.narrowed();
    for splices in splices.chunk_by(|one, other| source.holder(&one.range) == source.holder(&other.range)) {
        let Some(function) = source.holder(&splices[0].range) else {
            return addition::sort(rules, source, change, id);
        };
        let text = spliced(source.text, source.outline.functions[function].range.clone(), splices);
        // A diff may end a function early, and start another.
        if !is_balanced(splices) && parse(rules, &text, 0..text.len()).is_none() {
            return addition::sort(rules, source, change, id);
        }
        sorted.functions.insert(function, text);
    }
    Ok(sorted)
}

/// Whether the new text closes no brace that it has not opened.
fn is_balanced(splices: &[Splice]) -> bool {
    let mut depth = 0;
    splices.iter().flat_map(|splice| splice.text.chars()).all(|sign| {
        depth += i32::from(sign == '{') - i32::from(sign == '}');
        depth >= 0
    })
}

/// The one declaration in `text[part]`.
pub(super) fn parse(rules: &dyn Rules, text: &str, part: std::ops::Range<usize>) -> Option<Node> {
    let [declaration] = rules.declarations(text, part)?.try_into().ok()?;
    Some(declaration)
}

/// The original's tree of a function.
pub(super) fn tree<'s>(rules: &dyn Rules, scope: Scope<'s>) -> Option<&'s Node> {
    scope.function.tree.get_or_init(|| parse(rules, scope.source.text, scope.function.range.clone())).as_ref()
}

/// The offset just inside the braces of each literal in a `function`, and the name of its struct.
pub(super) fn literals(rules: &dyn Rules, scope: Scope, function: &Node) -> Vec<(usize, String)> {
    let mut literals = Vec::new();
    function.walk(&mut |node, _| {
        literals.extend(rules.literal(scope, node).map(|(owner, braces)| (braces.range.start + 1, owner)));
    });
    literals
}
