//! The gate's table: what each change of a mutant means for a merge.

use std::collections::{BTreeMap, BTreeSet};

use similar::TextDiff;

use super::base::Base;
use super::doubt::{Loss, Trend};
use crate::config::{Config, Mutant};
use crate::format::{counted, mean, number, percent};
use crate::matrix::{Results, Row, Verdict};
use crate::report::replay_command;

/// How much a mutant's news matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// It survived at the base too, and nothing else about it changed.
    KnownSurvivor,
    /// A reviewer may want to know.
    Note,
    /// It was missed, and luck may be why. Fails under `--strict`.
    Undecided,
    /// Fails under `--strict`.
    Warning,
    /// Fails.
    Failure,
}

impl Level {
    pub(super) fn under(self, strict: bool) -> Self {
        if strict && self == Self::Warning { Self::Failure } else { self }
    }
}

/// The news of one mutant.
#[derive(Clone, Debug)]
pub(crate) struct Entry<'a> {
    /// Its row now, or at the base if it was removed.
    pub row: &'a Row,
    /// The gravest of its news.
    pub level: Level,
    /// The news, in sentences of plain text.
    pub news: Vec<String>,
    /// How its declaration changed, as lines that start with `-`, `+` or a space.
    pub change: Option<String>,
    /// The command that shows it at work, if it can run.
    pub replay: Option<String>,
    /// Whether its rate has moved beyond chance.
    pub has_moved: bool,
    /// Whether its verdict is worse than at the base, by what may be luck.
    pub is_doubtful: bool,
}

impl Entry<'_> {
    fn say(&mut self, level: Level, sentence: impl Into<String>) {
        self.level = self.level.max(level);
        self.news.push(sentence.into());
    }
}

pub(super) fn compare<'a>(base: &'a Base, layers: &[Config], results: &'a Results) -> Vec<Entry<'a>> {
    let config = &layers[0];
    let declared: BTreeMap<_, _> = config.mutants.iter().map(|mutant| (&mutant.name, mutant)).collect();
    let rows = &results.matrix.mutants;
    let earlier = base.pair(rows.iter().map(|row| (row.name.as_str(), row.edits.as_str())));
    let mut entries = Vec::new();
    for (now, &before) in rows.iter().zip(&earlier) {
        let is_hinted = results.evidence.get(&now.name).is_some_and(|evidence| evidence.hinted);
        let trend = |layer: &Config| {
            base.trend(layer, before?, now.in_harness(&layer.harness.name, layer.is_at_first_harness())?)
        };
        let trends = layers.iter().filter_map(trend).filter(|trend| trend.before.is_caught()).collect();
        let is_seeded = layers
            .iter()
            .any(|it| it.harness.is_seeded() && (now.harness.is_empty() || it.harness.name == now.harness));
        let pair = Pair { base, before, now, trends, is_seeded, is_hinted };
        let mut entry = pair.judge();
        if let Some(before) = before.filter(|before| before.edits != now.edits) {
            entry.say(Level::Warning, "Its edits changed.");
            let new = declared.get(&now.name).map(|mutant| edits_of(mutant)).unwrap_or_default();
            entry.change = Some(difference(&old_edits(base, before), &new));
        }
        if !entry.news.is_empty() || now.verdict == Verdict::Survived {
            entries.push(entry);
        }
    }
    let kept: BTreeSet<_> = earlier.iter().flatten().map(|row| &row.name).collect();
    entries.extend(base.rows().iter().filter(|row| !kept.contains(&row.name)).map(|row| Entry {
        row,
        level: Level::Warning,
        news: vec![format!("Removed; at the base it was {}.", verdict_in_full(row))],
        change: Some(difference(&old_edits(base, row), "")),
        replay: None,
        has_moved: false,
        is_doubtful: false,
    }));
    entries
}

/// One mutant, at the base and now.
struct Pair<'a> {
    base: &'a Base,
    before: Option<&'a Row>,
    now: &'a Row,
    /// For each harness that caught it at the base.
    trends: Vec<Trend<'a>>,
    /// Whether the harness of its verdict has seeds.
    is_seeded: bool,
    /// Whether it fell on a seed that was tried out of turn, so that its counts say nothing of a rate.
    is_hinted: bool,
}

impl<'a> Pair<'a> {
    fn judge(&self) -> Entry<'a> {
        let now = self.now;
        let seed =
            now.seed.or(self.before.filter(|before| before.harness == now.harness).and_then(|before| before.seed));
        let seed = seed.filter(|_| self.is_seeded);
        let replay = (now.verdict != Verdict::Invalid).then(|| replay_command(now, seed));
        let is_worse = self.before.is_some_and(|before| before.verdict < now.verdict && before.edits == now.edits);
        let (level, is_doubtful) = (Level::KnownSurvivor, is_worse && self.doubtful().is_some());
        let mut entry =
            Entry { row: now, level, news: Vec::new(), change: None, replay, has_moved: false, is_doubtful };
        if let Some(before) = self.before.filter(|before| before.name != now.name) {
            entry.say(Level::Note, format!("Renamed from {}.", before.name));
        }
        match now.verdict {
            Verdict::Invalid => self.judge_invalid(&mut entry),
            Verdict::Survived => self.judge_survivor(&mut entry),
            Verdict::Killed | Verdict::Crashed => self.judge_caught(&mut entry),
        }
        match (self.base.accept(&now.name, self.before), &now.accept) {
            (None, Some(reason)) => entry.say(Level::Note, format!("New accept: {reason}")),
            (Some(old), Some(reason)) if old != reason => entry.say(Level::Note, format!("Reworded accept: {reason}")),
            (Some(_), None) => entry.say(Level::Note, "Its accept was removed."),
            _ => {}
        }
        let declared = self.base.declared(self.before.map_or(&now.name, |before| &before.name));
        if now.is_harmless
            && self.before.is_some()
            && !declared.map_or(self.before.is_some_and(|it| it.is_harmless), |it| it.is_harmless)
        {
            entry.say(Level::Note, "It is now called harmless.");
        }
        let own = |mutant: &Mutant| mutant.budgets.get(&now.harness).copied().or(mutant.budget);
        let budget = declared.map(own).or(self.before.map(|before| before.budget));
        if let Some(budget) = budget.filter(|budget| *budget != now.budget && self.is_seeded) {
            let [old, new] = [budget, now.budget].map(|budget| budget.map_or("none".to_owned(), number));
            // More seeds weaken nothing.
            let has_grown = now.budget > budget.or(self.base.matrix.as_ref().map(|it| it.layer(&now.harness).budget));
            let level = if has_grown { Level::Note } else { Level::Warning };
            entry.say(level, format!("Its own budget changed from {old} to {new}."));
        }
        entry
    }

    /// The first harness in which luck may be all that hides a catch.
    fn doubtful(&self) -> Option<&Trend<'a>> {
        self.trends.iter().find(|trend| trend.loss() == Loss::Doubtful)
    }

    fn judge_invalid(&self, entry: &mut Entry) {
        let meaning = self.now.meaning().unwrap_or_default();
        entry.say(Level::Failure, format!("Now {}: {meaning}.", self.now.outcome()));
        entry.replay = shlex::try_join(["mutate", "run", &self.now.name]).ok();
    }

    fn judge_survivor(&self, entry: &mut Entry) {
        let now = self.now;
        let cause = now.cause.map(|cause| format!(" ({cause}): {}", cause.meaning())).unwrap_or_default();
        let seeds = if self.is_seeded { format!(" {}", counted(now.runs, "seed")) } else { String::new() };
        let survives = format!("{seeds}{cause}.");
        let excused = |excused| if excused { Level::Note } else { Level::Failure };
        match self.before.filter(|before| before.edits == now.edits) {
            _ if self.base.is_first() => entry.say(Level::Warning, format!("Survived{survives}")),
            Some(before) if before.verdict == Verdict::Survived => return,
            Some(before) if before.verdict != Verdict::Invalid => {
                let had_accept = self.base.accept(&now.name, Some(before)).is_some();
                let is_excused = now.is_accepted() && !had_accept;
                if let Some(trend) = self.doubtful().filter(|_| !is_excused) {
                    return entry.say(Level::Undecided, undecided(before, trend));
                }
                entry.say(excused(is_excused), format!("Was {}, and now survived{survives}", verdict_in_full(before)));
                if let Some(odds) = self.trends.iter().find_map(|trend| trend.odds()).filter(|_| !is_excused) {
                    entry.say(Level::Note, format!("The odds that this is bad luck are {}.", percent(odds)));
                }
                if now.is_accepted() && had_accept {
                    entry.say(Level::Note, "Its accept was already there at the base, so it does not cover this loss.");
                }
            }
            _ => {
                let is_new = self.before.is_none() && self.base.declared(&now.name).is_none();
                let subject = if is_new { "New, and survived" } else { "Survived" };
                entry.say(excused(now.is_accepted()), format!("{subject}{survives}"));
            }
        }
        if now.accept.is_some() && !now.is_accepted() {
            entry.say(Level::Note, "No accept can cover that cause.");
        }
    }

    fn judge_caught(&self, entry: &mut Entry) {
        let now = self.now;
        let Some(before) = self.before else {
            // With no matrix at the base every mutant would be listed here.
            if self.base.matrix.is_some() {
                entry.say(Level::Note, format!("New, and {}.", verdict_in_full(now)));
            }
            return;
        };
        if before.verdict != now.verdict {
            let is_weaker = before.verdict == Verdict::Killed;
            let level = if is_weaker && self.doubtful().is_none() { Level::Warning } else { Level::Note };
            entry.say(level, format!("Was {}, and is now {}.", verdict_in_full(before), verdict_in_full(now)));
            if is_weaker && level == Level::Note {
                entry.say(level, "That may be luck.");
            }
        } else if before.harness != now.harness && !before.harness.is_empty() && !now.harness.is_empty() {
            entry.say(Level::Note, format!("Was caught in {}, and is now in {}.", before.harness, now.harness));
        }
        for trend in self.trends.iter().filter(|_| !self.is_hinted && before.edits == now.edits) {
            let Some((old, new)) = trend.moved() else { continue };
            let direction = if new.share() < old.share() { "fell" } else { "rose" };
            let (old, new) = (mean(old.seeds_per_catch()), mean(new.seeds_per_catch()));
            let level = if trend.has_weakened() { Level::Warning } else { Level::Note };
            entry.say(level, format!("Its catch rate {direction}, from {old} to {new} seeds per catch."));
            entry.has_moved = true;
        }
    }
}

fn undecided(before: &Row, trend: &Trend) -> String {
    let catches = trend.before.catches_like(trend.before);
    format!(
        "Was {}, in {} of {}, and was now missed on {}. The odds that this is bad luck are {}.",
        verdict_in_full(before),
        number(catches),
        counted(trend.before.runs, "run"),
        counted(trend.now.runs, "seed"),
        percent(trend.odds().unwrap_or(1.0))
    )
}

/// The verdict with what brought it about, as in `killed by log-matching`.
fn verdict_in_full(row: &Row) -> String {
    match &row.property {
        Some(property) if row.verdict == Verdict::Killed => format!("killed by {property}"),
        _ => row.outcome(),
    }
}

/// A mutant's edits at the base: as declared where git has them, and otherwise by their hash.
fn old_edits(base: &Base, row: &Row) -> String {
    match base.declared(&row.name) {
        Some(mutant) => edits_of(mutant),
        None => format!("edits with the hash {}\n", row.edits),
    }
}

fn edits_of(mutant: &Mutant) -> String {
    mutant.change_to_toml() + mutant.change.patch.as_ref().map_or("", |patch| &patch.text)
}

fn difference(old: &str, new: &str) -> String {
    let diff = TextDiff::from_lines(old, new);
    let nearby = diff.grouped_ops(3).concat();
    let line = |change: similar::Change<&str>| format!("{} {}\n", change.tag(), change.value().trim_end());
    nearby.iter().flat_map(|op| diff.iter_changes(op)).map(line).collect()
}
