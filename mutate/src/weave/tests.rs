//! Weaving against its definition: random functions with random mutants, each compiled both woven and as it is.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use super::{Id, Layout, Mode, PROBES, Rules, SWITCH, Weaver};
use crate::hash::Hash;
use crate::mutation::{FileChange, Mutation, SourcePath, Splice, difference};

const FUNCTIONS: usize = 12;
const MUTANTS_EACH: usize = 12;
const INPUTS: usize = 4;

/// How to write and build programs in one language.
pub(crate) struct Subject {
    /// The name of the woven file, and its text before the functions.
    pub file: [&'static str; 2],
    /// The forms of each sort of code. `#` and the letter of a sort is a hole, and `s` is a statement. The first form
    /// of a sort has no holes. `f` is a function named `NAME`, which takes a number and logs what it does.
    pub grammar: &'static [(char, &'static [&'static str])],
    /// Gives the rules for the project in a folder.
    pub rules: fn(&Path) -> Box<dyn Rules>,
    /// Builds `program` in a folder that has the woven file, given the code of more functions and the names of all. For
    /// each pair of arguments, which are a function's number and an input, the program prints that call's log on a line.
    pub build: fn(&Path, &str, &[String]) -> Command,
}

/// A form, and what is in its holes. A block, of the sort `b`, has any number of statements.
#[derive(Clone)]
struct Code {
    sort: char,
    form: &'static str,
    parts: Vec<Code>,
}

struct Generator<'s> {
    subject: &'s Subject,
    seed: Hash,
}

impl Generator<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.seed = self.seed.clone().and("next");
        self.seed.clone().short() as usize % limit
    }

    fn code(&mut self, sort: char, depth: usize) -> Code {
        if sort == 'b' {
            return Code { sort, form: "", parts: (0..self.below(depth + 1)).map(|_| self.code('s', depth)).collect() };
        }
        let forms = self.subject.grammar.iter().find(|(own, _)| *own == sort).unwrap().1;
        let form = if depth == 0 { forms[0] } else { forms[self.below(forms.len())] };
        let sorts = form.split('#').skip(1).map(|rest| rest.chars().next().unwrap());
        Code { sort, form, parts: sorts.map(|sort| self.code(sort, depth.saturating_sub(1))).collect() }
    }

    fn mutate(&mut self, code: &mut Code) {
        let (count, is_here) = (code.parts.len(), code.sort != 'f' && self.below(3) == 0);
        let at = self.below(count.max(1));
        match (code.sort, self.below(3)) {
            _ if count > 0 && !is_here => self.mutate(&mut code.parts[at]),
            ('b', 0) if count > 0 => _ = code.parts.drain(at..=at + self.below(count - at)),
            ('b', 1) if count > 1 => code.parts.swap(at, (at + 1) % count),
            ('b', _) => code.parts.insert(self.below(count + 1), self.code('s', 2)),
            (sort, 0) if count > 0 && code.parts[at].sort == sort => *code = code.parts[at].clone(),
            (sort, _) => *code = self.code(sort, 2),
        }
    }
}

impl Code {
    fn text(&self) -> String {
        if self.sort == 'b' {
            return self.parts.iter().map(|statement| format!("\n{}\n", statement.text())).collect();
        }
        let mut pieces = self.form.split('#');
        let start = pieces.next().unwrap().to_owned();
        pieces.zip(&self.parts).fold(start, |text, (rest, part)| text + &part.text() + &rest[1..])
    }

    fn function(&self, name: &str) -> String {
        self.text().replace("NAME", name) + "\n"
    }
}

/// Checks that each woven mutant logs what it does alone, and that a silent probe means that it logs what the original
/// does. Gives how many were woven, and how many calls only a probe for a difference showed to be the same.
pub(crate) fn check(subject: &Subject, seed: u64) -> [usize; 2] {
    let mut generator = Generator { subject, seed: Hash::of(seed.to_string()) };
    let functions: Vec<_> = (0..FUNCTIONS).map(|_| generator.code('f', 4)).collect();
    let texts: Vec<_> = functions.iter().enumerate().map(|(nth, code)| code.function(&format!("f{nth}"))).collect();
    let (path, original) = (SourcePath::Project(subject.file[0].into()), subject.file[1].to_owned() + &texts.concat());
    let original: Arc<str> = original.into();

    // The program's functions are the woven ones, the originals, and then each mutant's.
    let mut plain = functions.clone();
    let mut mutations = Vec::new();
    for nth in (0..FUNCTIONS).flat_map(|nth| [nth; MUTANTS_EACH]) {
        let mut code = functions[nth].clone();
        (0..=generator.below(4) / 3).for_each(|_| generator.mutate(&mut code));
        let mutated = original.replacen(&texts[nth], &code.function(&format!("f{nth}")), 1);
        let (range, new) = difference(&original, &mutated);
        let splices = vec![Splice { range, text: mutated[new].to_owned() }];
        let file = FileChange { path: path.clone(), original: original.clone(), splices };
        if file.changes_something() {
            mutations.push((
                Id::new(&plain.len().to_string(), ""),
                nth,
                FUNCTIONS + plain.len(),
                Mutation { files: vec![file] },
            ));
            plain.push(code);
        }
    }

    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    fs::write(folder.join(subject.file[0]), &*original).unwrap();
    let by_id: BTreeMap<_, _> = mutations.iter().map(|(id, .., mutation)| (*id, mutation)).collect();
    let weaver = Weaver::new((subject.rules)(folder), &by_id, Path::new("/"), &|path| folder.join(path.relative()));
    let modes = by_id.keys().map(|&id| (id, weaver.best_mode(id))).collect();
    let mut layout = Layout { modes, has_landmarks: true, has_comparisons: true, ..Layout::default() };
    layout.setbacks.widened.extend(by_id.keys().step_by(10));
    let weave = weaver.weave(&layout);
    let woven = &weave.files[&path].text;
    fs::write(folder.join(subject.file[0]), woven).unwrap();
    let names: Vec<_> = (0..FUNCTIONS + plain.len()).map(|nth| format!("f{nth}")).collect();
    let others: String = plain.iter().zip(&names[FUNCTIONS..]).map(|(code, name)| code.function(name)).collect();
    let built = (subject.build)(folder, &others, &names).current_dir(folder).output().unwrap();
    assert!(built.status.success(), "{}\n{woven}", String::from_utf8_lossy(&built.stderr));

    let run = |active: Id, calls: &[[usize; 2]]| {
        let probes = tempfile::tempdir().unwrap();
        let mut program = Command::new(folder.join("program"));
        program.args(calls.as_flattened().iter().map(usize::to_string));
        let ran = program.env(SWITCH, active.to_string()).env(PROBES, probes.path()).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        (
            String::from_utf8(ran.stdout).unwrap().lines().map(String::from).collect::<Vec<_>>(),
            weave.hits(probes.path()),
        )
    };
    let calls = |function| (0..INPUTS).map(move |input| [function, input]);
    let (logs, _) = run(Id::BASELINE, &Vec::from_iter((0..names.len()).flat_map(calls)));
    let logs: Vec<_> = logs.chunks(INPUTS).collect();
    assert_eq!(logs[..FUNCTIONS], logs[FUNCTIONS..2 * FUNCTIONS], "switched off:\n{woven}");
    let baselines: Vec<_> = (0..FUNCTIONS).flat_map(calls).map(|call| run(Id::BASELINE, &[call]).1).collect();

    let mut spared = 0;
    for (id, function, alone, mutation) in mutations.iter().filter(|(id, ..)| layout.is_woven(*id)) {
        let (woven_logs, own_hits) = run(*id, &Vec::from_iter(calls(*function)));
        assert_eq!(woven_logs, logs[*alone], "{}", mutation.diff());
        let baselines = &baselines[function * INPUTS..][..INPUTS];
        assert_eq!(
            own_hits.contains_key(id),
            baselines.iter().any(|hits| hits.contains_key(id)),
            "{}",
            mutation.diff()
        );
        for (input, hits) in baselines.iter().enumerate().filter(|(_, hits)| !hits.contains_key(&id.difference())) {
            assert_eq!(logs[*alone][input], logs[*function][input], "{}", mutation.diff());
            spared += usize::from(hits.contains_key(id));
        }
    }
    [layout.with(Mode::Woven).len(), spared]
}

/// How many bytes one mutant for each of a function's `lines` adds to its file. The `1` of each line becomes a `2`.
pub(crate) fn growth(subject: &Subject, [start, line, end]: [&str; 3], lines: usize) -> usize {
    let original: Arc<str> = format!("{}{start}{}{end}", subject.file[1], line.repeat(lines)).into();
    let path = SourcePath::Project(subject.file[0].into());
    let mutant = |(at, _): (usize, &str)| {
        let splices = vec![Splice { range: at..at + 1, text: "2".into() }];
        let files = vec![FileChange { path: path.clone(), original: original.clone(), splices }];
        (Id::new(&at.to_string(), ""), Mutation { files })
    };
    let mutations: Vec<_> = original.match_indices('1').map(mutant).collect();
    let by_id = mutations.iter().map(|(id, mutation)| (*id, mutation)).collect();
    let folder = Path::new("/nowhere");
    let weaver = Weaver::new((subject.rules)(folder), &by_id, Path::new("/"), &|path| folder.join(path.relative()));
    let modes: BTreeMap<_, _> = by_id.keys().map(|&id| (id, weaver.best_mode(id))).collect();
    assert!(modes.values().all(|mode| *mode == Mode::Woven));
    weaver.weave(&Layout { modes, ..Layout::default() }).files[&path].text.len() - original.len()
}
