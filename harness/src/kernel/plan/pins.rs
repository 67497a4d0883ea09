//! Settings that are fixed by name, in place of what a seed would draw.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::Value;

use super::settings::Settings;
use super::value::Plan;

/// A setting, by its dotted path in the plan, and its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pin {
    pub path: String,
    pub value: Value,
}

impl Pin {
    /// A value that is not JSON is a string, so that `breakage=down` needs no quotes.
    pub fn new(path: &str, value: &str) -> Self {
        let value = value.trim();
        Self { path: path.trim().to_owned(), value: serde_json::from_str(value).unwrap_or_else(|_| value.into()) }
    }

    /// Gives the pin its whole path. It may have only the end of one, if no other in `known` ends so.
    pub(super) fn complete(&mut self, known: &BTreeSet<String>) -> Result<(), String> {
        let given = self.path.strip_prefix("settings.").unwrap_or(&self.path);
        let ending = format!(".{given}");
        let matches: Vec<_> = known.iter().map(String::as_str).filter(|path| path.ends_with(&ending)).collect();
        self.path = match matches[..] {
            _ if known.contains(given) => given.to_owned(),
            [only] => only.to_owned(),
            [] => {
                return Err(format!(
                    "there is no such setting; there are {}",
                    Vec::from_iter(known.clone()).join(", ")
                ));
            }
            _ => return Err(format!("`{given}` may mean {}", matches.join(" or "))),
        };
        Ok(())
    }
}

impl FromStr for Pin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once('=').map(|(path, value)| Self::new(path, value)).ok_or("write it as in `nodes=3`")
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.path, self.value)
    }
}

/// The plan's settings as one tree, with the system's own under `system`.
fn tree(plan: &Plan) -> Value {
    let mut tree = serde_json::to_value(&plan.settings).expect("settings can be written as JSON");
    tree["system"] = plan.system.clone();
    tree
}

fn visit(path: &str, tree: &Value, found: &mut impl FnMut(&str, &Value)) {
    for (name, value) in tree.as_object().into_iter().flatten() {
        let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
        found(&path, value);
        visit(&path, value, found);
    }
}

/// The paths of the plan's settings, and of their groups.
pub(super) fn paths(plan: &Plan) -> Vec<String> {
    let mut paths = Vec::new();
    visit("", &tree(plan), &mut |path, _| paths.push(path.to_owned()));
    paths
}

/// Each setting of the plan, by its path.
pub fn leaves(plan: &Plan) -> BTreeMap<String, Value> {
    let mut leaves = BTreeMap::new();
    visit("", &tree(plan), &mut |path, value| {
        leaves.extend((!value.is_object()).then(|| (path.to_owned(), value.clone())));
    });
    leaves
}

impl Plan {
    /// Sets those of `pins` that the plan has a setting for, and returns the first of the rest.
    pub(in crate::kernel) fn pin<'a>(&mut self, pins: &'a [Pin]) -> Result<Option<&'a Pin>, String> {
        if pins.is_empty() {
            return Ok(None);
        }
        let (mut tree, mut missing) = (tree(self), None);
        for pin in pins {
            match pin.path.split('.').try_fold(&mut tree, |group, name| group.get_mut(name)) {
                Some(setting) => setting.clone_from(&pin.value),
                None => missing = missing.or(Some(pin)),
            }
        }
        let system = tree.as_object_mut().and_then(|settings| settings.remove("system"));
        self.settings = Settings::deserialize(tree).map_err(|cause| cause.to_string())?;
        self.system = system.unwrap_or_default();
        Ok(missing)
    }
}
