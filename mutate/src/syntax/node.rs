//! Code as a plain tree of byte ranges.
//!
//! The tree leaves out what makes no difference to meaning: white space, comments, commas, redundant parentheses and
//! the spelling of a literal. So comparing two trees is comparing syntax, and one matcher serves every construct.

use std::ops::Range;
use std::slice;

/// A piece of code.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    /// The code itself.
    pub range: Range<usize>,
    /// With its redundant parentheses, or the comma after an arm.
    pub outer: Range<usize>,
    pub attributes: Vec<Node>,
    pub children: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// An identifier, a keyword or a literal, in one standard spelling.
    Word(Box<str>),
    Punct(char),
    /// `$name`; `None` is `$_`.
    Hole(Option<Box<str>>),
    /// `$$$name`.
    Run(Option<Box<str>>),
    /// Brackets, whose children are what is inside.
    Group(Bracket),
    /// The braces around statements. One without a semicolon is there as a bare expression.
    Block,
    /// The braces around the arms of a `match`.
    Arms,
    Arm,
    /// An expression or a `let` with its semicolon, or an item.
    Statement,
    Expression(Form),
    Pattern,
    Type,
    /// The name in a struct literal or pattern.
    Path,
    /// `name: value` in a struct literal or pattern, even where the code has only `name`.
    Field,
    /// A field in a type's declaration.
    Member,
    Variant,
    /// An attribute or a visibility, which a pattern may leave out.
    Attribute {
        /// Whether the code under it exists only in a test build.
        test_only: bool,
        /// Whether the code under it may be left out of a build.
        conditional: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bracket {
    Round,
    Square,
    Curly,
}

/// The kinds of expression that some rule tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Assign,
    Binary,
    /// A block without a label or a keyword.
    Block,
    Call,
    Closure,
    Field,
    If,
    /// `return`, `break` or `continue`.
    Jump,
    Let,
    Literal,
    Macro,
    Match,
    MethodCall,
    /// A loop, or a block with a label or a keyword.
    OtherBlock,
    Path,
    Range,
    /// `?` or `.await`.
    Postfix,
    Other,
}

impl Node {
    pub fn leaf(kind: Kind, range: Range<usize>) -> Self {
        Self { kind, outer: range.clone(), range, attributes: Vec::new(), children: Vec::new() }
    }

    pub fn form(&self) -> Option<Form> {
        if let Kind::Expression(form) = self.kind { Some(form) } else { None }
    }

    pub fn is(&self, form: Form) -> bool {
        self.form() == Some(form)
    }

    pub fn word(&self) -> Option<&str> {
        if let Kind::Word(word) = &self.kind { Some(word) } else { None }
    }

    /// Everything that goes when this node is deleted.
    pub fn extent(&self) -> Range<usize> {
        self.attributes.first().map_or(self.outer.start, |first| first.range.start.min(self.outer.start))
            ..self.outer.end
    }

    pub fn is_test_only(&self) -> bool {
        self.attributes.iter().any(|attribute| matches!(attribute.kind, Kind::Attribute { test_only: true, .. }))
    }

    pub fn is_conditional(&self) -> bool {
        self.attributes.iter().any(|attribute| matches!(attribute.kind, Kind::Attribute { conditional: true, .. }))
    }

    /// Whether this expression stands as a statement without a semicolon, and as an arm's body without a comma.
    pub fn is_block_like(&self) -> bool {
        matches!(self.form(), Some(Form::Block | Form::OtherBlock | Form::If | Form::Match)) && self.range == self.outer
    }

    /// Whether this is a `let` or a chain with one, which parentheses would turn into an error.
    pub fn binds(&self) -> bool {
        self.is(Form::Let) || self.is(Form::Binary) && self.children.iter().any(Self::binds)
    }

    /// The expression before a statement's semicolon; any other node is itself.
    pub fn without_semicolon(&self) -> &Self {
        match (&self.kind, &self.children[..]) {
            (Kind::Statement, [inner, end]) if end.kind == Kind::Punct(';') => inner,
            _ => self,
        }
    }

    /// `return;` as `return`, since a formatter adds and removes that semicolon.
    pub fn canonical(&self) -> &Self {
        Some(self.without_semicolon()).filter(|inner| inner.is(Form::Jump)).unwrap_or(self)
    }

    /// The head and the body of an arm or a closure, around whose body a formatter adds and removes braces.
    pub fn head_and_body(&self) -> Option<(&[Self], &Self)> {
        let (body, head) = self.children.split_last()?;
        (self.kind == Kind::Arm || self.is(Form::Closure)).then_some((head, body))
    }

    /// The statements of a plain block; any other expression is its own only statement.
    pub fn statements(&self) -> &[Self] {
        match &self.children[..] {
            [block] if self.is(Form::Block) => &block.children,
            _ => slice::from_ref(self),
        }
    }

    /// The operator of a binary expression or a range.
    pub fn operator(&self) -> String {
        self.children.iter().filter_map(|child| if let Kind::Punct(c) = child.kind { Some(c) } else { None }).collect()
    }

    /// Whether this is `+=` or the like.
    pub fn is_compound_assignment(&self) -> bool {
        let operator = if self.is(Form::Binary) { self.operator() } else { String::new() };
        operator.ends_with('=') && !["==", "!=", "<=", ">="].contains(&operator.as_str())
    }

    /// Whether this is a variable, or a field of one.
    pub fn is_variable(&self) -> bool {
        self.is(Form::Path) && self.words() != ["_"] || self.is(Form::Field) && self.children[0].is_variable()
    }

    pub fn is_one(&self) -> bool {
        self.is(Form::Literal) && self.words() == ["1"]
    }

    /// Whether this holds statements or arms.
    pub fn is_list(&self) -> bool {
        matches!(self.kind, Kind::Block | Kind::Arms)
    }

    /// Text that is equal for nodes that are the same syntax.
    pub fn key(&self) -> String {
        fn write(node: &Node, key: &mut String) {
            let node = node.canonical();
            let (head, body) =
                node.head_and_body().map_or((&node.children[..], &[][..]), |(head, body)| (head, body.statements()));
            match &node.kind {
                Kind::Word(word) => key.extend([word, " "]),
                Kind::Punct(c) => key.push(*c),
                _ => {
                    key.push('(');
                    node.attributes.iter().chain(head).chain(body).for_each(|child| write(child, key));
                    key.push(')');
                }
            }
        }
        let mut key = String::new();
        write(self, &mut key);
        key
    }

    /// Whether both are the same syntax.
    pub fn same(&self, other: &Self) -> bool {
        let (a, b) = (self.canonical(), other.canonical());
        same(&self.attributes, &other.attributes)
            && a.kind == b.kind
            && match (a.head_and_body(), b.head_and_body()) {
                (Some(a), Some(b)) => same(a.0, b.0) && same(a.1.statements(), b.1.statements()),
                _ => same(&a.children, &b.children),
            }
    }

    /// Calls `visit` on this node and all below it, parents first, with the nodes above each. Leaves out test code.
    pub fn walk<'t>(&'t self, visit: &mut impl FnMut(&'t Self, &[&'t Self])) {
        fn descend<'t>(node: &'t Node, above: &mut Vec<&'t Node>, visit: &mut impl FnMut(&'t Node, &[&'t Node])) {
            if !node.is_test_only() {
                visit(node, above);
                above.push(node);
                node.children.iter().for_each(|child| descend(child, above, visit));
                above.pop();
            }
        }
        descend(self, &mut Vec::new(), visit);
    }

    /// The identifiers, keywords and literals in this node, in order.
    pub fn words(&self) -> Vec<&str> {
        let mut words = Vec::new();
        self.walk(&mut |node, _| words.extend(node.word()));
        words
    }
}

/// Whether two runs of nodes are the same syntax.
pub(crate) fn same(a: &[Node], b: &[Node]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.same(b))
}

/// The bytes that a run of nodes covers, unless it is empty.
pub(crate) fn extent(nodes: &[Node]) -> Option<Range<usize>> {
    Some(nodes.first()?.extent().start..nodes.last()?.outer.end)
}
