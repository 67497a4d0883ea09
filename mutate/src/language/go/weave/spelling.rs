//! Writes switches and probes. A mutant's code starts a line, so that a line number tells whose an error is.

use std::path::PathBuf;

use super::Context;
use crate::language::go::syntax::buildable;
use crate::language::go::syntax::tree::{Tree, descendants};
use crate::mutation::Splice;
use crate::weave::{
    Arm, Call, Comparison, Counters, Id, OWN_PROBE, PROBES, SWITCH, Scope, Shape, Source, Spelling, Switch,
};

const IMPORTS: &str = r#"; import _mutate_syscall "syscall"; import _mutate_unsafe "unsafe""#;
const CONTRAST_IMPORTS: &str = r#"; import _mutate_reflect "reflect"; import _mutate_strconv "strconv""#;

/// The text that has a `call`, which gives a `bool`, made before code of this `shape`. Here and in a switch, each call
/// is compared with something, since a comparison is untyped and so fits any boolean type.
fn before(shape: Shape, call: String) -> [String; 2] {
    match shape {
        Shape::Expression => [format!(" ({call} == true && 0 != 0 || ("), "))".into()],
        _ => [format!("; {call}; "), String::new()],
    }
}

impl Spelling for Context {
    fn probe(&self, scope: Scope, shape: Shape, counter: usize) -> [String; 2] {
        before(shape, format!("{}_reach({counter})", scope.source.support))
    }

    fn comparison(&self, scope: Scope, shape: Shape, counter: usize, comparison: &Comparison) -> [String; 2] {
        let support = &scope.source.support;
        let test = match comparison {
            Comparison::Change { target, is_call, is_all, .. } => {
                // A method changes what its receiver points to.
                let look = format!("{support}_look(&{target}, {})", u8::from(*is_call));
                let changed = format!("{support}_changed({counter}, _mutate_before, {look}, {is_all})");
                return [format!("{{ _mutate_before := {look}; "), format!("; {changed} }}")];
            }
            Comparison::Test(test) => test.replace(OWN_PROBE, &counter.to_string()),
            Comparison::Failure(_) | Comparison::Entry(..) => "true".to_owned(),
        };
        before(shape, format!("{support}_compare({counter}, func() bool {{\nreturn bool({test})\n}})"))
    }

    fn switch(&self, scope: Scope, shape: Shape, arms: &[Arm]) -> Switch {
        let ask = |call| match call {
            Call::Reach(counter) => format!("{}_reach({counter})", scope.source.support),
            Call::IsOn(counter) => format!("{}_is_on({counter})", scope.source.support),
        };
        let arm = |(nth, Arm { call: Call::Reach(counter) | Call::IsOn(counter), code }): (usize, &Arm)| {
            let is_on = ask(Call::IsOn(*counter));
            match shape {
                Shape::Expression => format!("\n{is_on} == true && ({code}) ||"),
                // Without a last `else`, the switch would not be a terminating statement.
                _ if nth == arms.len() => format!(" else {{\n{code}\n}}"),
                _ => format!(" else if {is_on} {{\n{code}\n}}"),
            }
        };
        let is_any_on = arms.iter().map(|arm| ask(arm.call)).collect::<Vec<_>>().join(" || ");
        let (open, middle, close) = match shape {
            Shape::Expression => (format!(" (({is_any_on}) == false && ("), ") ||", "\n0 != 0)"),
            _ => (format!("; if !({is_any_on}) {{ "), " }", "\n;"),
        };
        Switch { open, middle: middle.into(), arms: (1..).zip(arms).map(arm).collect(), close: close.into() }
    }

    /// A copy may leave its variables unused, and its labels need names of their own.
    fn adapt(&self, code: &str, id: Id) -> Vec<Splice> {
        let Some(tree) = code.contains([':', ' ']).then(|| Tree::of_statements(code).ok()).flatten() else {
            return Vec::new();
        };
        let mut splices = buildable::uses(&tree, tree.root());
        let labels = descendants(tree.root()).filter(|node| node.kind() == "labeled_statement");
        let own: Vec<_> = labels.filter_map(|statement| statement.child(0)).map(|label| tree.code(label)).collect();
        for label in descendants(tree.root()).filter(|node| node.kind() == "label_name") {
            let range = tree.range(label);
            let is_removed = splices.iter().any(|splice| splice.range.contains(&range.start));
            if own.contains(&tree.code(label)) && !is_removed {
                splices.push(Splice::insertion(range.end, id.suffix()));
            }
        }
        splices
    }

    fn line_directive(&self, line: usize) -> Option<String> {
        Some(format!("/*line :{line}:1*/"))
    }

    /// Each file has its own, since build tags may leave out any other.
    fn support(&self, source: &Source, Counters { name, probes }: &Counters, has_landmarks: bool) -> [String; 2] {
        // A JSON string is a Go string.
        let string = |path: PathBuf| serde_json::Value::from(path.to_string_lossy()).to_string();
        let [imports, contrast] =
            if has_landmarks { [CONTRAST_IMPORTS, include_str!("contrast.go.in")] } else { [""; 2] };
        let support = [include_str!("support.go.in"), contrast]
            .concat()
            .replace("$EXAMPLES", &string(self.folders.examples()))
            .replace("$PREFIX", &source.support)
            .replace("$NAME", name)
            .replace("$IDS", &probes.iter().map(|id| format!("\"{id}\"")).collect::<Vec<_>>().join(", "))
            .replace("$COUNT", &probes.len().to_string())
            .replace("$SWITCH", SWITCH)
            .replace("$PROBES", PROBES)
            .replace("$LOADED", &string(self.folders.loaded().join(name)))
            .replace("$STRAY", &string(self.folders.stray_probes()));
        [[IMPORTS, imports].concat(), support]
    }
}
