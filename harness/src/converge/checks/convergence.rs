use crate::converge::system::{Contents, Key};
use crate::kernel::{NodeId, Property};

pub const PROPERTY: Property =
    Property { name: "convergence", claim: "Once the faults end, all replicas come to show the same, and stay so." };

pub fn check(replicas: &[(NodeId, Contents)]) -> Option<String> {
    let (first, ours) = replicas.first()?;
    replicas.iter().find_map(|(other, theirs)| {
        let &key = ours.keys().chain(theirs.keys()).find(|key| ours.get(key) != theirs.get(key))?;
        Some(format!("{first} shows {} and {other} shows {}", shown(ours, key), shown(theirs, key)))
    })
}

fn shown(contents: &Contents, key: Key) -> String {
    contents.get(&key).map_or_else(|| format!("no k{key}"), |value| format!("k{key} = {value}"))
}
