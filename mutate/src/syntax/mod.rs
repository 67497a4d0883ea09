//! Code in any language, as tokens, trees and items. A language supplies them through [`Syntax`].

mod body;
mod continuous;
mod finder;
mod footprint;
mod grammar;
mod interface;
mod invocation;
mod item;
pub(crate) mod layout;
mod mistake;
mod nest;
mod node;
pub(crate) mod noise;
mod path;
mod stack;
mod token;

pub(crate) use body::{Binding, Body, Declarations};
pub(crate) use continuous::is_continuous;
pub(crate) use finder::Finder;
pub(crate) use grammar::Grammar;
pub(crate) use interface::{Help, Source, Syntax};
pub(crate) use invocation::Invocation;
pub(crate) use item::{Item, ItemKind, Module, Outline};
pub(crate) use mistake::{Mistake, Operator};
pub(crate) use nest::{Mark, nest};
pub(crate) use node::{Bracket, Form, Kind, Node, extent, same};
pub(crate) use path::{ItemPath, Segment};
pub(crate) use stack::with_deep_stack;
pub(crate) use token::{Dialect, MAX_BRACKETS, MAX_CHAIN, SyntaxError, Token, TokenKind, check_size};
