//! Writes the text of a woven file.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::changed::ChangedFunction;
use super::function::File;
use super::site::Site;
use crate::language::folders::Folders;
use crate::language::weave::{Id, Mode, PROBES, SWITCH, WovenFile, counters};
use crate::mutation::{Splice, spliced};

const IMPORTS: &str = r#"; import _mutate_syscall "syscall"; import _mutate_unsafe "unsafe""#;

/// One mutant's part in one function.
pub(super) struct Part<'a> {
    pub id: Id,
    pub mode: Mode,
    pub changed: &'a ChangedFunction<'a>,
    /// Further probes for the baseline. One at a condition with another version fires when the two differ.
    pub landmarks: Vec<(Id, &'a Site)>,
}

/// Weaves `parts`, which are all in `file`. The compiler knows that as `known_as`, and it lies at `copy`.
pub(super) fn file(mut parts: Vec<Part>, file: &File, copy: &Path, known_as: PathBuf, folders: &Folders) -> WovenFile {
    parts.sort_by_key(|part| (part.changed.index, part.id));
    let source = parts[0].changed.file;
    let landmarks = parts.iter().flat_map(|part| &part.landmarks).map(|(id, _)| *id);
    let (name, probes) = counters(&source.path, parts.iter().map(|part| part.id).chain(landmarks));
    let bodies = folders.bodies().join(&name);
    let mut renderer = Renderer {
        name: &name,
        probes: &probes,
        splices: vec![Splice::insertion(file.header_end, IMPORTS.into())],
        copies: String::new(),
    };
    // Loggers show the name of a file and of its folder, so a copy keeps both.
    let last_names: PathBuf = copy.iter().skip(copy.iter().count().saturating_sub(2)).collect();
    for parts in parts.chunk_by(|one, other| one.changed.index == other.changed.index) {
        renderer.switch(parts, file, |id| bodies.join(id.to_string()).join(&last_names));
        parts.iter().for_each(|part| renderer.probes(part));
    }
    let Renderer { mut splices, copies, .. } = renderer;
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let text = spliced(&source.original, 0..source.original.len(), &splices)
        + &support(&name, probes.len(), folders)
        + &copies;
    WovenFile { text, name, bodies, known_as, probes }
}

/// The mutant whose copy of a function the compiler knows as `path`.
pub(super) fn owner_of_copy(path: &Path, file: &WovenFile) -> Option<Id> {
    let owner = path.strip_prefix(&file.bodies).ok()?.iter().next()?;
    file.probes.iter().copied().find(|id| *owner == *id.to_string())
}

struct Renderer<'a> {
    name: &'a str,
    probes: &'a [Id],
    /// The changes to the file's own text. Those at one place go in in this order.
    splices: Vec<Splice>,
    copies: String,
}

impl Renderer<'_> {
    fn counter(&self, probe: Id) -> usize {
        self.probes.partition_point(|&other| other < probe)
    }

    fn hit(&self, probe: Id) -> String {
        format!("{}_hit({})", self.name, self.counter(probe))
    }

    /// Makes the copies of one function, and has it call the one that is on.
    fn switch(&mut self, parts: &[Part], file: &File, path_of: impl Fn(Id) -> PathBuf) {
        let function = &file.functions[parts[0].changed.index];
        let Some(call) = &function.call else { return };
        let mut cases = String::new();
        for Part { id, changed, .. } in parts.iter().filter(|part| part.mode == Mode::Woven) {
            let Some(copy) = &changed.copy else { continue };
            let name = format!("{}_{id}_{}", self.name, changed.index);
            let text = copy.text(&changed.file.original, function, &name, &self.hit(*id));
            let _ = write!(self.copies, "\n//line {}:{}:1\n{text}\n", path_of(*id).display(), copy.line);
            let _ = write!(cases, " case {id}: {}{name}{};", call.before, call.after);
        }
        if !cases.is_empty() {
            self.splices.extend(call.names.iter().cloned());
            let switch = format!(" switch {}_active() {{{cases} }};", self.name);
            self.splices.push(Splice::insertion(function.body.range.start + 1, switch));
        }
    }

    /// Adds the baseline's probes for one mutant.
    fn probes(&mut self, part: &Part) {
        self.splices.extend(part.changed.sites.last().map(|site| site.probe(&self.hit(part.id))).unwrap_or_default());
        for (probe, site) in &part.landmarks {
            self.splices.extend(match site {
                Site::Condition(range, Some(other)) => {
                    // All that is added at the end of a condition is a closing parenthesis, so any order will do there.
                    let open =
                        format!(" {}_differs({}, func() bool {{ return {other} }}, ", self.name, self.counter(*probe));
                    vec![Splice::insertion(range.start, open), Splice::insertion(range.end, ")".into())]
                }
                site => site.probe(&self.hit(*probe)),
            });
        }
    }
}

/// What goes after the last line of a file. Each file has its own, since build tags may leave out any other.
fn support(name: &str, probes: usize, folders: &Folders) -> String {
    // A JSON string is a Go string.
    let string = |path: PathBuf| serde_json::Value::from(path.to_string_lossy()).to_string();
    include_str!("support.go.in")
        .replace("$NAME", name)
        .replace("$COUNT", &probes.to_string())
        .replace("$SWITCH", SWITCH)
        .replace("$PROBES", PROBES)
        .replace("$LOADED", &string(folders.loaded().join(name)))
        .replace("$STRAY", &string(folders.stray_probes()))
}
