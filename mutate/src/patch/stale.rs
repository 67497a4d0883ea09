//! Says why an edit does not have the matches that it needs, and what comes nearest.

use super::index::Index;
use super::miss::{Miss, quote};
use super::nearest::nearest_code;
use super::parsed::Scope;
use super::program::Program;
use super::rule::{Rule, Site};
use crate::diagnostic::{did_you_mean, nearest};

/// How many items are searched for the nearest code, when an edit names none.
const SEARCHED_FOR_NEAREST: usize = 50;

pub(super) fn no_match<'s>(rule: &Rule, program: &'s Program) -> Miss {
    let (bodies, declarations) = (rule.bodies(program), || rule.declarations(program).concat());
    let miss = match (&rule.edit.file, &rule.edit.item) {
        (Some(file), _) if program.files_at(file).is_empty() => {
            let paths: Vec<_> = program.files().iter().map(|file| file.path.to_string()).collect();
            Miss::stale("file", format!("`{file}` is no {} file of `sources`, or holds only tests", rule.syntax.name()))
                .helps(did_you_mean(file, paths.iter().map(String::as_str)))
        }
        (_, Some(item)) if rule.patterns.is_empty() && !rule.declarations(program)[0].is_empty() => {
            Miss::stale("in", format!("no item that is called `{item}` has a body to replace"))
                .help("say with `find` which part of it to change")
        }
        (file, Some(item)) if bodies.is_empty() && (rule.patterns.is_empty() || declarations().is_empty()) => {
            let place = file.as_deref().unwrap_or("sources");
            Miss::stale("in", format!("no item in `{place}` is called `{item}`, outside test code"))
                .helps(nearest_item(rule, program))
        }
        (_, item) => {
            let scopes = if item.is_some() {
                bodies.into_iter().chain(declarations()).collect()
            } else {
                let words = rule.words();
                let alike = |index: &'s Index| {
                    index
                        .with_any(&words)
                        .chain(index.scopes())
                        .filter(rule.searches(program))
                        .take(SEARCHED_FOR_NEAREST)
                };
                alike(program.bodies()).chain(alike(program.declarations())).collect::<Vec<_>>()
            };
            let near = nearest_code(&rule.patterns, &scopes);
            Miss::stale("find", format!("nothing in {} matches", rule.edit.scope()))
                .helps(near.map(|(scope, range)| format!("the nearest code is {}", quote(scope, range))))
        }
    };
    let anywhere = rule.edit.find.as_ref().map(|_| program.bodies().with_all(&rule.words()));
    match &rule.sites_in(anywhere.unwrap_or_default()).unwrap_or_default()[..] {
        [Site { scope, found }] => {
            let advice =
                if rule.edit.places.is_empty() { "" } else { "; `mutate check --fix` follows code that has moved" };
            miss.help(format!("it matches in `{}`, at {}{advice}", scope.short_name(), scope.locate(found.range.start)))
        }
        _ => miss,
    }
}

pub(super) fn wrong_count(rule: &Rule, sites: &[Site]) -> Miss {
    let count = sites.len();
    let matches = if count == 1 { "1 match".to_owned() } else { format!("{count} matches") };
    let miss = match (rule.edit.nth, rule.edit.of) {
        (_, Some(of)) if of != count => Miss::stale("of", format!("expected {of}, but found {matches}")),
        (Some(nth), _) => Miss::stale("nth", format!("there is no match {nth}: found {matches}")),
        _ => Miss::ambiguous(format!("found {matches}, and exactly one is needed")),
    };
    let listed = sites.iter().zip(1..).map(|(Site { scope, found }, number)| {
        format!("match {number} is in `{}`, at {}", scope.short_name(), quote(*scope, found.range.clone()))
    });
    miss.helps(listed).help(format!("say more in `in`, `file` or `find`, pick one with `nth` and `of = {count}`, or take every one with `nth = \"all\"`"))
}

fn nearest_item(rule: &Rule, program: &Program) -> Option<String> {
    let name = nearest(rule.item.as_ref()?.name(), program.bodies().scopes().map(|scope| scope.item.path.name()))?;
    let namesakes: Vec<Scope> = program.bodies().scopes().filter(|scope| scope.item.path.name() == name).collect();
    let paths: Vec<_> = namesakes.iter().map(|&scope| program.address(scope).item.unwrap_or_default()).collect();
    let path = nearest(rule.edit.item.as_deref()?, paths.iter().map(String::as_str)).unwrap_or(&paths[0]);
    let scope = namesakes[paths.iter().position(|other| other == path)?];
    Some(format!("the nearest item is `{path}`, at {}", scope.locate(scope.item.body.start)))
}
