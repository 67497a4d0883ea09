//! What a file declares.

use std::ops::Range;
use std::sync::OnceLock;

use super::node::Node;
use super::path::ItemPath;

/// The parts of one file.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    /// In the order of the file, without test code.
    pub items: Vec<Item>,
    /// Where the test code is.
    pub tests: Vec<Range<usize>>,
}

/// Something with a body that can be mutated.
#[derive(Debug)]
pub(crate) struct Item {
    pub path: ItemPath,
    pub kind: ItemKind,
    /// A function's block, or the value of a constant.
    pub body: Range<usize>,
    /// Whether it lies in the body of another item.
    pub is_nested: bool,
    /// The body, once it has been parsed.
    pub tree: OnceLock<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ItemKind {
    Function,
    /// A function of which each mutant needs a build of its own.
    UnwovenFunction,
    Constant,
}

impl Item {
    pub fn is_function(&self) -> bool {
        self.kind != ItemKind::Constant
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
