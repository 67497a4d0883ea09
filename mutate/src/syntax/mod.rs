//! Code in any language, as tokens, trees and items. A language supplies them through [`Syntax`].

mod grammar;
mod interface;
mod item;
pub(crate) mod layout;
mod mistake;
mod node;
mod path;
mod stack;
mod token;

pub(crate) use grammar::Grammar;
pub(crate) use interface::{Source, Syntax};
pub(crate) use item::{Item, ItemKind, Module, Outline};
pub(crate) use mistake::{Mistake, Operator};
pub(crate) use node::{Bracket, Form, Kind, Node, extent, same};
pub(crate) use path::{ItemPath, Segment};
pub(crate) use stack::with_deep_stack;
pub(crate) use token::{Dialect, SyntaxError, Token, TokenKind};
