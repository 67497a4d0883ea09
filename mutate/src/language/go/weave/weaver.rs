//! Decides how each mutant can be woven, and whose fault it is when the woven code does not build.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use rayon::prelude::*;

use super::changed::{ChangedFunction, changed_functions};
use super::embedded::Embedded;
use super::function::{File, Function};
use super::render::{self, Part};
use super::site::Site;
use crate::diagnostic::line_at;
use crate::language::folders::Folders;
use crate::language::interface::{Locate, Mutations};
use crate::language::toolchain::{CompileError, Setting};
use crate::language::weave::{Blame, Id, Landmark, LandmarkKind, Mode, Weave, Weaver};
use crate::mutation::{Mutation, SourcePath};
use crate::syntax::with_deep_stack;

/// The most bytes of copies in one build. The compiler holds a whole package in memory.
const BUILD_BYTES: usize = 8 << 20;

/// Knows the functions that each mutant changes.
pub(crate) struct GoWeaver<'a> {
    folders: Folders,
    /// The copy of the folder in which commands run.
    dir: PathBuf,
    /// Each changed file, and where its copy is.
    files: HashMap<&'a SourcePath, (File, PathBuf)>,
    mutants: BTreeMap<Id, Changes<'a>>,
}

struct Changes<'a> {
    functions: Vec<ChangedFunction<'a>>,
    /// Whether the mutant changes nothing else.
    is_complete: bool,
}

impl<'a> GoWeaver<'a> {
    pub fn new(setting: &Setting, mutations: &Mutations<'a>, locate: Locate) -> Self {
        let changes = mutations.values().flat_map(|mutation| &mutation.files);
        let own = changes.filter(|file| file.path.relative().extension().is_some_and(|extension| extension == "go"));
        let mut texts: HashMap<_, _> = own.map(|file| (&file.path, (&file.original, locate(&file.path)))).collect();
        let embedded = Embedded::around(texts.values().map(|(_, copy)| copy.as_path()), setting);
        texts.retain(|_, (_, copy)| !embedded.contains(copy));
        let (files, mutants) = with_deep_stack(|| {
            let files: HashMap<_, _> = texts
                .into_par_iter()
                .filter_map(|(path, (text, copy))| Some((path, (File::read(text)?, copy))))
                .collect();
            let analyse = |(&id, &mutation): (&Id, &&'a Mutation)| {
                let mut changes = Changes { functions: Vec::new(), is_complete: true };
                for change in &mutation.files {
                    let (changed, is_complete) =
                        files.get(&change.path).map(|(file, _)| changed_functions(change, file)).unwrap_or_default();
                    changes.functions.extend(changed);
                    changes.is_complete &= is_complete;
                }
                (id, changes)
            };
            let mutants = mutations.par_iter().map(analyse).collect();
            (files, mutants)
        });
        Self { folders: setting.folders.clone(), dir: setting.dir.clone(), files, mutants }
    }

    fn functions(&self, id: Id) -> &[ChangedFunction<'a>] {
        &self.mutants[&id].functions
    }

    fn original(&self, changed: &ChangedFunction) -> &Function {
        &self.files[&changed.file.path].0.functions[changed.index]
    }

    /// The probes that explain a mutant, with the function that each is in.
    fn landmark_probes(&self, id: Id) -> Vec<(Id, &Site, &ChangedFunction<'a>)> {
        let sites = self.functions(id).iter().flat_map(|changed| {
            let is_landmark = |(nth, site): &(usize, &Site)| match site {
                Site::Condition(_, other) => *nth == 0 && other.is_some(),
                _ => *nth > 0,
            };
            changed.sites.iter().rev().enumerate().filter(is_landmark).map(move |(_, site)| (site, changed))
        });
        sites
            .enumerate()
            .map(|(nth, (site, changed))| (Id::new(&id.to_string(), &nth.to_string()), site, changed))
            .collect()
    }
}

fn in_build(modes: &BTreeMap<Id, Mode>) -> impl Iterator<Item = Id> {
    modes.iter().filter(|(_, mode)| **mode != Mode::Plain).map(|(id, _)| *id)
}

impl Weaver for GoWeaver<'_> {
    fn best_mode(&self, id: Id) -> Mode {
        let mode = |changed: &ChangedFunction| match changed.copy {
            Some(_) if self.is_fully_probed(id) => Mode::Woven,
            _ => Mode::Probed,
        };
        self.functions(id).iter().map(mode).min().unwrap_or(Mode::Plain)
    }

    fn is_fully_probed(&self, id: Id) -> bool {
        self.mutants[&id].is_complete
    }

    fn changes_signature(&self, _: Id) -> bool {
        false
    }

    fn fitting(&self, ids: &[Id]) -> Vec<Id> {
        let mut used = 0;
        let fits = |&id: &Id| {
            let has_room = used < BUILD_BYTES;
            used += self.functions(id).iter().map(|changed| self.original(changed).declaration.len()).sum::<usize>();
            has_room
        };
        ids.iter().copied().take_while(fits).collect()
    }

    fn landmarks(&self, id: Id) -> Vec<Landmark> {
        let landmark = |(probe, site, changed): (Id, &Site, &ChangedFunction)| Landmark {
            probe,
            file: changed.file.path.clone(),
            line: line_at(&changed.file.original, site.start()),
            kind: if matches!(site, Site::Condition(..)) { LandmarkKind::Differs } else { LandmarkKind::Encloses },
        };
        self.landmark_probes(id).into_iter().map(landmark).collect()
    }

    fn weave(&self, modes: &BTreeMap<Id, Mode>, has_landmarks: bool) -> Weave {
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for id in in_build(modes) {
            let landmarks = if has_landmarks { self.landmark_probes(id) } else { Vec::new() };
            for changed in self.functions(id) {
                let own = landmarks.iter().filter(|(.., function)| std::ptr::eq(*function, changed));
                let landmarks = own.map(|&(id, site, _)| (id, site)).collect();
                parts.entry(&changed.file.path).or_default().push(Part { id, mode: modes[&id], changed, landmarks });
            }
        }
        let render = |(path, parts): (&SourcePath, _)| {
            let (file, copy) = &self.files[path];
            let known_as = copy.strip_prefix(&self.dir).map_or(path.shown(), PathBuf::from);
            (path.clone(), render::file(parts, file, copy, known_as, &self.folders))
        };
        Weave { files: parts.into_iter().map(render).collect(), ..Weave::default() }
    }

    fn blame(&self, modes: &BTreeMap<Id, Mode>, weave: &Weave, error: &CompileError) -> Blame {
        let location = &error.locations[0];
        if let Some(id) = weave.files.values().find_map(|file| render::owner_of_copy(&location.file, file)) {
            return Blame::Mutant(id);
        }
        let holds = |changed: &ChangedFunction| {
            let (declaration, line) = (&self.original(changed).declaration, |at| line_at(&changed.file.original, at));
            self.files[&changed.file.path].1 == location.file
                && (line(declaration.start)..=line(declaration.end)).contains(&location.line)
        };
        let suspects = in_build(modes).filter(|&id| self.functions(id).iter().any(holds));
        Blame::Weaving(
            suspects.map(|id| (id, if modes[&id] == Mode::Woven { Mode::Probed } else { Mode::Plain })).collect(),
        )
    }
}
