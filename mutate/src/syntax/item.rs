//! What a file declares.

use std::ops::Range;
use std::sync::OnceLock;

use super::grammar::Grammar;
use super::node::Node;
use super::path::ItemPath;

/// The parts of one file.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    /// In the order of the file, each body right after its declaration, and without test code.
    pub items: Vec<Item>,
    /// Where a name is declared, be it of an item, a field, a variant or a variable; in order.
    pub names: Vec<Range<usize>>,
    /// Where the test code is.
    pub tests: Vec<Range<usize>>,
}

/// A body or a declaration that can be mutated. A function has one of each.
#[derive(Debug)]
pub(crate) struct Item {
    pub path: ItemPath,
    pub kind: ItemKind,
    /// A function's block, the value of a constant, or all of a declaration.
    pub body: Range<usize>,
    /// Whether it lies in the body of another item.
    pub is_nested: bool,
    /// The body, once it has been parsed.
    pub tree: OnceLock<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ItemKind {
    Function,
    Constant,
    /// The declaration of a type with fields or variants.
    Type,
    Variant,
    /// Any other declaration.
    Declaration,
}

impl Item {
    pub fn is_function(&self) -> bool {
        self.kind == ItemKind::Function
    }

    pub fn is_declaration(&self) -> bool {
        self.grammar() != Grammar::Expression
    }

    /// What its `body` is.
    pub fn grammar(&self) -> Grammar {
        match self.kind {
            ItemKind::Function | ItemKind::Constant => Grammar::Expression,
            ItemKind::Type | ItemKind::Declaration => Grammar::Items,
            ItemKind::Variant => Grammar::Variants,
        }
    }
}

/// Where a file sits in its program.
#[derive(Clone, Debug)]
pub(crate) struct Module {
    /// The package, and then each module down to this one.
    pub names: Vec<String>,
    pub is_test_only: bool,
    /// Whether the build leaves the file out, as far as can be told. Then it need not parse.
    pub is_unused: bool,
}
