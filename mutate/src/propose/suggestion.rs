//! Turns the mistakes that could be made in the sources into mutants with stable names.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use rayon::prelude::*;

use super::declarations::DeclarationsByName;
use super::draft::Draft;
use crate::config::{Change, Mutant};
use crate::diagnostic::{Diagnostic, did_you_mean, line_at};
use crate::error::Result;
use crate::hash::Hash;
use crate::mutation::{Mutation, SourcePath};
use crate::patch::Sources;
use crate::patch::edit;
use crate::patch::parsed::Scope;
use crate::patch::program::Program;
use crate::syntax::{Dialect, Kind, Mistake, Node, Operator, Token, with_deep_stack};

/// A mutant that nobody has declared.
#[derive(Debug)]
pub(crate) struct Suggestion {
    pub mutant: Mutant,
    pub mutation: Mutation,
    pub operator: Operator,
}

/// The part of the sources to make suggestions for.
#[derive(Debug, Default)]
pub(crate) struct Focus {
    /// Files, folders, or the paths of items, types and modules. None means everywhere.
    pub places: Vec<String>,
    /// Only these lines of these files.
    pub lines: Option<BTreeMap<PathBuf, Vec<RangeInclusive<usize>>>>,
    /// Only the functions that could have a suggestion of this name.
    pub name: Option<String>,
}

/// The suggestions in `focus`, in the order of the sources. No two make the same change.
pub(crate) fn suggestions(sources: &Sources, focus: &Focus) -> Result<Vec<Suggestion>> {
    let program = sources.program();
    with_deep_stack(|| {
        let declarations = DeclarationsByName::of(program);
        let mut scopes = focus.scopes(program)?;
        // A mutant of a constant may need a build of its own, and a nested function is searched with the outer one.
        scopes.retain(|scope| scope.item.is_function() && !scope.item.is_nested);
        let each = scopes.into_par_iter().map(|scope| {
            let found = declarations.body(scope).map(|body| body.syntax.mistakes(body)).unwrap_or_default();
            let named = found.iter().zip(names(scope, &found));
            let covered = named.filter(|(mistake, _)| focus.covers(scope, mistake));
            covered.filter_map(|(mistake, name)| suggest(scope, mistake, name, program)).collect::<Vec<_>>()
        });
        let mut all: Vec<_> = each.flatten().collect();
        let (mut changes, mut names) = (HashSet::new(), HashSet::new());
        all.retain(|suggestion| {
            changes.insert(suggestion.mutation.digest()) && names.insert(suggestion.mutant.name.clone())
        });
        Ok(all)
    })
}

/// The suggestion called `name`.
pub(crate) fn suggestion(sources: &Sources, name: &str) -> Result<Suggestion> {
    let mut near = suggestions(sources, &Focus { name: Some(name.to_owned()), ..Focus::default() })?;
    match near.iter().position(|suggestion| suggestion.mutant.name == name) {
        Some(at) => Ok(near.swap_remove(at)),
        None => Err(Diagnostic::new(format!("no suggestion is named `{name}`"))
            .helps(did_you_mean(name, near.iter().map(|suggestion| suggestion.mutant.name.as_str())))
            .help("a name changes with its code: `mutate suggest --no-run` lists today's")
            .into()),
    }
}

fn suggest(scope: Scope, mistake: &Mistake, name: String, program: &Program) -> Option<Suggestion> {
    let edits = vec![Draft::new(scope, mistake.nodes, &mistake.new)?.edit_for(scope, program)?.0];
    let mutation = edit::apply(program, &edits).ok()?;
    Some(Suggestion {
        mutant: Mutant::new(name, &mistake.why, Change::of_edits(edits)),
        mutation,
        operator: mistake.operator,
    })
}

/// A name for each mistake that depends on its item and its own code, and not on any line number or layout.
fn names(scope: Scope, mistakes: &[Mistake]) -> Vec<String> {
    let mut seen = HashMap::new();
    let name = |mistake: &Mistake| {
        let old: String = match mistake.nodes {
            // A branch of a `select` is known by what it waits for, whatever it then does.
            [branch] if branch.kind == Kind::Arm => {
                branch.children[..branch.children.len() - 1].iter().map(Node::key).collect()
            }
            nodes => nodes.iter().map(Node::key).collect(),
        };
        let tokens = scope.file.syntax.tokens(&mistake.new, Dialect::Code).unwrap_or_default();
        let new: Vec<_> = tokens.iter().filter_map(Token::word).collect();
        let identity = format!("{} {old} {}", scope.file.syntax.write_path(&scope.item.path), new.join(" "));
        let repeats =
            seen.entry((mistake.operator.name(), identity.clone())).and_modify(|count| *count += 1).or_insert(0_u32);
        let hash = Hash::of(identity).and(repeats.to_string()).hex();
        format!("{}_{}_{}", own_name(scope), mistake.operator.name(), &hash[..6])
    };
    mistakes.iter().map(name).collect()
}

fn own_name<'s>(scope: Scope<'s>) -> &'s str {
    scope.item.path.name()
}

impl Focus {
    fn scopes<'f>(&self, program: &'f Program) -> Result<Vec<Scope<'f>>> {
        let mut chosen = HashSet::new();
        for place in &self.places {
            let mut scopes: Vec<_> = program.files_at(place).into_iter().flat_map(|file| file.bodies()).collect();
            for path in program.syntaxes().iter().flat_map(|syntax| syntax.parse_path(place)) {
                scopes.extend(program.bodies().named(&path).chain(program.bodies().within(&path)));
            }
            if scopes.is_empty() {
                let fault = Diagnostic::new(format!("`{place}` names no function in `sources`"));
                return Err(fault
                    .help("`--in` takes a file, a folder, or the path of a function, a type or a module")
                    .help("only Rust and Go are searched")
                    .into());
            }
            chosen.extend(scopes.iter().map(|scope| (&scope.file.path, scope.item.body.start)));
        }
        let is_chosen =
            |scope: &Scope| self.places.is_empty() || chosen.contains(&(&scope.file.path, scope.item.body.start));
        let has_lines = |scope: &Scope| self.lines_of(&scope.file.path).is_none_or(|lines| !lines.is_empty());
        let could_be_named = |scope: &Scope| self.name.as_ref().is_none_or(|name| name.starts_with(own_name(*scope)));
        Ok(program.bodies().scopes().filter(is_chosen).filter(has_lines).filter(could_be_named).collect())
    }

    fn covers(&self, scope: Scope, mistake: &Mistake) -> bool {
        self.lines_of(&scope.file.path).is_none_or(|changed| {
            let [first, last] = [mistake.at.start, mistake.at.end].map(|offset| line_at(&scope.file.text, offset));
            changed.iter().any(|lines| *lines.start() <= last && first <= *lines.end())
        })
    }

    /// The lines in focus; `None` for all of them.
    fn lines_of(&self, path: &SourcePath) -> Option<&[RangeInclusive<usize>]> {
        let changed = self.lines.as_ref()?.get(path.relative()).filter(|_| matches!(path, SourcePath::Project(_)));
        Some(changed.map_or(&[], Vec::as_slice))
    }
}
