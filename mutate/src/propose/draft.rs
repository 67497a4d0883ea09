//! Words a change to some code as a `find` and a `replace`.

use std::ops::Range;

use crate::config::Edit;
use crate::mutation::{Splice, spliced};
use crate::patch::parsed::Scope;
use crate::patch::program::Program;
use crate::patch::rule::{Rule, Site};
use crate::syntax::layout::{dedent, indentation_at};
use crate::syntax::{self, Grammar, Kind, Node, Syntax, with_deep_stack};

/// A block with more words than this is left out of a `find`, so that later work in it does not make the mutant stale.
const SHORT_BLOCK: usize = 6;

/// An edit within one item, which is yet to be told where the item is.
#[derive(Clone, Debug)]
pub(super) struct Draft {
    /// `None` for the whole body.
    pub find: Option<String>,
    pub replace: String,
    /// Which of the item's matches is meant, from 0.
    index: usize,
    /// How many matches the item has.
    pub count: usize,
}

impl Draft {
    /// Says that `nodes` in `scope` become `new`, if the patch language can.
    pub fn new(scope: Scope, nodes: &[Node], new: &str) -> Option<Self> {
        let (text, range) = (&scope.file.text, syntax::extent(nodes)?);
        let (old_holes, new_holes) = holes(scope.file.syntax, nodes, new);
        let margin = indentation_at(text, range.start).len();
        let find = dedent(scope.file.syntax, &spliced(text, range.clone(), &old_holes), margin);
        let replace = dedent(scope.file.syntax, &spliced(new, 0..new.len(), &new_holes), margin);
        let mut draft = Self { find: Some(find), replace, index: 0, count: 0 };
        let edit = draft.at(Edit::default());
        let rule = Rule::new(&edit, scope.file.syntax).ok()?;
        let sites = rule.sites_in([scope]).ok()?;
        draft.count = sites.len();
        draft.index = sites.iter().position(|site| site.found.range == range)?;
        rule.splices(&sites[draft.index..=draft.index]).is_ok().then_some(draft)
    }

    /// Says that an item's body becomes that of `new`.
    pub fn whole_body(new: Scope) -> Self {
        let (text, body) = (&new.file.text, new.tree());
        let code = if new.item.is_function() { syntax::extent(body.statements()) } else { Some(body.extent()) };
        let replace = code.map_or(String::new(), |code| {
            dedent(new.file.syntax, &text[code.clone()], indentation_at(text, code.start).len())
        });
        Self { find: None, replace, index: 0, count: 1 }
    }

    /// The edit at `address`, whether or not it matches there.
    pub fn at(&self, address: Edit) -> Edit {
        let (nth, of) = if self.count > 1 { (Some(self.index + 1), Some(self.count)) } else { (None, None) };
        Edit { find: self.find.clone(), replace: self.replace.clone(), nth, of, ..address }
    }

    /// The edit that does this to `scope`, and the bytes it matches, if `scope` has as many matches as the draft's own.
    pub fn edit_for(&self, scope: Scope, program: &Program) -> Option<(Edit, Range<usize>)> {
        let edit = self.at(program.address(scope));
        let rule = Rule::new(&edit, scope.file.syntax).ok()?;
        let own = rule.sites_in([scope]).ok().filter(|sites| sites.len() == self.count)?;
        let range = own[self.index].found.range.clone();
        let all = rule.sites(program).ok()?;
        let is_meant = |site: &Site| site.scope.file.path == scope.file.path && site.found.range == range;
        let (nth, of) = (all.iter().position(is_meant)? + 1, all.len());
        Some((Edit { nth: (of > 1).then_some(nth), of: (of > 1).then_some(of), ..edit }, range))
    }
}

/// `edit` with the `of` that pins its `nth`.
pub(crate) fn pin(program: &Program, edit: Edit) -> Edit {
    let count = || with_deep_stack(|| Some(Rule::read(&edit, program).ok()?.sites(program).ok()?.len()));
    Edit { of: edit.of.or_else(|| edit.nth.and_then(|nth| count().filter(|&count| count >= nth))), ..edit }
}

/// The long blocks in `old` that `new` keeps or deletes as a whole, as a `$$$` in each text.
fn holes(syntax: &dyn Syntax, old: &[Node], new: &str) -> (Vec<Splice>, Vec<Splice>) {
    let read = |grammar| syntax.parse_code(new, grammar).ok();
    let new_nodes = read(Grammar::Statements).or_else(|| read(Grammar::Arms)).unwrap_or_default();
    let mut lists = vec![&new_nodes[..]];
    for node in &new_nodes {
        node.walk(&mut |node, _| lists.extend(node.is_list().then_some(&node.children[..])));
    }
    let (mut old_holes, mut new_holes) = (Vec::<Splice>::new(), Vec::<Splice>::new());
    let is_free = |holes: &[Splice], range: &Range<usize>| holes.iter().all(|hole| !overlap(&hole.range, range));
    let mut visit = |block: &Node, _: &[&Node]| {
        let Some(range) = syntax::extent(&block.children).filter(|range| block.is_list() && is_free(&old_holes, range))
        else {
            return;
        };
        if block.words().len() <= SHORT_BLOCK {
            return;
        }
        let runs = lists.iter().flat_map(|list| list.windows(block.children.len()));
        let copies = runs.filter(|run| syntax::same(run, &block.children)).filter_map(syntax::extent);
        if let Some(copy) = { copies }.find(|copy| is_free(&new_holes, copy)) {
            let noun = if block.kind == Kind::Arms { "arms" } else { "body" };
            let name =
                if new_holes.is_empty() { format!("$$${noun}") } else { format!("$$${noun}{}", new_holes.len() + 1) };
            old_holes.push(Splice { range, text: name.clone() });
            new_holes.push(Splice { range: copy, text: name });
        } else if new.is_empty() {
            old_holes.push(Splice { range, text: "$$$_".to_owned() });
        }
    };
    old.iter().for_each(|node| node.walk(&mut visit));
    new_holes.sort_by_key(|hole| hole.range.start);
    (old_holes, new_holes)
}

pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}
