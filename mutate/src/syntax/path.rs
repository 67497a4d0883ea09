//! The paths by which `in` names an item.

/// A path such as `raft::Node<Leader>::step` or `<Log as Default>::default`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ItemPath(pub Vec<Segment>);

/// A module, a type or an item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    pub name: String,
    pub arguments: Vec<Segment>,
    /// The trait that a type implements here.
    pub implements: Option<Box<Segment>>,
}

impl Segment {
    /// The name that stands for the top of whichever package an item is in.
    pub const ROOT: &str = "";
    /// The name that stands for any other.
    pub const ANY: &str = "_";

    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), arguments: Vec::new(), implements: None }
    }

    /// The trait that a type implements here.
    pub fn trait_name(&self) -> Option<&str> {
        self.implements.as_ref().map(|implemented| implemented.name.as_str())
    }

    /// Whether this names `actual`: whatever it leaves out matches anything.
    fn names(&self, actual: &Self) -> bool {
        (self.name == Self::ANY || self.name == actual.name)
            && self.arguments.len() <= actual.arguments.len()
            && self.arguments.iter().zip(&actual.arguments).all(|(wanted, actual)| wanted.names(actual))
            && self.implements.as_ref().is_none_or(|wanted| actual.implements.as_ref().is_some_and(|a| wanted.names(a)))
    }
}

impl ItemPath {
    /// The item's own name.
    pub fn name(&self) -> &str {
        self.0.last().map_or("", |segment| &segment.name)
    }

    /// Whether this is a suffix of `actual`, which starts with the name of its package.
    pub fn names(&self, actual: &[Segment]) -> bool {
        let ends = |wanted: &[Segment]| {
            wanted.len() <= actual.len() && wanted.iter().rev().zip(actual.iter().rev()).all(|(w, a)| w.names(a))
        };
        match self.0.split_first() {
            Some((first, rest)) if first.name == Segment::ROOT => rest.len() + 1 == actual.len() && ends(rest),
            _ => ends(&self.0),
        }
    }

    /// Whether this names a module, a type or an item that `actual` is in.
    pub fn names_parent_of(&self, actual: &[Segment]) -> bool {
        (1..actual.len()).any(|length| self.names(&actual[..length]))
    }

    /// The ways to name this item, from the plainest that a reader can place to the most exact.
    pub fn spellings(&self) -> Vec<Self> {
        let mut spellings = Vec::new();
        let is_in_type = self
            .0
            .iter()
            .rev()
            .nth(1)
            .is_some_and(|parent| parent.implements.is_some() || parent.name.starts_with(char::is_uppercase));
        for length in 1 + usize::from(is_in_type)..=self.0.len() {
            let exact = &self.0[self.0.len() - length..];
            let without = |strip: fn(&Segment) -> Segment| Self(exact.iter().map(strip).collect());
            spellings.push(without(|segment| Segment::named(&segment.name)));
            spellings.push(without(|segment| Segment { implements: None, ..segment.clone() }));
            spellings.push(without(Segment::clone));
        }
        spellings.dedup();
        spellings
    }
}
