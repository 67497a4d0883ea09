//! Weaves many mutants into one program.
//!
//! A function gets a copy of each mutated body on its opening line, so that every line keeps its number:
//!
//! ```text
//! fn half(n: u32) -> u32 { match active() { 7 => { cold(); return { reach(7); n / 3 }; } _ => {} };
//!     n / 2
//! }
//! ```

mod constness;
mod flatten;
mod functions;
mod plan;
mod probe;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::cargo::{CompileError, Span};
use crate::hash::Hash;
use crate::syntax::with_deep_stack;
use crate::worktree::{Home, Overlay};
use constness::Constness;
use plan::{FilePlan, Graft};
pub(crate) use plan::{Plan, plan_all};

/// The variable that switches a mutant on.
pub(crate) const SWITCH: &str = "MUTATE_ACTIVE";

/// Names a mutant inside a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(u64);

impl Id {
    /// No mutant at all.
    pub(crate) const BASELINE: Self = Self(0);

    /// An id that does not depend on the other mutants, so that their files need no rebuild when it comes or goes.
    pub(crate) fn new(name: &str, digest: &str) -> Self {
        Self(Hash::of(name).and(digest).short() >> 2 | 2)
    }

    /// The file that a probe creates when the mutated code is reached.
    pub(crate) fn reach_mark(self, home: &Home) -> PathBuf {
        home.join(REACHED).join(self.to_string())
    }
}

impl std::fmt::Display for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// The folder for the marks that built code leaves during one command.
pub(super) const REACHED: &str = "reached";
/// The folder for the marks of code that ran in a build. They last, since a warm build does not run it again.
pub(super) const UNSWITCHED: &str = "unswitched";

/// Whether woven code of `plan`'s files has ever run without the switch, as in a build script, a proc macro or a child
/// with a cleared environment. There it would play the baseline, whichever mutant is on trial.
pub(crate) fn escapes_switch(plan: &Plan, home: &Home) -> bool {
    let is_marked = |name: String| [UNSWITCHED, REACHED].iter().any(|marks| home.join(marks).join(&name).exists());
    plan.files.iter().any(|file| is_marked(module_name(&file.path, home)))
}

fn module_name(path: &Path, home: &Home) -> String {
    format!("__mutate_{:08x}", Hash::of(home.mirror(path).as_os_str().as_bytes()).short() >> 32)
}

/// What goes after the last line of a file. Each file has its own, since nothing tells which crates a file is part of.
fn support(path: &Path, home: &Home) -> String {
    let literal = |marks| format!("{:?}", home.join(marks).display().to_string());
    include_str!("support.rs.in")
        .replace("$NAME", &module_name(path, home))
        .replace("$SWITCH", SWITCH)
        .replace("$IN_BUILD", super::wrapper::CHAINED)
        .replace("$REACHED", &literal(REACHED))
        .replace("$UNSWITCHED", &literal(UNSWITCHED))
}

/// The files of one mutant built on its own, with a probe before each change that can have one.
pub(crate) fn probed(plan: &Plan, home: &Home) -> Overlay {
    let render = |file: &FilePlan| {
        let module = module_name(&file.path, home);
        let mut text = file.change.mutated();
        for graft in file.grafts.iter().rev() {
            let body = graft.mutated_range.clone();
            text.replace_range(body.clone(), &graft.with_probe(&text[body], &module, plan.id));
        }
        // Also where there is no probe: if `std` came and went in a `no_std` crate, each build would start from nothing.
        let is_rust = file.path.extension().is_some_and(|extension| extension == "rs");
        (file.path.clone(), if is_rust { text + &support(&file.path, home) } else { text })
    };
    plan.files.iter().map(render).collect()
}

/// Whether the errors of a probed build might go away without the probes. A probe is a call that returns nothing, so
/// it cannot make a type lack a trait or a method, nor hide any name but those of its own path.
pub(crate) fn may_blame_probes(errors: &[CompileError]) -> bool {
    const LACKS: [&str; 5] = ["E0277", "E0369", "E0425", "E0433", "E0599"];
    let is_mutants_own = |CompileError { code, message, .. }: &CompileError| {
        LACKS.contains(&code.as_str()) && !message.contains("__mutate_") && !message.contains("`super`")
    };
    let mut located = errors.iter().filter(|error| !error.labelled.is_empty()).peekable();
    located.peek().is_none() || !located.all(is_mutants_own)
}

/// The files of one mutant, exactly as declared.
pub(crate) fn plain(plan: &Plan) -> Overlay {
    plan.files.iter().map(|file| (file.path.clone(), file.change.mutated())).collect()
}

/// Deals `plans` into as few builds as keep every function small enough to compile well.
pub(crate) fn batches<'a>(plans: &[&'a Plan<'a>]) -> Vec<Vec<&'a Plan<'a>>> {
    const FUNCTION_BYTES: usize = 512 << 10;
    let mut batches: Vec<(Vec<_>, BTreeMap<_, usize>)> = Vec::new();
    for &plan in plans {
        let sizes =
            || plan.grafts().map(|(file, graft)| ((&file.path, graft.function.entry), graft.mutated_range.len()));
        let has_room =
            |used: &BTreeMap<_, _>| sizes().all(|(key, _)| used.get(&key).is_none_or(|&used| used < FUNCTION_BYTES));
        let at = batches.iter().position(|(_, used)| has_room(used)).unwrap_or(batches.len());
        batches.resize_with(batches.len().max(at + 1), Default::default);
        batches[at].0.push(plan);
        sizes().for_each(|(key, size)| *batches[at].1.entry(key).or_default() += size);
    }
    batches.into_iter().map(|(batch, _)| batch).collect()
}

/// The woven files of one build.
pub(crate) struct Weave {
    pub(crate) overlay: Overlay,
    regions: BTreeMap<PathBuf, Vec<Region>>,
    /// The names of the functions that lost their `const`, each with one of its mutants.
    no_longer_const: Vec<(String, Id)>,
}

/// A stretch of a woven file.
struct Region {
    bytes: Range<usize>,
    owner: Owner,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    /// One mutant's copy of a body.
    Copy(Id),
    /// The switch, the original body or a `const` twin of a function with these mutants.
    Function(Vec<Id>),
}

impl Owner {
    fn ids(&self) -> &[Id] {
        match self {
            Self::Copy(id) => std::slice::from_ref(id),
            Self::Function(ids) => ids,
        }
    }
}

/// Whose fault a compile error is.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Blame {
    /// It lies within one mutant's own code, which would not build alone either.
    Certain(Id),
    /// It touches these mutants, and weaving may be the cause. Only their own builds can tell.
    Suspected(Vec<Id>),
}

impl Weave {
    pub(crate) fn new(plans: &[&Plan], home: &Home) -> Self {
        let (mut files, mut no_longer_const) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for plan in plans {
            for (file, graft) in plan.grafts() {
                files.entry(&file.path).or_default().push((plan.id, file, graft));
                let name = graft.function.constness.as_ref().map(|it| &file.change.original[it.name.clone()]);
                no_longer_const.extend(name.map(|name| (name.trim_start_matches("r#").to_owned(), plan.id)));
            }
        }
        let weave = |(path, grafts): (&PathBuf, _)| {
            let (text, regions) = weave_file(grafts, &module_name(path, home));
            ((path.clone(), text + &support(path, home)), (path.clone(), regions))
        };
        let (overlay, regions) = with_deep_stack(|| files.into_par_iter().map(weave).unzip());
        Self { overlay, regions, no_longer_const }
    }

    pub(crate) fn blame(&self, error: &CompileError) -> Blame {
        let needed_as_const = self.needed_as_const(error);
        if !needed_as_const.is_empty() {
            return Blame::Suspected(needed_as_const);
        }
        let owners = |spans: &[Span]| spans.iter().filter_map(|span| self.owner_at(span)).collect::<BTreeSet<_>>();
        let (primary, labelled, noted) = (owners(&error.primary), owners(&error.labelled), owners(&error.noted));
        // Inside a macro's closure, one copy may fix the type that another must return. A note then points to it.
        let clashes = error.code == "E0308" && !noted.is_subset(&primary);
        match primary.first() {
            Some(Owner::Copy(id)) if labelled.len() == 1 && !clashes => Blame::Certain(*id),
            _ => Blame::Suspected(
                if labelled.is_empty() { noted } else { labelled }.into_iter().flat_map(Owner::ids).copied().collect(),
            ),
        }
    }

    /// The mutants of the functions that lost their `const`, if the error is that one of them needs it.
    fn needed_as_const(&self, error: &CompileError) -> Vec<Id> {
        let is_named = |name: &str| {
            error.code == constness::NOT_CONST && error.message.split(['`', ':', '#']).any(|word| word == name)
        };
        self.no_longer_const.iter().filter(|(name, _)| is_named(name)).map(|&(_, id)| id).collect()
    }

    /// A file is known by the text of the span's line: its name is relative to a folder that cargo does not report.
    fn owner_at(&self, span: &Span) -> Option<&Owner> {
        self.regions.iter().find_map(|(path, regions)| {
            let region = regions.iter().find(|region| region.bytes.contains(&span.byte))?;
            let text = &self.overlay[path];
            let line_start = text.get(..span.byte)?.rfind('\n').map_or(0, |at| at + 1);
            let line = text[line_start..].lines().next()?;
            (Span::line_hash(line) == span.line).then_some(&region.owner)
        })
    }
}

fn weave_file(mut grafts: Vec<(Id, &FilePlan, &Graft)>, module: &str) -> (String, Vec<Region>) {
    grafts.sort_by_key(|(id, _, graft)| (graft.function.entry, *id));
    let original = &*grafts[0].1.change.original;
    let (mut text, mut regions, mut copied) = (String::new(), Vec::new(), 0);
    for grafts in grafts.chunk_by(|(_, _, one), (_, _, other)| one.function.entry == other.function.entry) {
        let function = &grafts[0].2.function;
        let path = function.path_to(module);
        if let Some(Constness { keyword, .. }) = &function.constness {
            text.push_str(&original[copied..keyword.start]);
            copied = keyword.end;
        }
        text.push_str(&original[copied..function.entry]);
        let switch = text.len();
        let _ = write!(text, " match {path}::active() {{");
        for (id, file, graft) in grafts {
            let start = text.len();
            let body = graft.with_probe(&graft.mutated_body(file.change), module, *id);
            let copy = flatten::one_line(&format!("{{{}", &body[function.entry - function.body.start..]));
            proc_macro2::extra::invalidate_current_thread_spans();
            let _ = write!(text, " {id} => {{ {path}::cold(); return {copy}; }}");
            regions.push(Region { bytes: start..text.len(), owner: Owner::Copy(*id) });
        }
        text.push_str(" _ => {} };");
        text.push_str(&original[function.entry..function.body.end]);
        // The copies come first in the list, and so win where they overlap with this.
        let owner = Owner::Function(grafts.iter().map(|(id, ..)| *id).collect());
        regions.push(Region { bytes: switch..text.len(), owner });
        if let Some(constness) = &function.constness {
            for (id, file, graft) in grafts {
                let (start, name) = (text.len(), format!("{module}_{id}_{}", function.entry));
                text += &constness.twin(original, function.body.start, &name, &graft.mutated_body(file.change));
                regions.push(Region { bytes: start..text.len(), owner: Owner::Function(vec![*id]) });
            }
        }
        copied = function.body.end;
    }
    (text + &original[copied..], regions)
}
