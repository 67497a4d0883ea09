//! Reads and writes paths such as `raft::Node<Leader>::step` and `<Log as Default>::default`.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{GenericArgument, PathArguments, Token, Type};

use super::lex::Lexer;
use crate::syntax::{Dialect, ItemPath, Segment};

pub(super) fn parse(text: &str) -> Result<ItemPath, String> {
    let stream = Lexer::new(text, 0..text.len(), Dialect::Code).stream().map_err(|error| error.message)?;
    segments.parse2(stream).map(ItemPath).map_err(|error| error.to_string())
}

pub(super) fn write(path: &ItemPath) -> String {
    path.0.iter().map(write_segment).collect::<Vec<_>>().join("::")
}

fn write_segment(segment: &Segment) -> String {
    let name = if segment.name == Segment::ROOT { "crate" } else { &segment.name };
    let arguments: Vec<_> = segment.arguments.iter().map(write_segment).collect();
    let arguments = if arguments.is_empty() { String::new() } else { format!("<{}>", arguments.join(", ")) };
    match &segment.implements {
        Some(implemented) => format!("<{name}{arguments} as {}>", write_segment(implemented)),
        None => format!("{name}{arguments}"),
    }
}

fn named(name: &syn::Ident) -> Segment {
    if name == "crate" { Segment::named(Segment::ROOT) } else { Segment::named(name.unraw().to_string()) }
}

pub(super) fn segment_of_impl(ty: &Type, implements: Option<&syn::Path>) -> Segment {
    let implements = implements.and_then(|path| path.segments.last()).map(of_segment).map(Box::new);
    Segment { implements, ..of_type(ty) }
}

fn of_type(ty: &Type) -> Segment {
    match ty {
        Type::Path(syn::TypePath { path, .. }) if let Some(last) = path.segments.last() => of_segment(last),
        Type::Reference(reference) => {
            let target = of_type(&reference.elem);
            let prefix = if reference.mutability.is_some() { "&mut " } else { "&" };
            Segment { name: format!("{prefix}{}", target.name), ..target }
        }
        _ => Segment::named(ty.to_token_stream().to_string()),
    }
}

fn of_segment(segment: &syn::PathSegment) -> Segment {
    let argument = |argument: &GenericArgument| match argument {
        GenericArgument::Lifetime(_) => None,
        GenericArgument::Type(ty) => Some(of_type(ty)),
        other => Some(Segment::named(other.to_token_stream().to_string())),
    };
    let arguments = match &segment.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().filter_map(argument).collect(),
        _ => Vec::new(),
    };
    Segment { arguments, ..named(&segment.ident) }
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
                segments.extend(modules.map(of_segment));
            }
            segments.push(segment_of_impl(&ty, implements.as_ref()));
        } else if input.peek2(Token![<]) || input.peek(syn::Ident) && is_turbofish(input) {
            segments.push(of_segment(&input.parse()?));
        } else {
            segments.push(named(&input.call(syn::Ident::parse_any)?));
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
