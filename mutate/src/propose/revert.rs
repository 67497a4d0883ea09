//! Turns a past fix into a mutant of today's code.

use std::path::PathBuf;
use std::slice;

use super::infer::{Aimer, Inference, Step, counterpart, differ_in_declarations, infer};
use super::{Proposal, is_rust, patch};
use crate::config::diagnostic::Diagnostic;
use crate::config::{Change, Config, Edit, normalize};
use crate::error::Result;
use crate::git::changes::{History, Revision};
use crate::patch::edit::{Rule, Scope};
use crate::patch::files::RustFile;
use crate::patch::syntax::with_deep_stack;
use crate::patch::{SourcePath, Sources};

/// A mutant that undoes `commit`. An edit that today's code does not match is still there, and makes it stale.
pub(crate) fn revert(config: &Config, sources: &Sources, commit: &str, patch_path: PathBuf) -> Result<Proposal> {
    let fix = History::open(&config.root)?.fix(commit)?;
    let (rust, other): (Vec<_>, Vec<_>) =
        fix.files.iter().filter(|file| is_source(config, sources, file)).partition(|file| is_rust(&file.path));
    let today = if rust.is_empty() { &[] } else { sources.rust_files()? };
    let (mut edits, mut notes, mut aimer) = (Vec::new(), Vec::new(), Aimer::default());
    let mut beyond_bodies = other;
    with_deep_stack(|| {
        for revision in rust {
            let path = SourcePath::Project(revision.path.clone());
            let module = today.iter().find(|file| file.path == path).map_or(vec![], |file| file.module.clone());
            let read = |text: &str| RustFile::parse(path.clone(), module.clone(), text.into());
            let (Ok(fixed), Ok(broken)) = (read(&revision.after), read(&revision.before)) else {
                beyond_bodies.push(revision);
                continue;
            };
            for Inference { scope, steps } in infer(&fixed, &broken) {
                let steps = steps.iter().filter(|step| !step.needs_declaration);
                edits.extend(steps.map(|step| carry_forward(step, scope, today, &mut aimer)));
            }
            if differ_in_declarations(&fixed, &broken) {
                beyond_bodies.push(revision);
            }
        }
    });
    let change = if !edits.is_empty() {
        let kept = |file: &&Revision| {
            format!("what the fix did to {} outside the bodies of Rust items stays", file.path.display())
        };
        notes.extend(beyond_bodies.iter().map(kept));
        Change::Edits(edits)
    } else if !beyond_bodies.is_empty() {
        notes.push("the fix changed the body of no Rust item, so it is undone by a patch".to_owned());
        patch(patch_path, beyond_bodies.iter().map(|file| (file.path.as_path(), &*file.after, &*file.before)))
    } else {
        return Err(
            Diagnostic::new(format!("`{commit}` edits no code in `sources`, test code and layout aside")).into()
        );
    };
    Ok(Proposal { change, origin: Some(fix.id), notes })
}

/// Whether a file is among today's sources, or would be if it were still there.
fn is_source(config: &Config, sources: &Sources, file: &Revision) -> bool {
    let path = SourcePath::Project(file.path.clone());
    if config.root.join(&file.path).exists() {
        return sources.contains(&path) && !sources.is_test_file(&path);
    }
    let is_test = file.path.with_extension("").iter().any(|part| part == "tests" || part == "test");
    let had_neighbours = sources.paths().any(|source| source.relative().starts_with(file.path.with_extension("")));
    !is_test && (had_neighbours || config.sources.iter().any(|source| file.path.starts_with(normalize(source))))
}

/// The edit that takes `step`, which was made in the item `then`, in today's code.
fn carry_forward(step: &Step, then: Scope, today: &[RustFile], aimer: &mut Aimer) -> Edit {
    let heir = heir(then, today);
    let in_heir = heir.and_then(|heir| aimer.aim(step, heir, today));
    in_heir.or_else(|| aimer.aim(step, moved(step, then, today)?, today)).unwrap_or_else(|| {
        let address = heir.map_or_else(|| then.address(slice::from_ref(then.file)), |heir| heir.address(today));
        step.drafts[0].at(address)
    })
}

/// What the item `then` is today: the one at its path, or else the only one that a shorter path names.
fn heir<'t>(then: Scope, today: &'t [RustFile]) -> Option<Scope<'t>> {
    let in_place = today.iter().find(|file| file.path == then.file.path).and_then(|file| counterpart(then, file));
    in_place.or_else(|| {
        then.item.path.spellings().iter().rev().find_map(|path| {
            let named: Vec<_> = Scope::all(today).filter(|scope| path.names(&scope.item.path.0)).collect();
            if let [only] = named[..] { Some(only) } else { None }
        })
    })
}

/// The one item that today holds the code of `step`, if no other item had such code at the time.
fn moved<'t>(step: &Step, then: Scope, today: &'t [RustFile]) -> Option<Scope<'t>> {
    step.drafts.iter().filter(|draft| draft.find.is_some()).find_map(|draft| {
        let edit = draft.at(Edit::default());
        let rule = Rule::new(&edit).ok()?;
        match (&rule.sites(slice::from_ref(then.file)).ok()?[..], &rule.sites(today).ok()?[..]) {
            ([_], [site]) => Some(site.scope),
            _ => None,
        }
    })
}
