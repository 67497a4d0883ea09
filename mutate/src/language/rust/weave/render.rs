//! Writes the text of a woven file, and of the bodies that it includes.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use proc_macro2::{Literal, TokenStream, TokenTree};
use rustix::fs::OFlags;

use super::changed::ChangedFunction;
use super::context::Context;
use super::functions::{Function, NAME_HOLE, Returns};
use super::probe::{Probe, with_probes};
use crate::hash::Hash;
use crate::language::weave::{Id, Mode, PROBES, SWITCH, WovenFile, counters};
use crate::mutation::{Splice, spliced};

/// The name by which every body calls its probes.
const HIT: &str = "__mutate_hit";

/// One mutant's part in one function.
pub(super) struct Part<'a> {
    pub id: Id,
    pub mode: Mode,
    pub changed: &'a ChangedFunction<'a>,
    /// Further probes for the baseline.
    pub landmarks: Vec<(Id, Probe)>,
}

/// Weaves `parts`, which are all in one file, and takes out the `blanked` words. Gives the file, and the text of each
/// body by its path.
pub(super) fn file(
    mut parts: Vec<Part>,
    blanked: HashSet<Range<usize>>,
    known_as: PathBuf,
    context: &Context,
) -> (WovenFile, BTreeMap<PathBuf, String>) {
    parts.sort_by_key(|part| (part.changed.function.entry, part.id));
    let source = parts[0].changed.file;
    let landmarks = parts.iter().flat_map(|part| &part.landmarks).map(|(id, _)| *id);
    let (name, probes) = counters(&source.path, parts.iter().map(|part| part.id).chain(landmarks));
    let folder = context.folders.bodies().join(&name);
    let mut renderer =
        Renderer { original: &source.original, name: &name, probes: &probes, folder, bodies: BTreeMap::new() };
    let functions = parts.chunk_by(|one, other| one.changed.function.entry == other.changed.function.entry);
    let blanks = blanked.into_iter().map(|range| Splice { text: " ".repeat(range.len()), range });
    let mut splices: Vec<_> = functions.map(|parts| renderer.function(parts)).chain(blanks).collect();
    splices.sort_by_key(|splice| splice.range.start);
    let has_either = parts.iter().any(|part| part.changed.function.returns == Returns::Iterator);
    let text = spliced(&source.original, 0..source.original.len(), &splices)
        + &support(&name, probes.len(), has_either, context);
    let Renderer { folder, bodies, .. } = renderer;
    (WovenFile { text, name, bodies: folder, known_as, probes }, bodies)
}

/// The mutant whose body is the file at `path`, or the baseline.
pub(super) fn owner_of_body(path: &Path, mut ids: impl Iterator<Item = Id>) -> Option<Id> {
    let owner = path.file_name()?.to_str()?.split('-').next()?;
    ids.find(|id| id.to_string() == owner)
}

struct Renderer<'a> {
    original: &'a str,
    name: &'a str,
    probes: &'a [Id],
    folder: PathBuf,
    bodies: BTreeMap<PathBuf, String>,
}

impl Renderer<'_> {
    fn call(&self, probe: Id) -> String {
        format!("{HIT}({})", self.probes.partition_point(|&other| other < probe))
    }

    /// The new body of one function.
    fn function(&mut self, parts: &[Part]) -> Splice {
        let (function, original) = (&parts[0].changed.function, parts[0].changed.original_body());
        let path = function.path_to(self.name);
        let own = parts.iter().map(|part| (part.id, &part.changed.original_probes[0]));
        let landmarks = parts.iter().flat_map(|part| &part.landmarks).map(|(id, probe)| (*id, probe));
        let probed = with_probes(original, own.chain(landmarks).map(|(id, probe)| (probe, self.call(id))));
        let statements = |body: &str| body[function.entry - function.body.start..].to_owned();

        let mut text = format!(" use {path}::hit as {HIT};");
        if parts.iter().all(|part| part.mode != Mode::Woven) {
            text += &statements(&probed);
        } else {
            let woven: Vec<_> = parts.iter().filter(|part| part.mode == Mode::Woven).collect();
            let arm = |nth, body| match function.returns {
                Returns::Iterator => one_of(&path, nth, woven.len() + 2, body),
                _ => body,
            };
            // The original comes first, so that it decides any type that is left to inference.
            let baseline = arm(0, self.include(Id::BASELINE, function, &statements(&probed), 0));
            let _ = write!(text, " match {path}::active() {{ {} => {baseline},", Id::BASELINE);
            let mut const_checks = String::new();
            for (nth, Part { id, changed, .. }) in (1..).zip(&woven) {
                let body = with_probes(&changed.mutated_body(), [(&changed.probe, self.call(*id))]);
                let include = self.include(*id, function, &statements(&body), changed.lines_added);
                let _ = write!(text, " {id} => {},", arm(nth, include.clone()));
                // The function is about to lose its `const`. This finds a mutant that would not build with it.
                if let Some(constness) = &function.constness {
                    let signature =
                        constness.signature.replace(NAME_HOLE, &format!("__mutate_{id}_{}", function.entry));
                    let _ = write!(const_checks, " {signature} {{ const fn {HIT}(_: usize) {{}} {include} }}");
                }
            }
            let _ = write!(
                text,
                " _ => {} }} }}{const_checks}",
                arm(woven.len() + 1, format!("{{{}", statements(original)))
            );
        }
        Splice { range: function.entry..function.body.end, text }
    }

    /// Makes a file of a body's `statements` and closing brace, and gives the code that includes it.
    fn include(&mut self, owner: Id, function: &Function, statements: &str, lines_added: isize) -> String {
        let before = &self.original[..function.entry];
        let lines = before.matches('\n').count().saturating_add_signed(lines_added);
        let columns = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}').chars().count();
        let mut text = format!("{}{:>columns$}{statements}", "\n".repeat(lines), "{");
        if function.has_renamed_self {
            let mut splices = Vec::new();
            rename_self(text.parse().unwrap_or_default(), &mut splices);
            text = spliced(&text, 0..text.len(), &splices);
        }
        let path = self.folder.join(format!("{owner}-{:016x}.rs", Hash::of(&text).short()));
        let include = format!("include!({:?})", path.display().to_string());
        self.bodies.insert(path, text);
        include
    }
}

/// `iterator`, as the `nth` of `count` that one type holds. `path` leads to the woven file's own module.
fn one_of(path: &str, nth: usize, count: usize, iterator: String) -> String {
    match count / 2 {
        0 => iterator,
        half if nth < half => format!("{path}::Either::Left({})", one_of(path, nth, half, iterator)),
        half => format!("{path}::Either::Right({})", one_of(path, nth - half, count - half, iterator)),
    }
}

/// Renames `self` as `#[async_trait]` does. If that ever changes, the baseline's copy fails to build, and says so.
fn rename_self(code: TokenStream, splices: &mut Vec<Splice>) {
    let mut trees = code.into_iter().peekable();
    while let Some(tree) = trees.next() {
        let starts_path = matches!(trees.peek(), Some(TokenTree::Punct(next)) if next.as_char() == ':');
        match tree {
            TokenTree::Group(group) => rename_self(group.stream(), splices),
            TokenTree::Ident(word) if word == "self" && !starts_path => {
                splices.push(Splice { range: word.span().byte_range(), text: "__self".into() });
            }
            _ => {}
        }
    }
}

/// What goes after the last line of a file. Each file has its own, since nothing tells which crates it is part of.
fn support(name: &str, probes: usize, has_either: bool, context: &Context) -> String {
    let c_string = |path: PathBuf| Literal::byte_string(&[path.as_os_str().as_bytes(), b"\0"].concat()).to_string();
    let if_known = |words| if context.knows_unsafe_extern { words } else { "" };
    include_str!("support.rs.in")
        .replace("$EITHER", if has_either { include_str!("either.rs.in") } else { "" })
        .replace("$UNSAFE_OPEN", if_known("unsafe("))
        .replace("$UNSAFE_CLOSE", if_known(")"))
        .replace("$UNSAFE", if_known("unsafe"))
        .replace("$NAME", name)
        .replace("$SWITCH", SWITCH)
        .replace("$PROBES", PROBES)
        .replace("$READ", &(OFlags::RDONLY | OFlags::CLOEXEC).bits().to_string())
        .replace("$CREATE", &(OFlags::RDWR | OFlags::CREATE | OFlags::CLOEXEC).bits().to_string())
        .replace("$SIZE", &(8 * probes).to_string())
        .replace("$LOADED", &c_string(context.folders.loaded().join(name)))
        .replace("$STRAY", &c_string(context.folders.stray_probes()))
}
