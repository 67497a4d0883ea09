//! Finds the places that a body must pass before it can act otherwise than another version of it.

use std::ops::Range;

use crate::mutation::Splice;
use crate::syntax::{Form, Kind, Node};

/// The functions that may be called in a condition which is evaluated twice.
const PURE_FUNCTIONS: &str = "len cap min max byte string int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64";

/// A place for a probe.
#[derive(Clone, Debug)]
pub(super) enum Site {
    /// Before a statement, or at the start of an empty block.
    Before(usize),
    /// After the last statement of a block.
    After(usize),
    /// A condition, and its other version if both are safe to evaluate.
    Condition(Range<usize>, Option<String>),
}

impl Site {
    pub fn start(&self) -> usize {
        match self {
            Self::Before(at) | Self::After(at) => *at,
            Self::Condition(range, _) => range.start,
        }
    }

    /// The insertions that have `call`, which gives true, run here.
    pub fn probe(&self, call: &str) -> Vec<Splice> {
        match self {
            Self::Before(at) => vec![Splice::insertion(*at, format!(" {call}; "))],
            Self::After(at) => vec![Splice::insertion(*at, format!("; {call}"))],
            // A comparison is untyped, and so fits any boolean type.
            Self::Condition(range, _) => {
                vec![
                    Splice::insertion(range.start, format!(" {call} == true && (")),
                    Splice::insertion(range.end, ")".into()),
                ]
            }
        }
    }
}

/// The sites of the function body `own` on the way to where it differs from `other`, the outermost first.
pub(super) fn sites(own: &Node, other: &Node, other_text: &str) -> Vec<Site> {
    let entry = Site::Before(own.range.start + 1);
    // A jump could land between a probe and the change.
    if own.words().contains(&"goto") || other.words().contains(&"goto") || own.same(other) {
        return vec![entry];
    }
    let (mut sites, mut pair) = (Vec::new(), Some((own, other)));
    while let Some((own, other)) = pair.filter(|(own, other)| own.kind == other.kind) {
        let mut differing = own.children.iter().zip(&other.children).enumerate().filter(|(_, (a, b))| !a.same(b));
        let first = differing.next();
        if own.kind == Kind::Block {
            sites.push(in_block(own, first.map_or(own.children.len().min(other.children.len()), |(at, _)| at)));
        }
        let only = first.filter(|_| differing.next().is_none() && own.children.len() == other.children.len());
        if let Some((_, (old, new))) = only.filter(|(at, _)| is_condition(own, *at)) {
            let comparable = (is_pure(old) && is_pure(new)).then(|| other_text[new.range.clone()].to_owned());
            sites.push(Site::Condition(old.range.clone(), comparable.filter(|code| !code.contains('\n'))));
        }
        pair = only.map(|(_, pair)| pair);
    }
    sites
}

/// The site before the statement `at` of a block, which may be one past its last.
fn in_block(block: &Node, at: usize) -> Site {
    match (block.children.get(at), block.children.last()) {
        (Some(statement), _) => Site::Before(statement.outer.start),
        (None, Some(last)) if may_terminate(last) => Site::Before(last.outer.start),
        (None, Some(last)) => Site::After(last.outer.end),
        (None, None) => Site::Before(block.range.start + 1),
    }
}

/// Whether this may be one of the specification's "Terminating statements", which must stay last in a block.
fn may_terminate(statement: &Node) -> bool {
    match statement.form() {
        Some(Form::If) => statement.children.iter().any(|child| child.word() == Some("else")),
        Some(Form::Call) => statement.children[0].words() == ["panic"],
        Some(Form::Jump | Form::Block | Form::OtherBlock | Form::Match) => true,
        _ => false,
    }
}

/// Whether the child `at` of `parent` is a boolean that a statement or a case evaluates as a whole.
fn is_condition(parent: &Node, at: usize) -> bool {
    let node = &parent.children[at];
    let is_boolean = ["&&", "||", "!", "==", "!=", "<", "<=", ">", ">="].contains(&node.operator().as_str());
    match parent.form() {
        Some(Form::If) => parent.children.get(at + 1).is_some_and(|next| next.kind == Kind::Block),
        Some(Form::Let) if parent.children[0].word() == Some("const") => false,
        Some(Form::OtherBlock | Form::Jump | Form::Let | Form::Assign) => is_boolean,
        _ => parent.kind == Kind::Arm && is_boolean,
    }
}

fn is_pure(condition: &Node) -> bool {
    let mut is_pure = true;
    condition.walk(&mut |node, _| {
        is_pure &= match node.form() {
            Some(Form::Call) => PURE_FUNCTIONS.split(' ').any(|name| node.children[0].words() == [name]),
            Some(Form::Other) => node.operator() != "<-",
            _ => true,
        }
    });
    is_pure
}
