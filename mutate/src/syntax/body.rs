//! A function in which mistakes are sought, and what can be looked up from there.

use super::interface::Syntax;
use super::item::Item;
use super::node::{Kind, Node};

/// The declarations of a whole program. They go by their last name alone, since nothing here knows types.
pub(crate) trait Declarations {
    /// Each function, constant, type and field that is called `name`.
    fn named(&self, name: &str) -> Vec<&Node>;
}

/// What one declaration, parameter or `let` says.
pub(crate) struct Binding<'t> {
    pub names: Vec<&'t str>,
    /// Their type if it is written, and else their value. Of a function, the type of its result.
    pub meaning: &'t Node,
}

/// The body of one function.
#[derive(Clone, Copy)]
pub(crate) struct Body<'t> {
    pub syntax: &'static dyn Syntax,
    pub item: &'t Item,
    pub tree: &'t Node,
    /// The whole function, with its signature.
    pub function: &'t Node,
    /// The text of its file.
    pub text: &'t str,
    pub declarations: &'t dyn Declarations,
}

impl<'t> Body<'t> {
    /// Each function of the program that is called `name` and has a body.
    pub fn functions(&self, name: &str) -> Vec<&'t Node> {
        let mut named = self.declarations.named(name);
        named.retain(|declaration| declaration.children.last().is_some_and(|last| last.kind == Kind::Block));
        named
    }

    /// The type or the value of the last parameter or variable that is called `name` before `offset`.
    pub fn variable(&self, name: &str, offset: usize) -> Option<&'t Node> {
        let mut meaning = None;
        self.function.walk(&mut |node, _| {
            if node.range.end <= offset
                && let Some(binding) = self.syntax.binding(node)
                && binding.names.contains(&name)
            {
                meaning = Some(binding.meaning);
            }
        });
        meaning
    }
}
