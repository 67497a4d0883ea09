//! Writes switches and probes. A mutant's code goes on one line, so that the original keeps its own.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use proc_macro2::Literal;
use rustix::fs::OFlags;
use syn::Lit;

use super::context::Context;
use crate::language::rust::syntax::Rust;
use crate::mutation::Splice;
use crate::syntax::{Dialect, Syntax};
use crate::weave::{
    Arm, Call, Comparison, Counters, Id, OWN_PROBE, PROBES, Returns, SWITCH, Scope, Shape, Source, Spelling, Switch,
};

/// The path to the support of `source`, from within `depth` of its modules.
pub(super) fn support_path(source: &Source, depth: usize) -> String {
    format!("self::{}{}", "super::".repeat(depth), source.support)
}

/// The text that has `statement` run before code of this `shape`.
fn before(shape: Shape, statement: String) -> [String; 2] {
    match shape {
        Shape::Expression => [format!("({{ {statement}; ("), ") })".into()],
        Shape::Branch => [format!("{{ {statement}; "), " }".into()],
        _ => [format!(" {statement}; "), String::new()],
    }
}

impl Spelling for Context {
    fn probe(&self, scope: Scope, shape: Shape, counter: usize) -> [String; 2] {
        before(shape, format!("{}::reach({counter})", support_path(scope.source, scope.function.depth)))
    }

    fn comparison(&self, scope: Scope, shape: Shape, counter: usize, comparison: &Comparison) -> [String; 2] {
        let support = support_path(scope.source, scope.function.depth);
        match comparison {
            // As an `Fn`, the test compiles only if it moves nothing and changes no variable.
            Comparison::Test(test) => before(
                shape,
                format!("{support}::compare({counter}, &|| {})", test.replace(OWN_PROBE, &counter.to_string())),
            ),
            Comparison::Change { target, is_all, .. } => {
                let look = format!("{support}::look(&|| {support}::Shown(&{target}).seen())");
                [
                    format!("{{ let __before = {look}; "),
                    format!("; {support}::changed({counter}, __before, {look}, {is_all}) }}"),
                ]
            }
            Comparison::Entry(..) => self.probe(scope, shape, counter),
            Comparison::Failure(_) => [format!("{support}::watch({counter}, "), ")".into()],
        }
    }

    fn switch(&self, scope: Scope, shape: Shape, arms: &[Arm]) -> Switch {
        let support = support_path(scope.source, scope.function.depth);
        let ask = |call| match call {
            Call::Reach(counter) => format!("{support}::reach({counter})"),
            Call::IsOn(counter) => format!("{support}::is_on({counter})"),
        };
        let branch = |nth| match shape {
            Shape::Body if scope.function.returns == Returns::Either => either(&support, nth, arms.len() + 1),
            // At the start of a block, `match x { .. } - 1` would be read as a statement and a negation.
            Shape::Expression => ["{ (".to_owned(), ") }".to_owned()],
            _ => ["{ ".to_owned(), " }".to_owned()],
        };
        let arm = |(nth, Arm { call: Call::Reach(counter) | Call::IsOn(counter), code }): (usize, &Arm)| {
            let guard = if nth == arms.len() { String::new() } else { format!(" if {}", ask(Call::IsOn(*counter))) };
            let [open, close] = branch(nth);
            format!(" _{guard} => {open}{code}{close},")
        };
        let is_any_on = arms.iter().map(|arm| ask(arm.call)).collect::<Vec<_>>().join(" || ");
        let [start, end] = if shape == Shape::Expression { ["(", ")"] } else { [" ", " "] };
        // The original comes first, so that branches of two types are the mutant's error.
        let [open, close] = branch(0);
        let refuse =
            |condition| format!("#[cfg({condition})] _ => compile_error!(\"an attribute may rewrite this\"), ");
        let refusals: String = scope.function.rewritten_if.iter().map(refuse).collect();
        Switch {
            open: format!("{start}match () {{ {refusals}_ if !({is_any_on}) => {open}"),
            middle: format!("{close},"),
            arms: (1..).zip(arms).map(arm).collect(),
            close: format!(" }}{end}"),
        }
    }

    fn adapt(&self, code: &str, _: Id) -> Vec<Splice> {
        line_breaks(code)
    }

    fn line_directive(&self, _: usize) -> Option<String> {
        None
    }

    /// Each file has its own, since nothing tells which crates it is part of.
    fn support(&self, source: &Source, Counters { name, probes }: &Counters, has_landmarks: bool) -> [String; 2] {
        let c_string = |path: PathBuf| Literal::byte_string(&[path.as_os_str().as_bytes(), b"\0"].concat()).to_string();
        let if_known = |words| if self.knows_unsafe_extern { words } else { "" };
        let has_either = source.outline.functions.iter().any(|function| function.returns == Returns::Either);
        let support = include_str!("support.rs.in")
            .replace("$EITHER", if has_either { include_str!("either.rs.in") } else { "" })
            .replace("$CONTRAST", if has_landmarks { include_str!("contrast.rs.in") } else { "" })
            .replace("$EXAMPLES", &c_string(self.folders.examples()))
            .replace("$NEW", &(OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC).bits().to_string())
            .replace("$UNSAFE_OPEN", if_known("unsafe("))
            .replace("$UNSAFE_CLOSE", if_known(")"))
            .replace("$UNSAFE", if_known("unsafe"))
            .replace("$MODULE", &source.support)
            .replace("$NAME", name)
            .replace("$IDS", &probes.iter().map(Id::to_string).collect::<Vec<_>>().join(", "))
            .replace("$COUNT", &probes.len().to_string())
            .replace("$SWITCH", SWITCH)
            .replace("$PROBES", PROBES)
            .replace("$READ", &(OFlags::RDONLY | OFlags::CLOEXEC).bits().to_string())
            .replace("$CREATE", &(OFlags::RDWR | OFlags::CREATE | OFlags::CLOEXEC).bits().to_string())
            .replace("$LOADED", &c_string(self.folders.loaded().join(name)))
            .replace("$STRAY", &c_string(self.folders.stray_probes()));
        [String::new(), support]
    }
}

/// What goes around a block, as the `nth` of `count` values that one type holds.
fn either(support: &str, nth: usize, count: usize) -> [String; 2] {
    let (side, [open, close]) = match count / 2 {
        0 => return ["{ ".into(), " }".into()],
        half if nth < half => ("Left", either(support, nth, half)),
        half => ("Right", either(support, nth - half, count - half)),
    };
    [format!("{support}::Either::{side}({open}"), format!("{close})")]
}

/// The changes that put `code` on one line.
pub(super) fn line_breaks(code: &str) -> Vec<Splice> {
    let (mut splices, mut end) = (Vec::new(), 0);
    let tokens = if code.contains('\n') { Rust.tokens(code, Dialect::Code).unwrap_or_default() } else { Vec::new() };
    for range in tokens.into_iter().map(|token| token.range) {
        if code[end..range.start].contains('\n') {
            splices.push(Splice { range: end..range.start, text: " ".into() });
        }
        end = range.end;
        if code[range.clone()].contains('\n') {
            let literal = match syn::parse_str(&code[range.clone()].replace("\r\n", "\n")) {
                Ok(Lit::Str(text)) => Literal::string(&text.value()),
                Ok(Lit::ByteStr(bytes)) => Literal::byte_string(&bytes.value()),
                Ok(Lit::CStr(text)) => Literal::c_string(&text.value()),
                _ => continue,
            };
            splices.push(Splice { range, text: literal.to_string() });
        }
    }
    splices
}

pub(super) fn on_one_line(code: &str) -> String {
    crate::mutation::spliced(code, 0..code.len(), &line_breaks(code))
}
