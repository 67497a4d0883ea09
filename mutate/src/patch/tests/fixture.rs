//! Edits of one file, and what they make of it.

use std::sync::Arc;

use crate::config::Edit;
use crate::mutation::SourcePath;
use crate::patch::edit::apply;
use crate::patch::parsed::ParsedFile;
use crate::patch::program::Program;

pub(crate) fn file(text: &str) -> Arc<ParsedFile> {
    ParsedFile::parse(SourcePath::Project("src/lib.rs".into()), vec!["demo".into()], text.into()).unwrap().into()
}

pub(super) fn edit(find: &str, replace: &str) -> Edit {
    Edit { find: Some(find.into()), replace: replace.into(), ..Edit::default() }
}

/// The mutated file, or the error's label and help.
pub(super) fn mutate(text: &str, edits: &[Edit]) -> Result<String, String> {
    match apply(&Program::new(vec![file(text)]), edits) {
        Ok(mutation) => Ok(mutation.files[0].mutated()),
        Err((_, miss)) => Err([&[miss.label][..], &miss.help].concat().join("\n")),
    }
}

/// What an edit makes of the statements of a function.
pub(super) fn rewrite(body: &str, find: &str, replace: &str) -> Result<String, String> {
    let text = mutate(&format!("fn f() {{ {body} }}"), &[edit(find, replace)])?;
    Ok(text["fn f() { ".len()..text.len() - " }".len()].to_owned())
}

/// Each case is the code, `find`, `replace` and the mutated code.
#[track_caller]
pub(super) fn assert_rewrites(cases: &[[&str; 4]]) {
    let wrong = cases.iter().filter_map(|[body, find, replace, expected]| {
        let actual = rewrite(body, find, replace);
        (actual.as_deref() != Ok(expected)).then(|| format!("`{find}` to `{replace}` in `{body}` gave {actual:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>().join("\n"), "");
}

/// Each case is the code, `find`, `replace` and a part of the error.
#[track_caller]
pub(super) fn assert_refuses(cases: &[[&str; 4]]) {
    for [body, find, replace, expected] in cases {
        let actual = rewrite(body, find, replace);
        assert!(actual.as_ref().is_err_and(|error| error.contains(expected)), "`{find}` in `{body}` gave {actual:?}");
    }
}
