//! Tries mutants again with more probes, and gathers why they have their verdicts.

use std::time::Duration;

use super::advice::Advice;
use super::excerpt::differing_part;
use super::explanation::{Explanation, Failed, Layer};
use super::{probes, survivor};
use crate::config::{Config, Mutant};
use crate::engine::{self, Candidate, Memory, Project, Search, Session, Task, Terms};
use crate::error::Result;
use crate::matrix::{Cause, PANIC, Row, Verdict};
use crate::patch::Sources;
use crate::verdict::Failure;

/// What one harness says of a mutant.
struct Account {
    explanation: Explanation,
    row: Row,
    /// How long its runs take to a kill.
    cost: Option<Duration>,
}

/// Explains each of `mutants`, which share a build. `replay` is the command that replays one, up to its name.
pub(crate) fn explain(
    config: &Config,
    mutants: &[&Mutant],
    search: &Search,
    replay: &[String],
) -> Result<Vec<Explanation>> {
    let sources = Sources::load(config)?;
    let known: Vec<_> = mutants.iter().map(|mutant| engine::known_row(config, mutant)).collect();
    let mut all: Vec<Vec<Account>> = mutants.iter().map(|_| Vec::new()).collect();
    for layer in config.layers(&search.harnesses)? {
        let (mut candidates, mut owners, mut may_survive) = (Vec::new(), Vec::new(), false);
        for ((mutant, known), accounts) in mutants.iter().zip(&known).zip(&mut all) {
            let earlier =
                known.as_ref().and_then(|row| row.in_harness(&layer.harness.name, layer.is_at_first_harness()));
            // A later harness that is known to kill it may be the cheaper one.
            let is_wanted = search.every_harness || earlier.is_some_and(|row| row.verdict == Verdict::Killed);
            if is_wanted || accounts.iter().all(|account| account.row.goes_on()) {
                candidates.push(Candidate::new(mutant, sources.apply(mutant)));
                may_survive |= earlier.is_none_or(|row| !row.is_caught());
                owners.push(accounts);
            }
        }
        // The probes that explain a survivor cost a baseline, which a mutant that is caught can do without.
        let mut accounts = in_harness(&layer, &sources, search, &candidates, replay, may_survive)?;
        if !may_survive && accounts.iter().any(|account| account.row.verdict == Verdict::Survived) {
            accounts = in_harness(&layer, &sources, search, &candidates, replay, true)?;
        }
        owners.into_iter().zip(accounts).for_each(|(owner, account)| owner.push(account));
    }
    Ok(all.into_iter().map(join).collect())
}

/// The account that says most, with the verdicts of the others.
fn join(mut accounts: Vec<Account>) -> Explanation {
    let layer = |Account { explanation, row, cost }: &Account| {
        let seconds = cost.map(|cost| cost.as_secs_f64());
        Some(Layer { name: explanation.harness.clone()?, verdict: row.verdict, cause: row.cause, seconds })
    };
    let harnesses = accounts.iter().filter_map(layer).collect();
    accounts.sort_by_key(|account| (std::cmp::Reverse(account.row.weight()), account.cost));
    let Account { explanation, cost, .. } = accounts.remove(0);
    Explanation { harnesses, cheapest: cost.and(explanation.harness.clone()), ..explanation }
}

fn in_harness(
    config: &Config,
    sources: &Sources,
    search: &Search,
    candidates: &[Candidate],
    replay: &[String],
    explains: bool,
) -> Result<Vec<Account>> {
    let terms = Terms::new(config, search)?;
    let mut tasks: Vec<_> = candidates.iter().filter_map(|it| Task::new(it, config, &terms)).collect();
    // Only the baseline has the probes that explain a survivor, so it goes as far as any of those may.
    let survivors = candidates.iter().filter(|it| explains && (it.mutant.accept.is_some() || candidates.len() == 1));
    let budget = survivors.filter_map(|it| it.mutant.budget_in(&config.harness)).fold(terms.budget, u64::max);
    let terms = Terms { budget, explains, ..terms };
    let (mut tried, mut properties) = (Vec::new().into_iter(), Vec::new());
    if !tasks.is_empty() {
        let project = Project::open(config, sources, &[])?;
        let memory = Memory::open(&project, &terms, false)?;
        tasks.iter_mut().for_each(|task| task.tally = memory.tally(task));
        let mut session = Session::open(&project, &terms, &memory, &mut Vec::from_iter(&mut tasks))?;
        session.try_all(tasks.iter_mut().filter(|task| task.is_pending()).collect())?;
        let mut accounts: Vec<_> = tasks.iter().map(|task| account(&project, &session, task, replay)).collect();
        if explains {
            look_into_survivors((&project, &terms), &mut session, &mut tasks, &mut accounts)?;
        }
        session.close()?;
        project.progress.finish();
        (tried, properties) = (accounts.into_iter(), session.setup.summary.properties);
    }
    let is_missing = |expected: &String| {
        expected != PANIC && !properties.is_empty() && properties.iter().all(|it| it.name != *expected)
    };
    let finish = |Candidate { mutant, mutation, .. }: &Candidate| {
        let mut account = match mutation {
            Ok(_) => tried.next().expect("each mutant that applies has been tried"),
            Err(stale) => {
                let row = Row { cause: Some(Cause::Stale), ..Row::default() };
                let detail = Some(anstream::adapter::strip_str(&stale.to_string()).to_string());
                Account { explanation: Explanation { detail, ..Explanation::of(&row) }, row, cost: None }
            }
        };
        let explanation = &mut account.explanation;
        explanation.name.clone_from(&mutant.name);
        explanation.accept.clone_from(&mutant.accept);
        explanation.harness = (config.harnesses.len() > 1).then(|| config.harness.name.clone());
        // Another harness may have that property.
        explanation.missing_property = mutant.expect.clone().filter(|it| is_missing(it) && config.harnesses.len() == 1);
        explanation.strengthen = Advice::on_evidence(explanation, &account.row);
        account
    };
    Ok(candidates.iter().map(finish).collect())
}

fn account(project: &Project, session: &Session, task: &Task, replay: &[String]) -> Account {
    let (tally, row) = (&task.tally, task.tally.row());
    let (diff, is_seeded) = (task.mutation.diff(), project.config.harness.is_seeded());
    let mut explanation = Explanation { diff, is_seeded, ..Explanation::of(&row) };
    if row.verdict == Verdict::Invalid {
        explanation.detail = tally.unbuildable.clone().or(tally.unread.clone());
    } else if let Some(witness) = tally.witness() {
        let mut replay = [replay, &[task.name.to_owned()]].concat();
        if project.config.harnesses.len() > 1 {
            replay.extend(["--harness".to_owned(), project.config.harness.name.clone()]);
        }
        explanation.failures = witness.failures.iter().map(|it| failed(project, it, witness.seed, &replay)).collect();
        explanation.seed = Some(witness.seed);
    }
    let run_time: Duration = session.setup.summary.programs.iter().map(|program| program.elapsed).sum();
    Account { explanation, cost: row.kill_rate().map(|rate| run_time.mul_f64(rate.seeds_per_catch())), row }
}

fn look_into_survivors<'a>(
    (project, terms): (&Project, &Terms),
    session: &mut Session<'_, 'a>,
    tasks: &mut [Task<'a>],
    accounts: &mut [Account],
) -> Result<()> {
    let all = tasks.iter_mut().zip(accounts).filter(|(_, account)| account.row.verdict == Verdict::Survived);
    let (mut tasks, mut explanations): (Vec<_>, Vec<_>) = all.map(|(task, it)| (task, &mut it.explanation)).unzip();
    for (task, explanation) in tasks.iter().zip(&mut explanations) {
        explanation.changed_runs = (task.tally.compared > 0).then_some(task.tally.changed);
        probes::read(&session.setup, &session.examples(), task, explanation);
    }
    if project.config.harness.is_seeded() && !tasks.is_empty() {
        survivor::search_on(session, &mut tasks)?;
    }
    for (task, explanation) in tasks.iter().zip(&mut explanations) {
        explanation.searched = Some(task.tally.counts.runs).filter(|&runs| runs > explanation.runs);
        explanation.falls = survivor::fall(task);
        survivor::compare((project, terms), session, task, tasks.len() as u32, explanation)?;
    }
    Ok(())
}

fn failed(project: &Project, failure: &Failure, seed: u64, replay: &[String]) -> Failed {
    let harness = &project.config.harness;
    let mut words = replay.to_vec();
    if harness.is_seeded() {
        words.extend(["--seed".to_owned(), seed.to_string()]);
    }
    // A command of the user's own may not take the name of a test.
    if let Some(test) = failure.test.as_ref().filter(|_| harness.replay.is_none()) {
        words.extend(project.language.test_filter(test).into_iter().flat_map(|filter| ["--".to_owned(), filter]));
    }
    let name = failure.property().map(str::to_owned).or(failure.test.clone());
    let bare = name.as_ref().and_then(|name| failure.message.strip_prefix(&format!("{name}: ")));
    let message = differing_part(&anstream::adapter::strip_str(bare.unwrap_or(&failure.message)).to_string());
    let repeat = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    Failed { name, crash: failure.cause(), message, repeat }
}
