//! Tells whether the order of two effects can matter, from what each of them touches.

use super::body::Body;
use super::invocation::Invocation;
use super::node::{Bracket, Form, Kind, Node};
use super::noise::has_part;

/// Parts of the names of calls that leave something for others to find: on disk, or in shared memory.
const STORING: &[&str] =
    &["append", "apply", "commit", "flush", "fsync", "persist", "put", "rename", "save", "store", "sync", "write"];

/// Parts of the names of calls that let another task or node go on.
const TELLING: &[&str] = &[
    "ack",
    "acknowledge",
    "answer",
    "bcast",
    "broadcast",
    "emit",
    "notify",
    "publish",
    "reply",
    "respond",
    "send",
    "spawn",
    "wake",
];

/// The names of calls that wait for other tasks, or let them in.
const SYNCHRONISING: &[&str] =
    &["acquire", "done", "drop", "join", "lock", "recv", "rlock", "runlock", "signal", "sleep", "unlock", "wait"];

/// How many of the program's functions are read for one effect. A further one may touch all of its receiver.
const MAX_CALLEES: usize = 32;

/// The name that the receiver has in a [`Variable`], whatever each method calls it.
const RECEIVER: &str = "self";

/// A variable and then its fields, such as `self.log.entries`.
type Variable<'t> = Vec<&'t str>;

/// Whether doing `second` before `first` could change what `body` does.
pub(super) fn order_matters<'t>([first, second]: [&'t Node; 2], body: Body<'t>, is_noise: fn(&Node) -> bool) -> bool {
    let [first, second] = [first, second].map(|effect| {
        let receiver = body.syntax.receiver(body.function);
        let mut reader = Reader { body, is_noise, receiver, is_in_callee: false, callees: Vec::new() };
        let mut footprint = Footprint::default();
        reader.read(effect, true, &mut footprint);
        footprint.may_fail = effect.is(Form::Postfix) && effect.operator() == "?";
        footprint.synchronises = Invocation::of(without_postfix(effect)).is_some_and(is_synchronising);
        footprint
    });
    first.bears_on(&second) || second.bears_on(&first)
}

/// What one effect touches.
#[derive(Default)]
struct Footprint<'t> {
    reads: Vec<Variable<'t>>,
    writes: Vec<Variable<'t>>,
    stores: bool,
    tells: bool,
    synchronises: bool,
    /// Whether it may leave the function, so that what follows is not done.
    may_fail: bool,
}

impl Footprint<'_> {
    fn bears_on(&self, other: &Self) -> bool {
        let is_touched = |written: &Variable| {
            other.reads.iter().chain(&other.writes).any(|used| used.starts_with(written) || written.starts_with(used))
        };
        let is_seen_outside = other.stores || other.tells;
        self.writes.iter().any(is_touched)
            || self.stores && is_seen_outside
            || (self.synchronises || self.may_fail) && (is_seen_outside || !other.writes.is_empty())
    }
}

/// Reads an effect, and the functions of the program that it calls.
struct Reader<'t> {
    body: Body<'t>,
    is_noise: fn(&Node) -> bool,
    /// What the function that is being read calls its receiver.
    receiver: Option<&'t str>,
    is_in_callee: bool,
    callees: Vec<&'t str>,
}

impl<'t> Reader<'t> {
    /// Adds what `node` touches. It `is_effect` if its value is not what it is there for.
    fn read(&mut self, node: &'t Node, is_effect: bool, footprint: &mut Footprint<'t>) {
        if (self.is_noise)(node) {
            return;
        }
        if let Some(call) = Invocation::of(node) {
            return self.read_call(call, is_effect, footprint);
        }
        if node.is(Form::Path) || node.is(Form::Field) || is_index(node) {
            footprint.reads.extend(self.variable(node));
            return self.read_within(node, false, footprint);
        }
        if node.is(Form::Assign) || node.is_compound_assignment() {
            let targets = node.children.iter().take_while(|child| !matches!(child.kind, Kind::Punct(_)));
            footprint.writes.extend(targets.filter_map(|target| self.variable(target)));
        }
        footprint.tells |= node.is(Form::Other) && node.operator() == "<-";
        for (at, child) in node.children.iter().enumerate() {
            let is_effect = match node.kind {
                Kind::Block => is_effect || at + 1 < node.children.len(),
                Kind::Statement => true,
                Kind::Arms | Kind::Arm | Kind::Expression(Form::Postfix) => is_effect,
                _ => is_effect && (child.is_list() || child.is_block_like()),
            };
            self.read(child, is_effect, footprint);
        }
    }

    /// Adds what is touched on the way to the variable `node`: its indices, and the calls that lead to it.
    fn read_within(&mut self, node: &'t Node, is_effect: bool, footprint: &mut Footprint<'t>) {
        match &node.children[..] {
            _ if node.is(Form::Path) => {}
            [owner, ..] if node.is(Form::Field) => self.read_within(owner, is_effect, footprint),
            [owner, index] if is_index(node) => {
                self.read_within(owner, is_effect, footprint);
                self.read(index, false, footprint);
            }
            _ => self.read(node, is_effect, footprint),
        }
    }

    fn read_call(&mut self, call: Invocation<'t>, is_effect: bool, footprint: &mut Footprint<'t>) {
        let name = call.word();
        // `commit_index()` as an argument commits nothing, and neither does Go's own `append`.
        let is_among = |names: &[&str]| if is_effect { has_part(name, names) } else { names.contains(&name) };
        footprint.stores |= is_among(STORING) && (is_effect || call.receiver.is_some()) || name == "lock";
        footprint.tells |= is_among(TELLING);
        for (at, argument) in call.arguments.iter().enumerate() {
            self.read(argument, false, footprint);
            let is_builtin_target = at == 0 && call.receiver.is_none() && ["clear", "copy", "delete"].contains(&name);
            if is_builtin_target || is_effect && self.is_lent(argument) {
                footprint.writes.extend(self.variable(argument));
            }
        }
        let Some(receiver) = call.receiver else {
            if is_effect {
                self.read_callee(call, footprint);
            }
            return;
        };
        let variable = self.variable(receiver);
        self.read_within(receiver, is_effect, footprint);
        if variable.as_deref() == Some(&[RECEIVER]) && self.read_callee(call, footprint) {
            return;
        }
        let touched = if is_effect || call.is_changing() { &mut footprint.writes } else { &mut footprint.reads };
        touched.extend(variable);
    }

    /// Adds what the program's functions that `call` may mean touch. Returns whether that is known.
    fn read_callee(&mut self, call: Invocation<'t>, footprint: &mut Footprint<'t>) -> bool {
        let name = call.word();
        if self.callees.contains(&name) {
            return true;
        }
        let mut functions = self.body.functions(name);
        functions.retain(|function| self.body.syntax.receiver(function).is_some() == call.receiver.is_some());
        let blocks = || functions.iter().filter_map(|function| function.children.last());
        // An empty body stands for one that is yet to be written, or that a trait leaves to others.
        if self.callees.len() == MAX_CALLEES || blocks().all(|block| block.children.is_empty()) {
            return false;
        }
        self.callees.push(name);
        let (receiver, is_in_callee) = (self.receiver, self.is_in_callee);
        self.is_in_callee = true;
        for (function, block) in functions.iter().zip(blocks()) {
            self.receiver = self.body.syntax.receiver(function);
            self.read(block, self.body.syntax.binding(function).is_none(), footprint);
        }
        self.receiver = receiver;
        self.is_in_callee = is_in_callee;
        true
    }

    /// Whether a callee could change `argument`.
    fn is_lent(&self, argument: &'t Node) -> bool {
        let is_mutable = |node: &Node| {
            node.children.iter().any(|part| part.word() == Some("mut"))
                || node.children.first().is_some_and(|first| first.kind == Kind::Punct('*'))
        };
        match argument.words()[..] {
            [name] if Some(name) == self.receiver => argument.is(Form::Path),
            [name] if !self.is_in_callee => self.body.variable(name, argument.range.start).is_some_and(is_mutable),
            [first, ..] => first == "mut",
            [] => false,
        }
    }

    /// The variable that `node` is, or is a part of. Of a callee, only the receiver counts.
    fn variable(&self, node: &'t Node) -> Option<Variable<'t>> {
        let mut variable = variable(node)?;
        if Some(variable[0]) == self.receiver {
            variable[0] = RECEIVER;
        } else if self.is_in_callee || variable == ["_"] {
            return None;
        }
        Some(variable)
    }
}

/// All the elements of a collection count as one.
fn variable(node: &Node) -> Option<Variable<'_>> {
    if node.is(Form::Path) {
        return Some(node.words()).filter(|words| !words.is_empty());
    }
    // `self.log()` is taken to give `self.log`.
    if let Some(call) = Invocation::of(node) {
        let mut owner = variable(call.receiver?)?;
        owner.extend((owner.len() == 1).then(|| call.word()));
        return Some(owner);
    }
    let mut owner = variable(node.children.iter().find(|child| child.form().is_some())?)?;
    if node.is(Form::Field) {
        owner.extend(node.children.last().and_then(Node::word));
    }
    Some(owner)
}

fn is_index(node: &Node) -> bool {
    matches!(&node.children[..], [owner, index] if owner.form().is_some() && index.kind == Kind::Group(Bracket::Square))
}

fn without_postfix(node: &Node) -> &Node {
    if node.is(Form::Postfix) { without_postfix(&node.children[0]) } else { node }
}

fn is_synchronising(call: Invocation) -> bool {
    let closes_channel = call.receiver.is_none() && call.word() == "close";
    closes_channel || SYNCHRONISING.contains(&call.word().to_lowercase().as_str())
}
