//! Applies edits in the patch language to a program.

use super::miss::Miss;
use super::parsed::Scope;
use super::program::Program;
use super::rule::{Rule, Site};
use super::stale;
use crate::config::Edit;
use crate::mutation::{FileChange, Mutation, Splice, spliced};
use crate::syntax;

/// Makes `edits`, each matched against the unedited `program`. A failure comes with the edit at fault.
pub(crate) fn apply<'e>(program: &Program, edits: &'e [Edit]) -> Result<Mutation, (&'e Edit, Miss)> {
    let mut changes = Vec::new();
    for edit in edits {
        let splices = Rule::read(edit, program).and_then(|rule| rule.splices(&chosen_sites(&rule, program)?));
        changes.extend(splices.map_err(|miss| (edit, miss))?.into_iter().map(|(scope, splice)| (scope, splice, edit)));
    }
    changes.sort_by_key(|(scope, splice, _)| (&scope.file.path, splice.range.start));
    let mut mutation = Mutation { files: Vec::new() };
    for changes in changes.chunk_by(|a, b| a.0.file.path == b.0.file.path) {
        if let Some([_, (scope, splice, edit)]) = changes.array_windows().find(|[a, b]| a.1.range.end > b.1.range.start)
        {
            return Err((edit, Miss::overlap(*scope, splice)));
        }
        let file = changes[0].0.file;
        let splices: Vec<_> = changes.iter().map(|(_, splice, _)| splice.clone()).collect();
        mutation.files.push(FileChange { path: file.path.clone(), original: file.text.clone(), splices });
    }
    match (&changes[..], &mutation.files[..]) {
        ([(scope, _, edit), _, ..], [file]) if cancel_out(*scope, &file.splices) => Err((edit, Miss::cancelled())),
        _ => Ok(mutation),
    }
}

/// The matches that `rule` means.
pub(crate) fn chosen_sites<'s>(rule: &Rule, program: &'s Program) -> Result<Vec<Site<'s>>, Miss> {
    let mut sites = rule.sites(program)?;
    match (rule.edit.nth, rule.edit.of, sites.len()) {
        (_, _, 0) => Err(stale::no_match(rule, program)),
        (None, of, count) if (count == 1 || rule.edit.all) && of.is_none_or(|of| of == count) => Ok(sites),
        (Some(nth), of, count) if (1..=count).contains(&nth) && of.is_none_or(|of| of == count) => {
            Ok(vec![sites.remove(nth - 1)])
        }
        _ => Err(stale::wrong_count(rule, &sites)),
    }
}

/// Whether `splices`, each of which changes something, all lie in one body and leave it as it was.
fn cancel_out(scope: Scope, splices: &[Splice]) -> bool {
    let body = &scope.item.body;
    splices.iter().all(|splice| body.start <= splice.range.start && splice.range.end <= body.end) && {
        let code = spliced(&scope.file.text, body.clone(), splices);
        let nodes = scope.file.syntax.parse_code(&code, scope.item.grammar());
        nodes.is_ok_and(|nodes| syntax::same(&nodes, std::slice::from_ref(scope.tree())))
    }
}
