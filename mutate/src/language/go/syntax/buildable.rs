//! Keeps what a mutant does by the way out of its verdict: names that it leaves unused, and lines that it moves.
//!
//! What is added stays on its line, and does nothing when it runs.

use std::collections::HashSet;

use tree_sitter::Node;

use super::outline::{declared_names, specs};
use super::tree::{Tree, children, descendants, fields, parts};
use crate::diagnostic::line_at;
use crate::mutation::{Splice, spliced};

/// The `mutated` file as it is to be compiled, if both versions parse.
pub(super) fn file(original: &str, mutated: &str) -> Option<String> {
    let (old, new) = (Tree::of_file(original).ok()?, Tree::of_file(mutated).ok()?);
    let unchanged: HashSet<_> = parts(old.root()).into_iter().map(|declaration| old.code(declaration)).collect();
    let changed = parts(new.root()).into_iter().filter(|declaration| !unchanged.contains(new.code(*declaration)));
    let mut splices: Vec<_> = changed.flat_map(|declaration| uses(&new, declaration)).collect();
    splices.extend(blanked_imports(&old, &new).into_iter().chain(line_directives(&old, &new)));
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    Some(spliced(mutated, 0..mutated.len(), &splices))
}

/// Gives the code below a changed declaration its old line numbers, as it has when woven. A logger may show them.
fn line_directives(old: &Tree, new: &Tree) -> Vec<Splice> {
    let (before, after) = (parts(old.root()), parts(new.root()));
    let pairs = before.iter().zip(&after).filter(|_| before.len() == after.len());
    let resized = pairs.filter(|(was, is)| old.code(**was).lines().count() != new.code(**is).lines().count());
    let directive = |(was, is): (&Node, &Node)| {
        Splice::insertion(new.range(*is).end, format!("/*line :{}:2*/", line_at(old.text, old.range(*was).end)))
    };
    resized.map(directive).collect()
}

/// The changes that use each variable of a `declaration`, and take out its unused labels.
pub(in crate::language::go) fn uses(tree: &Tree, declaration: Node) -> Vec<Splice> {
    let mut splices = Vec::new();
    let mut insert = |places: Vec<usize>, declaring: Option<Node>, word: fn(&str) -> String| {
        let text: String = declaring
            .into_iter()
            .flat_map(variables)
            .map(|it| tree.code(it))
            .filter(|it| *it != "_")
            .map(word)
            .collect();
        splices.extend(places.into_iter().map(|at| Splice::insertion(at, text.clone())));
    };
    let (after, within) = (|name: &str| format!("; _ = {name}"), |name: &str| format!(" _ = {name};"));
    for node in descendants(declaration) {
        let starts =
            |holders: Vec<Node>| holders.into_iter().filter_map(|holder| start_of_statements(tree, holder)).collect();
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "statement_list" | "labeled_statement" => {
                for statement in parts(node).into_iter().filter(|part| part.kind().ends_with("var_declaration")) {
                    insert(vec![tree.range(statement).end], Some(statement), after);
                }
            }
            "if_statement" => insert(starts(fields(node, "consequence")), field("initializer"), within),
            "for_statement" => {
                let header = node.named_child(0).map(|it| it.child_by_field_name("initializer").unwrap_or(it));
                insert(starts(fields(node, "body")), header, within);
            }
            "expression_switch_statement" | "type_switch_statement" => {
                let cases = || parts(node).into_iter().filter(|part| part.kind().ends_with("_case")).collect();
                [field("initializer"), Some(node)].into_iter().for_each(|it| insert(starts(cases()), it, within));
            }
            "communication_case" => insert(starts(vec![node]), field("communication"), within),
            _ => {}
        }
    }
    splices.retain(|splice| !splice.text.is_empty());
    splices.extend(unused_labels(tree, declaration));
    splices
}

fn variables(node: Node) -> Vec<Node> {
    if node.kind() == "var_declaration" {
        specs(node).into_iter().flat_map(declared_names).collect()
    } else {
        declared_names(node)
    }
}

/// Just after the brace of a block, or the colon of a case.
fn start_of_statements(tree: &Tree, holder: Node) -> Option<usize> {
    children(holder).into_iter().find(|child| ["{", ":"].contains(&child.kind())).map(|sign| tree.range(sign).end)
}

fn unused_labels(tree: &Tree, declaration: Node) -> Vec<Splice> {
    let mentions: Vec<_> =
        descendants(declaration).filter(|it| it.kind() == "label_name").map(|it| tree.code(it)).collect();
    let removal = |statement: Node| {
        let (label, colon) = (statement.child(0)?, statement.child(1)?);
        let is_unused = mentions.iter().filter(|name| **name == tree.code(label)).count() == 1;
        is_unused.then(|| Splice { range: tree.range(label).start..tree.range(colon).end, text: String::new() })
    };
    descendants(declaration).filter(|node| node.kind() == "labeled_statement").filter_map(removal).collect()
}

/// Gives the blank name to each import that `old` uses and `new` does not.
fn blanked_imports(old: &Tree, new: &Tree) -> Vec<Splice> {
    let lost = &qualifiers(old) - &qualifiers(new);
    let blank = |spec: Node| {
        let (name, path) = (spec.child_by_field_name("name"), spec.child_by_field_name("path")?);
        let is_lost = match name {
            Some(name) => lost.contains(new.code(name)),
            None => lost.iter().any(|name| is_named(new.code(path).trim_matches(['"', '`']), name)),
        };
        is_lost.then(|| Splice { range: new.range(spec).start..new.range(path).start, text: "_ ".into() })
    };
    let imports = parts(new.root()).into_iter().filter(|declaration| declaration.kind() == "import_declaration");
    imports.flat_map(specs).filter_map(blank).collect()
}

/// The names before a dot, but for those that an earlier variable of their declaration may hide.
fn qualifiers<'a>(tree: &Tree<'a>) -> HashSet<&'a str> {
    let mut qualifiers = HashSet::new();
    for declaration in parts(tree.root()) {
        let mut hidden = Vec::new();
        for node in descendants(declaration) {
            if ["selector_expression", "qualified_type"].contains(&node.kind()) {
                let name = node.child(0).map_or("", |name| tree.code(name));
                let is_hidden = |(other, from): &(&str, usize)| *other == name && *from <= node.start_byte();
                qualifiers.extend((node.kind() == "qualified_type" || !hidden.iter().any(is_hidden)).then_some(name));
            } else if node.kind() != "field_declaration" {
                hidden.extend(declared_names(node).into_iter().map(|name| (tree.code(name), node.end_byte())));
            }
        }
    }
    qualifiers
}

/// Whether the package at `path` has this `name`, by convention: `yaml.v3`, `go-sqlite3` and `raft/v3` keep only one word.
fn is_named(path: &str, name: &str) -> bool {
    let is_version =
        |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok()) && *part != name;
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or_default();
    let word = last.trim_start_matches("go-").trim_end_matches("-go").split('.').next().unwrap_or_default();
    path != "C" && word.replace('-', "") == name
}
