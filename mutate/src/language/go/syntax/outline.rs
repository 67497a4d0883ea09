//! Lists what a file declares.

use std::sync::OnceLock;

use tree_sitter::Node;

use super::tree::{Tree, descendants, fields, parts};
use crate::syntax::{Item, ItemKind, ItemPath, Module, Outline, Segment, Source, SyntaxError};

/// The module and the outline of a file. The go command leaves out files by the rules of `go help packages`.
pub(super) fn of_source(source: &Source) -> (Module, Result<Outline, SyntaxError>) {
    let path = source.location.strip_prefix(source.top).unwrap_or(source.location);
    let names = || path.iter().map(|name| name.to_string_lossy());
    let is_test_only = names().any(|name| name == "testdata" || name.ends_with("_test.go"));
    let is_unused =
        names().any(|name| name.starts_with('_')) || source.text.lines().any(|it| it == "//go:build ignore");
    let (outline, package) = match if is_test_only { Ok(Default::default()) } else { read(source.text) } {
        Ok((outline, package)) => (Ok(outline), package),
        Err(error) => (Err(error), String::new()),
    };
    (Module { names: vec![package], is_test_only, is_unused }, outline)
}

/// The outline of a file, and the name of its package.
pub(super) fn read(text: &str) -> Result<(Outline, String), SyntaxError> {
    let tree = Tree::of_file(text)?;
    let (mut reader, mut package) = (Reader { tree: &tree, items: Vec::new() }, "");
    for declaration in parts(tree.root()) {
        match declaration.kind() {
            "package_clause" => package = parts(declaration).first().map_or("", |name| tree.code(*name)),
            "function_declaration" | "method_declaration" => reader.function(declaration),
            "const_declaration" | "var_declaration" | "type_declaration" | "import_declaration" => {
                reader.specs(declaration)
            }
            _ => return Err(SyntaxError { message: "expected a declaration".into(), range: tree.range(declaration) }),
        }
    }
    let names = descendants(tree.root()).flat_map(declared_names).map(|name| tree.range(name));
    let mut names: Vec<_> = names.collect();
    names.sort_by_key(|name| name.start);
    Ok((Outline { items: reader.items, names, tests: Vec::new() }, package.to_owned()))
}

/// The names that `node` itself declares.
pub(super) fn declared_names(node: Node) -> Vec<Node> {
    let list = |field| node.child_by_field_name(field).map(parts).unwrap_or_default();
    let is_short = || node.child(1).is_some_and(|sign| sign.kind() == ":=");
    match node.kind() {
        "short_var_declaration" | "range_clause" | "receive_statement" if is_short() => list("left"),
        "type_switch_statement" => list("alias"),
        "qualified_type" | "import_spec" => Vec::new(),
        _ => fields(node, "name"),
    }
}

/// The specs of a `const`, `var`, `type` or `import`, be they in a group or not.
pub(super) fn specs(declaration: Node) -> Vec<Node> {
    parts(declaration)
        .into_iter()
        .flat_map(|part| if part.kind().ends_with("_list") { parts(part) } else { vec![part] })
        .collect()
}

struct Reader<'a> {
    tree: &'a Tree<'a>,
    items: Vec<Item>,
}

impl Reader<'_> {
    fn add(&mut self, names: &[&str], kind: ItemKind, body: Node) {
        let path = ItemPath(names.iter().copied().map(Segment::named).collect());
        self.items.push(Item { path, kind, body: self.tree.range(body), is_nested: false, tree: OnceLock::new() });
    }

    fn function(&mut self, function: Node) {
        let receiver = function.child_by_field_name("receiver");
        let owner = receiver.and_then(|it| descendants(it).find(|part| part.kind() == "type_identifier"));
        let names: Vec<_> =
            owner.into_iter().chain(fields(function, "name")).map(|name| self.tree.code(name)).collect();
        self.add(&names, ItemKind::Declaration, function);
        fields(function, "body").into_iter().for_each(|body| self.add(&names, ItemKind::Function, body));
    }

    /// A group goes by the name of its first spec, and each spec by its own.
    fn specs(&mut self, declaration: Node) {
        let is_group =
            declaration.child(1).is_some_and(|second| second.kind() == "(" || second.kind().ends_with("_list"));
        for (nth, spec) in specs(declaration).into_iter().enumerate() {
            let names: Vec<_> = declared_names(spec).into_iter().map(|name| self.tree.code(name)).collect();
            let name = [names.first().copied().unwrap_or("import")];
            if nth == 0 {
                let has_members = is_group || declaration.kind() == "type_declaration";
                self.add(&name, if has_members { ItemKind::Type } else { ItemKind::Declaration }, declaration);
            }
            if is_group && spec.kind() != "import_spec" {
                self.add(&name, ItemKind::Variant, spec);
            }
            for (name, value) in names.iter().zip(fields(spec, "value").into_iter().flat_map(parts)) {
                self.add(&[name], ItemKind::Constant, value);
            }
        }
    }
}
