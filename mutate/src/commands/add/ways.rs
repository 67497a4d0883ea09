//! The ways to say what a new mutant does.

use std::path::{Path, PathBuf};

use super::answer::Answer;
use super::args::{Args, Nth};
use crate::config::{Change, Config, Edit, Mutant};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::patch::Sources;
use crate::propose::{self, Proposal};

/// The sources to try the mutant against, and the answer so far.
pub(super) fn propose(args: &Args, config: &Config) -> Result<(Sources, Answer)> {
    let name = args.name.as_ref().or(args.suggestion.as_ref()).ok_or_else(|| missing("a NAME"))?;
    config.check_name_is_free(name)?;
    let mut sources = Sources::load(config)?;
    let (mut why, mut undo) = (args.why.clone(), None);
    let proposal = if let Some(wanted) = &args.suggestion {
        let suggested = propose::suggestion(&sources, wanted)?.mutant;
        why.get_or_insert(suggested.why);
        Proposal::from(suggested.change)
    } else if why.is_none() {
        return Err(missing("`--why`"));
    } else if let Some(commit) = &args.revert {
        propose::revert(config, &sources, commit, patch_path(config, name))?
    } else if args.from_diff {
        let changes = propose::uncommitted(config, &sources)?;
        undo = Some(undo_command(config, changes.paths()));
        let (committed, proposal) = changes.propose(config, &sources, patch_path(config, name))?;
        sources = committed;
        proposal
    } else {
        Proposal::from(Change::of_edits(vec![propose::pin(sources.program(), edit(args)?)]))
    };
    let mutant = Mutant {
        expect: args.expect.clone(),
        origin: args.origin.clone().or(proposal.origin),
        accept: args.accept.clone(),
        tags: args.tags.clone(),
        ..Mutant::new(name, why.unwrap_or_default(), proposal.change)
    };
    sources.check_form(&mutant)?;
    let is_inferred = args.from_diff || args.revert.is_some();
    Ok((sources, Answer { notes: proposal.notes, undo, is_inferred, ..Answer::new(mutant) }))
}

fn missing(what: &str) -> Error {
    Diagnostic::new(format!("`mutate add` needs {what}"))
        .help("mutate add NAME --why TEXT (--in PATH --find CODE --replace CODE | --from-diff | --revert COMMIT)")
        .into()
}

fn edit(args: &Args) -> Result<Edit> {
    let replace = args.replace.clone().ok_or_else(|| missing("`--replace`, `--from-diff` or `--revert`"))?;
    if args.item.is_none() && args.find.is_none() {
        return Err(missing("`--find` or `--in`"));
    }
    let (item, file, find) = (args.item.clone(), args.file.clone(), args.find.clone());
    let nth = if let Some(Nth::One(nth)) = args.nth { Some(nth) } else { None };
    Ok(Edit { item, file, find, replace, nth, all: args.nth == Some(Nth::All), ..Edit::default() })
}

/// A free path for the patch of the mutant `name`.
fn patch_path(config: &Config, name: &str) -> PathBuf {
    let stem: String = name.chars().take(60).map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
    let mut path = PathBuf::from(format!("mutants/{stem}.diff"));
    let mut number = 1;
    while config.root.join(&path).symlink_metadata().is_ok() {
        number += 1;
        path.set_file_name(format!("{stem}-{number}.diff"));
    }
    path
}

/// The command that takes `paths` back to the last commit, from wherever the user is.
fn undo_command<'p>(config: &Config, paths: impl Iterator<Item = &'p Path>) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let quoted = paths.map(|path| {
        let path = config.root.join(path);
        let path = path.strip_prefix(&here).unwrap_or(&path).to_string_lossy();
        shlex::try_quote(&path).unwrap_or_default().into_owned()
    });
    format!("git restore --staged --worktree -- {}", quoted.collect::<Vec<_>>().join(" "))
}
