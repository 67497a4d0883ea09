//! What the patch language and `suggest` need to know of a language.

use std::fmt::Debug;
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::path::Path;

use super::body::{Binding, Body};
use super::grammar::Grammar;
use super::item::{Module, Outline};
use super::mistake::Mistake;
use super::node::Node;
use super::path::ItemPath;
use super::token::{Dialect, SyntaxError, Token};

/// How the code of one language is read. Call it within [`with_deep_stack`](super::with_deep_stack).
pub(crate) trait Syntax: Debug + Sync + RefUnwindSafe {
    /// The name of the language.
    fn name(&self) -> &'static str;

    /// The tokens of `code`, without its comments.
    fn tokens(&self, code: &str, dialect: Dialect) -> Result<Vec<Token>, SyntaxError>;

    /// The top-level nodes of `text[part]`, whose ranges are in `text`.
    fn parse(
        &self,
        text: &str,
        part: Range<usize>,
        dialect: Dialect,
        grammar: Grammar,
    ) -> Result<Vec<Node>, SyntaxError>;

    /// The top-level nodes of `code`, which has no holes.
    fn parse_code(&self, code: &str, grammar: Grammar) -> Result<Vec<Node>, SyntaxError> {
        self.parse(code, 0..code.len(), Dialect::Code, grammar)
    }

    /// The sign that must come between `last` and the next statement, arm or member, on the same line or a new one.
    fn separator(&self, last: &Node, on_same_line: bool) -> Option<char>;

    /// The sign that may close any arm, if there is one.
    fn arm_end(&self) -> &'static str;

    /// Whether the expression `node` can stand in parentheses, and may need them.
    fn takes_parentheses(&self, node: &Node) -> bool;

    /// Says what an `in` looks like, and what a `find` may be.
    fn help(&self) -> Help;

    /// Reads an `in`, or says what is wrong with it.
    fn parse_path(&self, text: &str) -> Result<ItemPath, String>;

    /// `path` as an `in`.
    fn write_path(&self, path: &ItemPath) -> String;

    /// What one file declares.
    fn outline(&self, text: &str) -> Result<Outline, SyntaxError>;

    /// The module and the outline of each of `files`, which are all the sources in this language.
    fn modules(&self, files: &[Source]) -> Vec<(Module, Result<Outline, SyntaxError>)>;

    /// What `node` declares, if it is a declaration, a field, a parameter or a new variable.
    fn binding<'n>(&self, node: &'n Node) -> Option<Binding<'n>>;

    /// What `function` calls its receiver, if it is a method.
    fn receiver<'n>(&self, function: &'n Node) -> Option<&'n str>;

    /// The mistakes that could be made in `body`.
    fn mistakes<'t>(&self, body: Body<'t>) -> Vec<Mistake<'t>>;

    /// What to compile for the `mutated` text of a file, so that code which the mutant leaves unused is no error.
    fn buildable(&self, _original: &str, mutated: String) -> String {
        mutated
    }
}

/// The help for a malformed edit, by its key.
pub(crate) struct Help {
    pub item: &'static str,
    pub find: &'static str,
}

/// A source file, where it is on disk.
pub(crate) struct Source<'a> {
    pub location: &'a Path,
    /// The folder of its project or dependency.
    pub top: &'a Path,
    pub text: &'a str,
}
