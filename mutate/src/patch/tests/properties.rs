//! The matcher against a model: expressions as plain trees, with a parser as the judge of what text means.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::fixture::{edit, mutate, rewrite};
use crate::config::Edit;
use crate::language::rust::syntax::judge::{is_file, meaning, printed};

/// A form with a `#` for each operand.
#[derive(Clone, Debug, PartialEq)]
struct Tree(&'static str, Vec<Tree>);

const FORMS: &[&str] = &[
    "# + #",
    "# - #",
    "# * #",
    "# < #",
    "# == #",
    "# && #",
    "# || #",
    "# & #",
    "# << #",
    "# .. #",
    "# = #",
    "- #",
    "! #",
    "& #",
    "* #",
    "# as u8",
    "# ?",
    "# . f",
    "# . m ( # )",
    "# ( # )",
    "# [ # ]",
    "| p | #",
    "return #",
    "S { f : # }",
    "if # { # } else { # }",
    "match # { _ => # }",
    "( # , # )",
];

fn trees(leaves: &'static [&'static str]) -> impl Strategy<Value = Tree> {
    prop::sample::select(leaves).prop_map(|leaf| Tree(leaf, vec![])).prop_recursive(3, 12, 3, |inner| {
        (prop::sample::select(FORMS), prop::collection::vec(inner, 3))
            .prop_map(|(form, operands)| Tree(form, operands[..form.matches('#').count()].to_vec()))
    })
}

impl Tree {
    /// With parentheses around every operand, so that it can only mean this tree.
    fn explicit(&self) -> String {
        self.1
            .iter()
            .fold(self.0.to_owned(), |text, operand| text.replacen('#', &format!("( {} )", operand.explicit()), 1))
    }

    /// With only the parentheses that the judge finds necessary.
    fn plain(&self) -> String {
        printed(&self.explicit().replace('$', "hole_")).replace("hole_", "$")
    }

    fn count(&self, wanted: &Self) -> usize {
        usize::from(self == wanted) + self.1.iter().map(|operand| operand.count(wanted)).sum::<usize>()
    }

    fn with(&self, leaf: &str, tree: &Self) -> Self {
        if self.0 == leaf {
            tree.clone()
        } else {
            Self(self.0, self.1.iter().map(|inner| inner.with(leaf, tree)).collect())
        }
    }
}

fn as_body(tree: &Tree) -> String {
    format!("fn f () {}", printed(&format!("{{ ({}) }}", tree.explicit())))
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn substitution_keeps_meaning(around in trees(&["a", "b", "SITE"]), bound in trees(&["x", "y"]), template in trees(&["$e", "c"])) {
        let around = if around.count(&Tree("SITE", vec![])) == 1 { around } else { Tree("# * #", vec![Tree("SITE", vec![]), Tree("a", vec![])]) };
        let before = around.with("SITE", &Tree("site ( # )", vec![bound.clone()]));
        let after = mutate(&as_body(&before), &[edit("site($e)", &template.plain())]).unwrap();
        let expected = around.with("SITE", &template.with("$e", &bound));
        prop_assert_eq!(meaning(&after["fn f ()".len()..]), meaning(&format!("{{ ({}) }}", expected.explicit())), "{}", after);
    }

    #[test]
    fn code_matches_as_often_as_its_tree_occurs_in_any_layout(
        code in trees(&["a", "b"]),
        wanted in trees(&["a", "b"]),
        gap in prop::sample::select(&[" ", "\r\n\t", " /* é */ ", " // a + b\n"][..]),
    ) {
        let code = Tree("( # , # )", vec![code, wanted.clone()]);
        let count = code.count(&wanted);
        for text in [as_body(&code), format!("fn f() {{ {} }}", code.explicit().replace(' ', gap))] {
            let last = Edit { nth: Some(count), of: Some(count), ..edit(&wanted.plain(), "found") };
            let after = mutate(&text, &[last]);
            prop_assert!(after.is_ok(), "{:?} in {}", after, text);
        }
    }

    #[test]
    fn all_replaces_every_match_however_they_nest(around in trees(&["SITE", "a"]), inner in trees(&["SITE", "b"]), template in trees(&["$e", "c"])) {
        let site = |argument: &Tree| Tree("site ( # )", vec![argument.clone()]);
        let edited = |argument: &Tree| Tree("[ # ]", vec![template.with("$e", argument)]);
        let [before, expected] = [&site as &dyn Fn(&Tree) -> Tree, &edited].map(|call| {
            let outer = call(&inner.with("SITE", &call(&Tree("x", vec![]))));
            Tree("( # , # )", vec![around.with("SITE", &outer), outer])
        });
        let all = Edit { all: true, ..edit("site($e)", &format!("[{}]", template.plain())) };
        let after = mutate(&as_body(&before), &[all]).unwrap();
        prop_assert_eq!(meaning(&after["fn f ()".len()..]), meaning(&format!("{{ ({}) }}", expected.explicit())), "{}", after);
    }

    #[test]
    fn the_whole_match_is_one_operand(around in trees(&["a", "SITE"]), matched in trees(&["x", "y"]), template in trees(&["$e", "c"])) {
        let matched = Tree("# + #", vec![matched, Tree("site", vec![])]);
        let code = |site: &Tree| Tree("( # , # )", vec![around.with("SITE", site), site.clone()]);
        let template = Tree("# * #", vec![template, Tree("$e", vec![])]);
        let all = Edit { all: true, ..edit("$_ + site", &template.plain().replace("$e", "$0")) };
        let after = mutate(&as_body(&code(&matched)), &[all]).unwrap();
        let expected = code(&template.with("$e", &matched));
        prop_assert_eq!(meaning(&after["fn f ()".len()..]), meaning(&format!("{{ ({}) }}", expected.explicit())), "{}", after);
    }

    #[test]
    fn a_name_used_twice_matches_only_equal_code(left in trees(&["a", "b"]), other in trees(&["a", "b"]), twice: bool) {
        let right = if twice { left.clone() } else { other };
        let matched = rewrite(&format!("pair({}, {})", left.plain(), right.explicit()), "pair($x, $x)", "z");
        prop_assert_eq!(matched.is_ok(), left == right);
    }

    #[test]
    fn no_edit_panics_or_yields_code_that_does_not_parse(
        find in prop::collection::vec(prop::sample::select(SCRAPS), 1..4),
        replace in prop::collection::vec(prop::sample::select(SCRAPS), 0..4),
    ) {
        let text = "struct S { a: a } enum E { a, b(a) } fn f() { a; if a { g(a, S { a }) } else { match a { a => { a; } _ => a } } }";
        for nth in 1..8 {
            if let Ok(after) = mutate(text, &[Edit { nth: Some(nth), ..edit(&find.join(" "), &replace.join(" ")) }]) {
                prop_assert!(is_file(&after), "{}", after);
            }
        }
    }
}

const SCRAPS: &[&str] = &[
    "a", "a", "$x", "$x", "$$$r", ";", ",", "=>", "{ $$$r }", "( $x )", "if", "+", "é", "'", "let", "//", "$0", ":",
    "a: a", "struct S", "fn f()",
];
