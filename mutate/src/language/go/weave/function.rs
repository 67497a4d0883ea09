//! Finds a file's functions, and how each can hand its arguments to a copy of itself.

use std::ops::Range;

use tree_sitter::Node;

use crate::language::go::syntax::parse;
use crate::language::go::syntax::tree::{Tree, descendants, fields, parts};
use crate::mutation::Splice;
use crate::syntax;

/// What weaving needs to know of a file.
pub(super) struct File {
    /// Where its package clause ends.
    pub header_end: usize,
    pub functions: Vec<Function>,
}

/// A function or a method with a body.
pub(super) struct Function {
    pub declaration: Range<usize>,
    pub name: Range<usize>,
    pub body: syntax::Node,
    /// `None` if a copy would behave otherwise.
    pub call: Option<Call>,
}

/// How a function calls its copy: `{before}{name}{after}`.
pub(super) struct Call {
    pub before: String,
    pub after: String,
    /// The names for the parameters that have none.
    pub names: Vec<Splice>,
}

impl File {
    pub fn read(text: &str) -> Option<Self> {
        let tree = Tree::of_file(text).ok()?;
        let declarations = parts(tree.root());
        let function = |&node: &Node| {
            let (body, declaration) = (node.child_by_field_name("body")?, tree.range(node));
            let can_be_copied = !has_directive(&text[..declaration.start]) && !minds_its_caller(&tree, body);
            Some(Function {
                name: tree.range(node.child_by_field_name("name")?),
                body: parse::body(&tree, body)?,
                call: Call::of(&tree, node).filter(|_| can_be_copied),
                declaration,
            })
        };
        let header = declarations.first().filter(|first| first.kind() == "package_clause")?;
        Some(Self {
            header_end: tree.range(*header).end,
            functions: declarations.iter().filter_map(function).collect(),
        })
    }
}

impl Call {
    fn of(tree: &Tree, function: Node) -> Option<Self> {
        let mut names = Vec::new();
        let mut list = |field| arguments(tree, function.child_by_field_name(field), &mut names);
        let (receiver, arguments) = (list("receiver"), list("parameters"));
        let type_parameters = fields(function, "type_parameters").into_iter().flat_map(parts);
        let types: Vec<_> = type_parameters.flat_map(|it| fields(it, "name")).map(|name| tree.code(name)).collect();
        let has_results = function.child_by_field_name("result").is_some_and(|it| tree.code(it) != "()");
        let (start, end) = if has_results { ("return ", "") } else { ("", "; return") };
        let before = if receiver.is_empty() { start.to_owned() } else { format!("{start}{receiver}.") };
        let instance = if types.is_empty() { String::new() } else { format!("[{}]", types.join(", ")) };
        (!types.contains(&"_")).then(|| Self { before, after: format!("{instance}({arguments}){end}"), names })
    }
}

/// The arguments that pass on a `list` of parameters. Adds to `names` for those that are blank or unnamed.
fn arguments(tree: &Tree, list: Option<Node>, names: &mut Vec<Splice>) -> String {
    let mut arguments = Vec::new();
    for parameter in list.into_iter().flat_map(parts) {
        let (start, dots) =
            (tree.range(parameter).start, if parameter.kind().starts_with("variadic") { "..." } else { "" });
        let mut own: Vec<_> = fields(parameter, "name").into_iter().map(|name| tree.range(name)).collect();
        own.extend(own.is_empty().then_some(start..start));
        for range in own {
            let mut name = tree.text[range.clone()].to_owned();
            if ["", "_"].contains(&name.as_str()) {
                name = format!("_mutate_{}", names.len());
                names.push(Splice { range, text: format!("{name} ") });
            }
            arguments.push(name + dots);
        }
    }
    arguments.join(", ")
}

/// Whether the comment at the end of `text` tells the compiler how to treat the function below it.
fn has_directive(text: &str) -> bool {
    text.lines().rev().take_while(|line| line.starts_with("//")).any(|line| line.starts_with("//go:"))
}

/// Whether `body` would notice one more call above it. `recover` stops a panic only in the deferred function itself.
pub(super) fn minds_its_caller(tree: &Tree, body: Node) -> bool {
    let closures: Vec<_> =
        descendants(body).filter(|it| it.kind() == "func_literal").map(|it| it.byte_range()).collect();
    descendants(body).any(|node| match node.kind() {
        "identifier" if tree.code(node) == "recover" => !closures.iter().any(|it| it.contains(&node.start_byte())),
        "field_identifier" => ["Caller", "Callers", "Helper"].contains(&tree.code(node)),
        _ => false,
    })
}
