//! The parts of a call, in any language.

use super::node::{Form, Node};
use super::noise::has_part;

/// Parts of the names of calls that change their receiver, even where their result is used.
const CHANGING: &[&str] = &["drain", "insert", "next", "pop", "push", "remove", "replace", "send", "swap", "take"];

/// A call of a function or a method by its name.
#[derive(Clone, Copy)]
pub(crate) struct Invocation<'t> {
    /// What stands before the dot. In Go that may be a package.
    pub receiver: Option<&'t Node>,
    /// The last word of what is called.
    pub name: &'t Node,
    pub arguments: &'t [Node],
}

impl<'t> Invocation<'t> {
    pub fn of(node: &'t Node) -> Option<Self> {
        let (arguments, head) = node.children.split_last()?;
        let (receiver, names) = match (node.form()?, head) {
            (Form::MethodCall, [receiver, names @ ..]) => (Some(receiver), names),
            (Form::Call, [field]) if field.is(Form::Field) => (field.children.first(), &field.children[..]),
            (Form::Call, [path]) if path.is(Form::Path) => (None, &path.children[..]),
            _ => return None,
        };
        let name = names.iter().rfind(|name| name.word().is_some())?;
        Some(Self { receiver, name, arguments: &arguments.children })
    }

    pub fn word(&self) -> &'t str {
        self.name.word().unwrap_or_default()
    }

    /// Whether its name says that it changes something.
    pub fn is_changing(&self) -> bool {
        has_part(self.word(), CHANGING)
    }
}
