//! Builds a tree from tokens, and from what a parser says of their ranges.

use std::cmp::Reverse;
use std::mem;
use std::ops::Range;

use super::node::{Kind, Node};
use super::token::{Token, TokenKind};

/// Says what the tokens in a range are.
pub(crate) struct Mark {
    /// `None` marks redundant parentheses.
    pub kind: Option<Kind>,
    pub range: Range<usize>,
}

/// Hangs each token under the innermost mark that covers it. Of two marks on one range, the earlier is the parent.
pub(crate) fn nest(tokens: Vec<Token>, mut marks: Vec<Mark>) -> Vec<Node> {
    marks.sort_by_key(|mark| (mark.range.start, Reverse(mark.range.end)));
    let mut marks = marks.into_iter().peekable();
    let mut open: Vec<(Mark, Vec<Node>)> = Vec::new();
    let mut siblings = Vec::new();
    for Token { kind, range } in tokens {
        while let Some(mark) = marks.next_if(|mark| mark.range.start < range.end) {
            open.push((mark, mem::take(&mut siblings)));
        }
        let leaf = match kind {
            TokenKind::Open(_) | TokenKind::Close(_) | TokenKind::Punct(',') => None,
            TokenKind::Word(word) => Some(Kind::Word(word)),
            TokenKind::Punct(c) => Some(Kind::Punct(c)),
            TokenKind::Hole(name) => Some(Kind::Hole(name)),
            TokenKind::Run(name) => Some(Kind::Run(name)),
        };
        siblings.extend(leaf.map(|kind| Node::leaf(kind, range.clone())));
        while let Some((mark, earlier)) = open.pop_if(|(mark, _)| mark.range.end <= range.end) {
            let children = mem::replace(&mut siblings, earlier);
            siblings.extend(finish(mark, children));
        }
    }
    siblings
}

/// The node that `mark` makes of `children`, in its one standard shape.
fn finish(mark: Mark, children: Vec<Node>) -> Option<Node> {
    let (mut attributes, mut children): (Vec<_>, Vec<_>) =
        children.into_iter().partition(|child| matches!(child.kind, Kind::Attribute { .. }));
    let Some(kind) = mark.kind else {
        let mut parentheses = children.pop()?;
        let inner = parentheses.children.pop()?;
        attributes.extend(inner.attributes);
        return Some(Node { outer: parentheses.outer, attributes, ..inner });
    };
    if matches!(kind, Kind::Group(_) | Kind::Block | Kind::Arms) {
        return Some(Node { attributes, children, ..Node::leaf(kind, mark.range) });
    }
    let range = children.first()?.outer.start..children.last()?.outer.end;
    // The attributes of a statement arrive on its leftmost expression.
    attributes.extend(children[0].attributes.extract_if(.., |attribute| attribute.range.start < range.start));
    let is_hole = |node: &Node| matches!(node.kind, Kind::Hole(_) | Kind::Run(_));
    match (&kind, &children[..]) {
        (Kind::Statement, [Node { kind: Kind::Punct(';'), .. }]) => return None,
        (Kind::Statement, [run @ Node { kind: Kind::Run(_), .. }, _]) => return Some(run.clone()),
        (_, [only]) if kind == Kind::Statement || is_hole(only) => {
            return children.pop().map(|only| Node { attributes, ..only });
        }
        (Kind::Field, [value]) if let [name] = &value.children[..] => {
            children.splice(..0, [name.clone(), Node::leaf(Kind::Punct(':'), range.clone())]);
        }
        (Kind::Pattern, [Node { kind: Kind::Punct('|'), .. }, ..]) => {
            children.remove(0);
        }
        _ => {}
    }
    let outer = if kind == Kind::Arm { range.start..mark.range.end } else { range.clone() };
    Some(Node { kind, range, outer, attributes, children })
}
