use crate::converge::system::{Contents, Key};
use crate::kernel::{NodeId, NodeSet, Property};

pub const PROPERTY: Property =
    Property { name: "failure-detection", claim: "No replica goes on showing the keys of an owner that stays down." };

pub fn check(node: NodeId, contents: &Contents, down: NodeSet) -> Option<String> {
    let owner = |key: &Key| NodeId((key % Key::from(NodeId::LIMIT)) as u8);
    let key = contents.keys().find(|key| down.contains(owner(key)))?;
    Some(format!("{node} still shows k{key}, though {} is down", owner(key)))
}
