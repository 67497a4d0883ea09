//! Works out which module each file is, as rustc does, and so which files hold only tests.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::outline::{self, ModuleDeclaration};
use crate::files::normalize;
use crate::syntax::{Module, Outline, Segment, Source, SyntaxError};

/// Where a file sits in its crate.
#[derive(Clone, Debug)]
struct Position {
    /// The crate, and then each module down to this one.
    names: Vec<String>,
    is_test_only: bool,
    /// Whether a `mod` leads here. If not, the rest is a guess from the file's path.
    is_declared: bool,
}

/// The module and the outline of each of `files`.
pub(super) fn read(files: &[Source]) -> Vec<(Module, Result<Outline, SyntaxError>)> {
    let outlines: Vec<_> = files.par_iter().map(|file| outline::read(file.text)).collect();
    let mut declarations: BTreeMap<_, _> = (files.iter().zip(&outlines))
        .map(|(file, outline)| (file.location, outline.as_ref().map_or(&[][..], |(_, modules)| modules)))
        .collect();
    // Files outside the sources may declare these as tests, or under other names.
    let parents = files.iter().flat_map(|file| possible_parents(file.location, file.top));
    let parents: BTreeSet<_> = parents.filter(|parent| !declarations.contains_key(parent.as_path())).collect();
    let read = |file: &Path| Some(outline::read(&fs::read_to_string(file).ok()?).ok()?.1);
    let outside: Vec<_> = parents.par_iter().filter_map(|file| Some((file.as_path(), read(file)?))).collect();
    declarations.extend(outside.iter().map(|(file, modules)| (*file, &modules[..])));

    let positions = resolve(&declarations);
    let roots: HashSet<_> =
        positions.keys().filter(|file| is_crate_root(file)).flat_map(|file| file.parent()).collect();
    let module = |file: &Path| {
        let Position { names, is_test_only, is_declared } = positions[file].clone();
        // Perhaps a fragment for `include!`, or a leftover.
        let is_unused = !is_declared && !is_crate_root(file) && file.ancestors().any(|folder| roots.contains(folder));
        Module { names, is_test_only, is_unused }
    };
    files.iter().zip(outlines).map(|(file, outline)| (module(file.location), outline.map(|read| read.0))).collect()
}

/// The files that may declare `file` or a module above it, and lie in `top`.
fn possible_parents(file: &Path, top: &Path) -> Vec<PathBuf> {
    let folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    let names = |folder: &Path| {
        [folder.join("lib.rs"), folder.join("main.rs"), folder.join("mod.rs"), folder.with_extension("rs")]
    };
    folders.flat_map(names).filter(|parent| parent.starts_with(top)).collect()
}

fn is_crate_root(file: &Path) -> bool {
    file.ends_with("lib.rs") || file.ends_with("main.rs")
}

/// The position of each of `files`, given the modules that each declares.
fn resolve(files: &BTreeMap<&Path, &[ModuleDeclaration]>) -> BTreeMap<PathBuf, Position> {
    let mut modules = BTreeMap::<PathBuf, Position>::new();
    // Parents come before their children, so that only a file that nothing declares starts a tree.
    let mut starts: Vec<_> = files.keys().copied().collect();
    starts.sort_by_key(|file| (!is_crate_root(file), file.components().count(), !file.ends_with("mod.rs")));
    for start in starts {
        if modules.contains_key(start) {
            continue;
        }
        let guess = guess(start);
        let owns_folder = guess.names.len() == 1 || start.ends_with("mod.rs");
        let mut queue = VecDeque::from([(start.to_owned(), guess, owns_folder)]);
        while let Some((file, module, owns_folder)) = queue.pop_front() {
            // A file that is declared twice is test code only if it is both times.
            let is_better = |known: &Position| {
                !known.is_declared && module.is_declared || known.is_test_only && !module.is_test_only
            };
            let Some(&declarations) = files.get(file.as_path()).filter(|_| modules.get(&file).is_none_or(is_better))
            else {
                continue;
            };
            for declared in declarations {
                let child = Position {
                    names: [&module.names[..], &declared.names].concat(),
                    is_test_only: module.is_test_only || declared.is_test_only,
                    is_declared: true,
                };
                queue.extend(
                    locations(&file, owns_folder, declared).into_iter().map(|(file, owns)| (file, child.clone(), owns)),
                );
            }
            modules.insert(file, module);
        }
    }
    modules
}

/// Where `declared` in `file` may be, and whether each such file keeps its own modules beside it, like `mod.rs`.
fn locations(file: &Path, owns_folder: bool, declared: &ModuleDeclaration) -> Vec<(PathBuf, bool)> {
    let beside = file.parent().unwrap_or(file);
    let folder = if owns_folder { beside.to_owned() } else { file.with_extension("") }.join(&declared.folder);
    if declared.paths.is_empty() {
        let name = declared.names.last().map_or("", String::as_str);
        return vec![
            (normalize(folder.join(format!("{name}.rs"))), false),
            (normalize(folder.join(name).join("mod.rs")), true),
        ];
    }
    let base = if declared.folder.as_os_str().is_empty() { beside } else { &folder };
    declared.paths.iter().map(|path| (normalize(base.join(path)), true)).collect()
}

/// The module that cargo's conventions make of `file`.
fn guess(file: &Path) -> Position {
    let package = file.ancestors().find(|folder| folder.join("Cargo.toml").is_file());
    let folder =
        package.or_else(|| file.ancestors().find(|folder| folder.ends_with("src"))?.parent()).or(file.parent());
    let within = folder.and_then(|folder| file.strip_prefix(folder).ok()).unwrap_or(file).with_extension("");
    let parts: Vec<_> = within.iter().map(|part| part.to_string_lossy()).collect();
    let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
    let package_name = package.and_then(package_name).unwrap_or_else(|| Segment::ROOT.to_owned());
    let mut names = match &parts[..] {
        ["src", "bin", own @ ..] | ["tests" | "benches" | "examples", own @ ..] if !own.is_empty() => own.to_vec(),
        ["src", inner @ ..] | inner => [&[package_name.as_str()], inner].concat(),
    };
    if names.len() > 1 {
        names.pop_if(|last| matches!(*last, "lib" | "main" | "mod"));
    }
    Position {
        names: names.iter().map(|name| name.replace('-', "_")).collect(),
        is_test_only: package.is_some() && matches!(parts[..], ["tests" | "benches", _, ..]),
        is_declared: false,
    }
}

fn package_name(folder: &Path) -> Option<String> {
    let manifest: toml_edit::DocumentMut = fs::read_to_string(folder.join("Cargo.toml")).ok()?.parse().ok()?;
    ["lib", "package"].iter().find_map(|table| manifest.get(table)?.get("name")?.as_str()).map(str::to_owned)
}
