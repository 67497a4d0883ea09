//! The paths by which `in` names an item.

use std::fmt::{self, Display};
use std::str::FromStr;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{GenericArgument, PathArguments, Token, Type};

use super::Dialect;
use super::lex::Lexer;

/// A path such as `raft::Node<Leader>::step` or `<Log as Default>::default`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ItemPath(pub Vec<Segment>);

/// A module, a type or an item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    pub name: String,
    arguments: Vec<Segment>,
    /// The trait that a type implements here.
    implements: Option<Box<Segment>>,
}

impl Segment {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), arguments: Vec::new(), implements: None }
    }

    pub(super) fn of_impl(ty: &Type, implements: Option<&syn::Path>) -> Self {
        let implements = implements.and_then(|path| path.segments.last()).map(Self::of_segment).map(Box::new);
        Self { implements, ..Self::of_type(ty) }
    }

    fn of_type(ty: &Type) -> Self {
        match ty {
            Type::Path(syn::TypePath { path, .. }) if let Some(last) = path.segments.last() => Self::of_segment(last),
            Type::Reference(reference) => {
                let target = Self::of_type(&reference.elem);
                let prefix = if reference.mutability.is_some() { "&mut " } else { "&" };
                Self { name: format!("{prefix}{}", target.name), ..target }
            }
            _ => Self::named(ty.to_token_stream().to_string()),
        }
    }

    fn of_segment(segment: &syn::PathSegment) -> Self {
        let argument = |argument: &GenericArgument| match argument {
            GenericArgument::Lifetime(_) => None,
            GenericArgument::Type(ty) => Some(Self::of_type(ty)),
            other => Some(Self::named(other.to_token_stream().to_string())),
        };
        let arguments = match &segment.arguments {
            PathArguments::AngleBracketed(list) => list.args.iter().filter_map(argument).collect(),
            _ => Vec::new(),
        };
        Self { arguments, ..Self::named(segment.ident.to_string()) }
    }

    /// The trait that a type implements here.
    pub fn trait_name(&self) -> Option<&str> {
        self.implements.as_ref().map(|implemented| implemented.name.as_str())
    }

    /// Whether this names `actual`: whatever it leaves out matches anything.
    fn names(&self, actual: &Self) -> bool {
        (self.name == "_" || self.name.trim_start_matches("r#") == actual.name.trim_start_matches("r#"))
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

    /// Whether this is a suffix of `actual`, which starts with the name of its crate.
    pub fn names(&self, actual: &[Segment]) -> bool {
        let ends = |wanted: &[Segment]| {
            wanted.len() <= actual.len() && wanted.iter().rev().zip(actual.iter().rev()).all(|(w, a)| w.names(a))
        };
        match self.0.split_first() {
            Some((first, rest)) if first.name == "crate" => rest.len() + 1 == actual.len() && ends(rest),
            _ => ends(&self.0),
        }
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
        // `&Log::iter` is no path, and the folder of a crate may have a name that no crate could.
        spellings.retain(|path| path.to_string().parse().is_ok_and(|read: Self| read == *path));
        spellings
    }
}

impl FromStr for ItemPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let stream = Lexer::new(text, 0..text.len(), Dialect::Rust).stream().map_err(|error| error.message)?;
        segments.parse2(stream).map(Self).map_err(|error| error.to_string())
    }
}

fn segments(input: ParseStream) -> syn::Result<Vec<Segment>> {
    let mut segments = Vec::new();
    input.parse::<Option<Token![::]>>()?;
    loop {
        if input.parse::<Option<Token![<]>>()?.is_some() {
            let ty: Type = input.parse()?;
            let implements = input.parse::<Option<Token![as]>>()?.map(|_| input.parse()).transpose()?;
            input.parse::<Token![>]>()?;
            if let Type::Path(qualified) = &ty {
                let modules = qualified.path.segments.iter().rev().skip(1).rev();
                segments.extend(modules.map(Segment::of_segment));
            }
            segments.push(Segment::of_impl(&ty, implements.as_ref()));
        } else if input.peek2(Token![<]) || input.peek(syn::Ident) && is_turbofish(input) {
            segments.push(Segment::of_segment(&input.parse()?));
        } else {
            segments.push(Segment::named(input.call(syn::Ident::parse_any)?.to_string()));
        }
        if input.is_empty() {
            return Ok(segments);
        }
        input.parse::<Token![::]>()?;
    }
}

/// Whether `Node::<Leader>` comes next, and not `raft::<Log as Default>`.
fn is_turbofish(input: ParseStream) -> bool {
    input.fork().parse::<syn::PathSegment>().is_ok_and(|segment| !segment.arguments.is_none())
}

impl Display for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments: Vec<_> = self.arguments.iter().map(Self::to_string).collect();
        let arguments = if arguments.is_empty() { String::new() } else { format!("<{}>", arguments.join(", ")) };
        match &self.implements {
            Some(implemented) => write!(f, "<{}{arguments} as {implemented}>", self.name),
            None => write!(f, "{}{arguments}", self.name),
        }
    }
}

impl Display for ItemPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Segment::to_string).collect::<Vec<_>>().join("::"))
    }
}
