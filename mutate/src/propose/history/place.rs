//! Names a node of some version of a file.

use std::ptr;
use std::sync::Arc;

use crate::patch::parsed::{ParsedFile, Scope};
use crate::syntax::Node;

#[derive(Clone)]
pub(crate) struct Place {
    pub file: Arc<ParsedFile>,
    /// Which of the file's items.
    pub item: usize,
    /// Which of the item's nodes, parents first. The number outlasts a change of layout.
    pub node: usize,
}

impl Place {
    /// The place of `node`, which is in the item `scope` of `file`.
    pub fn of(file: &Arc<ParsedFile>, scope: Scope, node: &Node) -> Option<Self> {
        let item = file.scopes().position(|other| other.is(scope))?;
        let node = nodes(scope.tree()).into_iter().position(|other| ptr::eq(other, node))?;
        Some(Self { file: file.clone(), item, node })
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope { file: &self.file, item: &self.file.items[self.item] }
    }

    pub fn node(&self) -> &Node {
        nodes(self.scope().tree())[self.node]
    }

    /// The node that holds this one.
    pub fn parent(&self) -> Option<&Node> {
        let node = self.node();
        nodes(self.scope().tree()).into_iter().find(|parent| parent.children.iter().any(|child| ptr::eq(child, node)))
    }
}

/// `root` and all below it, parents first.
fn nodes(root: &Node) -> Vec<&Node> {
    let (mut nodes, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        nodes.push(node);
        pending.extend(node.children.iter().rev());
    }
    nodes
}
