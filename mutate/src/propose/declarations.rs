//! Finds declarations by name, for the search for mistakes.

use std::collections::HashMap;

use crate::patch::parsed::Scope;
use crate::patch::program::Program;
use crate::syntax::{Body, Declarations, ItemKind, Kind, Node};

/// The declarations of a program. Only those of types are parsed before they are asked for.
pub(super) struct DeclarationsByName<'p> {
    items: HashMap<&'p str, Vec<Scope<'p>>>,
    fields: HashMap<&'p str, Vec<&'p Node>>,
}

impl<'p> DeclarationsByName<'p> {
    pub fn of(program: &'p Program) -> Self {
        let mut all = Self { items: HashMap::new(), fields: HashMap::new() };
        for scope in program.declarations().scopes() {
            all.items.entry(scope.item.path.name()).or_default().push(scope);
            if scope.item.kind == ItemKind::Type {
                scope.tree().walk(&mut |node, _| {
                    if node.kind == Kind::Member
                        && let Some(binding) = scope.file.syntax.binding(node)
                    {
                        binding.names.into_iter().for_each(|name| all.fields.entry(name).or_default().push(node));
                    }
                });
            }
        }
        all
    }

    /// The function whose body `scope` is.
    pub fn body<'t>(&'t self, scope: Scope<'t>) -> Option<Body<'t>> {
        let Scope { file, item } = scope;
        let is_own = |other: &&Scope| other.file.path == file.path && other.item.body.end == item.body.end;
        let function = self.items.get(item.path.name())?.iter().find(is_own)?.tree();
        Some(Body { syntax: file.syntax, item, tree: scope.tree(), function, text: &file.text, declarations: self })
    }
}

impl Declarations for DeclarationsByName<'_> {
    fn named(&self, name: &str) -> Vec<&Node> {
        let items = self.items.get(name).into_iter().flatten().map(Scope::tree);
        items.chain(self.fields.get(name).into_iter().flatten().copied()).collect()
    }
}
