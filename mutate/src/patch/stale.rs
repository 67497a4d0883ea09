//! Says why an edit does not have the matches that it needs, and what comes nearest.

use super::miss::{Miss, quote};
use super::nearest::nearest_code;
use super::parsed::Scope;
use super::pattern::Pattern;
use super::program::Program;
use super::rule::{Rule, Site};
use crate::diagnostic::{did_you_mean, nearest};

/// How many items are searched for the nearest code, when an edit names none.
const SEARCHED_FOR_NEAREST: usize = 50;

pub(super) fn no_match(rule: &Rule, program: &Program) -> Miss {
    let scopes = rule.scopes(program);
    let miss = match (&rule.edit.file, &rule.edit.item) {
        (Some(file), _) if program.files_at(file).is_empty() => {
            let paths: Vec<_> = program.files().iter().map(|file| file.path.to_string()).collect();
            Miss::stale("file", format!("`{file}` is no {} file of `sources`, or holds only tests", rule.syntax.name()))
                .helps(did_you_mean(file, paths.iter().map(String::as_str)))
        }
        (file, Some(item)) if scopes.is_empty() => {
            let place = file.as_deref().unwrap_or("sources");
            Miss::stale("in", format!("no item in `{place}` is called `{item}`, outside test code"))
                .helps(nearest_item(rule, program))
        }
        (_, item) => {
            let near = rule.pattern.as_ref().and_then(|pattern| {
                let alike = || {
                    program
                        .with_any(&pattern.words())
                        .chain(program.scopes())
                        .filter(rule.searches(program))
                        .take(SEARCHED_FOR_NEAREST)
                        .collect()
                };
                nearest_code(pattern, &if item.is_some() { scopes } else { alike() })
            });
            Miss::stale("find", format!("nothing in {} matches", rule.edit.scope()))
                .helps(near.map(|(scope, range)| format!("the nearest code is {}", quote(scope, range))))
        }
    };
    let anywhere = |pattern: &Pattern| rule.sites_in(program.with_all(&pattern.words())).unwrap_or_default();
    match &rule.pattern.iter().flat_map(anywhere).collect::<Vec<_>>()[..] {
        [Site { scope, found }] => {
            let advice = if rule.edit.places.is_empty() { "" } else { "; `mutate check --fix` retargets it" };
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
    miss.helps(listed).help(format!("say more in `in`, `file` or `find`, or pick one with `nth` and `of = {count}`"))
}

fn nearest_item(rule: &Rule, program: &Program) -> Option<String> {
    let name = nearest(rule.item.as_ref()?.name(), program.scopes().map(|scope| scope.item.path.name()))?;
    let namesakes: Vec<Scope> = program.scopes().filter(|scope| scope.item.path.name() == name).collect();
    let paths: Vec<_> = namesakes.iter().map(|&scope| program.address(scope).item.unwrap_or_default()).collect();
    let path = nearest(rule.edit.item.as_deref()?, paths.iter().map(String::as_str)).unwrap_or(&paths[0]);
    let scope = namesakes[paths.iter().position(|other| other == path)?];
    Some(format!("the nearest item is `{path}`, at {}", scope.locate(scope.item.body.start)))
}
