//! Decides how each mutant can be woven, and whose fault it is when the woven code does not build.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use rayon::prelude::*;

use super::changed::{ChangedFunction, changed_functions};
use super::condition::comparison;
use super::constness::{Callers, ConstFn};
use super::context::Context;
use super::functions::{Attributes, Returns, functions};
use super::probe::Probe;
use super::render::{self, Part};
use crate::diagnostic::line_at;
use crate::language::interface::{Locate, Mutations};
use crate::language::toolchain::{CompileError, Location};
use crate::language::weave::{Blame, Id, Landmark, LandmarkKind, Mode, Weave, Weaver};
use crate::mutation::{FileChange, Mutation, SourcePath};
use crate::syntax::with_deep_stack;

/// The most bytes of copies in one function. Beyond that, the compiler's time grows faster than the code.
const FUNCTION_BYTES: usize = 512 << 10;

/// Knows the functions that each mutant changes.
pub(crate) struct RustWeaver<'a> {
    context: Context,
    mutants: BTreeMap<Id, Changes<'a>>,
    /// Where the copy of each source file is, and the folder from which the compiler names those.
    copies: HashMap<&'a SourcePath, PathBuf>,
    base: PathBuf,
}

struct Changes<'a> {
    functions: Vec<ChangedFunction<'a>>,
    /// Whether the mutant changes nothing else.
    is_complete: bool,
    /// Those of its functions that are `const`, and their callers. Such a function can read no switch, and without the
    /// word it is the same, unless the compiler has to evaluate it.
    losing_const: Vec<ConstFn<'a>>,
}

impl<'a> RustWeaver<'a> {
    pub fn new(context: Context, mutations: &Mutations<'a>, locate: Locate, base: PathBuf) -> Self {
        let is_weavable = |file: &&FileChange| {
            let path = file.path.relative();
            path.extension().is_some_and(|extension| extension == "rs") && !context.is_included(path, &file.original)
        };
        let files = mutations.values().flat_map(|mutation| &mutation.files).filter(is_weavable);
        let texts: HashMap<_, _> = files.map(|file| (&file.path, &file.original)).collect();
        let mutants = with_deep_stack(|| {
            let all: HashMap<_, _> = texts.par_iter().map(|(&path, text)| (path, functions(text))).collect();
            let mut callers = Callers::default();
            texts.iter().for_each(|(&path, &text)| callers.add(path, text, &all[path]));
            let analyse = |(&id, &mutation): (&Id, &&'a Mutation)| {
                let mut changes = Changes { functions: Vec::new(), is_complete: true, losing_const: Vec::new() };
                for file in &mutation.files {
                    let (changed, is_complete) =
                        changed_functions(file, all.get(&file.path).map_or(&[], Vec::as_slice), &context);
                    for constness in changed.iter().filter_map(|changed| changed.function.constness.clone()) {
                        changes.losing_const.extend(callers.of(&constness.name, &context));
                        changes.losing_const.push(ConstFn { file: &file.path, constness });
                    }
                    changes.functions.extend(changed);
                    changes.is_complete &= is_complete;
                }
                (id, changes)
            };
            mutations.par_iter().map(analyse).collect()
        });
        Self { copies: texts.into_keys().map(|path| (path, locate(path))).collect(), base, context, mutants }
    }

    fn functions(&self, id: Id) -> &[ChangedFunction<'a>] {
        &self.mutants[&id].functions
    }

    /// The probes that explain a mutant, with the function that each is in.
    fn landmark_probes(&self, id: Id) -> Vec<(Id, Probe, &ChangedFunction<'a>)> {
        let probes = self.functions(id).iter().flat_map(|changed| {
            let (old, new) = (changed.original_body(), changed.mutated_body());
            let compare = with_deep_stack(|| comparison(old, &new, &self.context));
            compare.into_iter().chain(changed.original_probes[1..].iter().cloned()).map(move |probe| (probe, changed))
        });
        let name = |(nth, (probe, changed))| (Id::new(&id.to_string(), &format!("{nth}")), probe, changed);
        probes.enumerate().map(name).collect()
    }

    /// The mutants in the build that change the function at `location`, be it in the source or in the baseline's body.
    fn mutants_at(&self, location: &Location, modes: &BTreeMap<Id, Mode>, weave: &Weave) -> Vec<Id> {
        let of_body =
            weave.files.iter().find(|(_, file)| location.file.starts_with(&file.bodies)).map(|(path, _)| path);
        let real = location.file.canonicalize().unwrap_or_default();
        let path = of_body.or_else(|| self.copies.iter().find(|(_, copy)| **copy == real).map(|(path, _)| *path));
        let holds = |ChangedFunction { file, function, .. }: &ChangedFunction| {
            let line = |offset| line_at(&file.original, offset);
            Some(&file.path) == path && (line(function.start)..=line(function.body.end)).contains(&location.line)
        };
        in_build(modes).filter(|&id| self.functions(id).iter().any(holds)).collect()
    }

    /// The mutants of the functions that lost their `const`, if the error is that one of them needs it.
    fn needing_const(&self, error: &CompileError, modes: &BTreeMap<Id, Mode>) -> Vec<Id> {
        let Some(message) = error.text.lines().next().and_then(|line| line.strip_prefix("error[E0015]")) else {
            return Vec::new();
        };
        let is_named = |it: &ConstFn| {
            message.split(['`', ':', '#']).any(|word| word == it.constness.name.trim_start_matches("r#"))
        };
        in_build(modes).filter(|id| self.mutants[id].losing_const.iter().any(is_named)).collect()
    }
}

fn in_build(modes: &BTreeMap<Id, Mode>) -> impl Iterator<Item = Id> {
    modes.iter().filter(|(_, mode)| **mode != Mode::Plain).map(|(id, _)| *id)
}

impl Weaver for RustWeaver<'_> {
    fn best_mode(&self, id: Id) -> Mode {
        let most = if self.is_fully_probed(id) { Mode::Woven } else { Mode::Probed };
        self.functions(id).iter().map(|changed| changed.best_mode.min(most)).min().unwrap_or(Mode::Plain)
    }

    fn is_fully_probed(&self, id: Id) -> bool {
        self.mutants[&id].is_complete
    }

    fn changes_signature(&self, id: Id) -> bool {
        !self.mutants[&id].losing_const.is_empty()
    }

    fn fitting(&self, ids: &[Id]) -> Vec<Id> {
        let mut used = HashMap::<_, usize>::new();
        let fits = |&id: &Id| {
            let sizes =
                || self.functions(id).iter().map(|it| ((&it.file.path, it.function.entry), it.function.body.len()));
            let has_room = sizes().all(|(function, _)| used.get(&function).is_none_or(|&used| used < FUNCTION_BYTES));
            sizes().filter(|_| has_room).for_each(|(function, size)| *used.entry(function).or_default() += size);
            has_room
        };
        ids.iter().copied().filter(fits).collect()
    }

    fn landmarks(&self, id: Id) -> Vec<Landmark> {
        let landmark = |(id, probe, changed): (Id, Probe, &ChangedFunction)| Landmark {
            probe: id,
            file: changed.file.path.clone(),
            line: line_at(&changed.file.original, changed.function.body.start + probe.start()),
            kind: if matches!(probe, Probe::Compare(..)) { LandmarkKind::Differs } else { LandmarkKind::Encloses },
        };
        self.landmark_probes(id).into_iter().map(landmark).collect()
    }

    fn weave(&self, modes: &BTreeMap<Id, Mode>, has_landmarks: bool) -> Weave {
        let mut files = BTreeMap::<_, Vec<_>>::new();
        for id in in_build(modes) {
            let landmarks = if has_landmarks { self.landmark_probes(id) } else { Vec::new() };
            for changed in self.functions(id) {
                let own = landmarks.iter().filter(|(.., function)| std::ptr::eq(*function, changed));
                let landmarks = own.map(|(id, probe, _)| (*id, probe.clone())).collect();
                files.entry(&changed.file.path).or_default().push(Part { id, mode: modes[&id], changed, landmarks });
            }
        }
        let render = |(path, parts): (&SourcePath, _)| {
            let known_as = self.copies[path].strip_prefix(&self.base).unwrap_or(&self.copies[path]);
            let losing_const =
                in_build(modes).flat_map(|id| &self.mutants[&id].losing_const).filter(|it| it.file == path);
            let keywords = losing_const.map(|it| it.constness.keyword.clone()).collect();
            let (file, bodies) = render::file(parts, keywords, known_as.to_owned(), &self.context);
            ((path.clone(), file), bodies)
        };
        let (files, bodies): (_, Vec<_>) = with_deep_stack(|| files.into_par_iter().map(render).unzip());
        Weave { files, bodies: bodies.into_iter().flatten().collect() }
    }

    fn blame(&self, modes: &BTreeMap<Id, Mode>, weave: &Weave, error: &CompileError) -> Blame {
        let needing_const = self.needing_const(error, modes);
        if !needing_const.is_empty() {
            return Blame::Weaving(needing_const.into_iter().map(|id| (id, Mode::Plain)).collect());
        }
        let owner = |location: &Location| {
            render::owner_of_body(&location.file, in_build(modes)).filter(|_| weave.bodies.contains_key(&location.file))
        };
        let owners: BTreeSet<_> = error.locations.iter().filter_map(owner).collect();
        let is_in_body = owner(&error.locations[0]).is_some() || error.text.contains("originates in the macro");
        // Inside a macro's closure or future, one body may fix the type that another must have.
        let is_bare = |id| self.functions(id).iter().all(|changed| changed.function.attributes == Attributes::Inert);
        // An iterator's items are inferred through our own type, so only a missing name or trait is surely its fault.
        let is_missing = ["E0277", "E0369", "E0425", "E0433", "E0599"]
            .iter()
            .any(|code| error.text.starts_with(&format!("error[{code}]")));
        let is_plain =
            |id| is_missing || self.functions(id).iter().all(|changed| changed.function.returns == Returns::Named);
        let suspects = match Vec::from_iter(owners)[..] {
            [id] if is_in_body && is_bare(id) && is_plain(id) => return Blame::Mutant(id),
            [] => error.locations.iter().flat_map(|location| self.mutants_at(location, modes, weave)).collect(),
            ref owners => owners.to_vec(),
        };
        let less = |id| (id, if modes[&id] == Mode::Woven { Mode::Probed } else { Mode::Plain });
        Blame::Weaving(suspects.into_iter().map(less).collect())
    }
}
