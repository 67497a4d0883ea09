//! Carries out the steps that the evidence on each mutant calls for. This is the engine's one loop.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, PoisonError, RwLock, mpsc};
use std::thread;
use std::time::Duration;

use super::baseline::totals;
use super::build_dir::{BuildDir, crowd};
use super::copies::Code;
use super::memory::Memory;
use super::options::Terms;
use super::progress::Phase;
use super::project::Project;
use super::schedule::{Job, Running, Schedule};
use super::setup::Setup;
use super::task::Task;
use super::unsound::{Unsound, When, disturbed, fails_past_budget, unclear};
use crate::error::Result;
use crate::format::{counted, one_line};
use crate::matrix;
use crate::process::{Tether, Time};
use crate::trial::{BASELINE_NAME, Observed, Request};
use crate::verdict::{Build, Evidence, Halt, Role, Sampling, Step, Tally};
use crate::weave::Id;

/// So many woven mutants are tried together. More would share more controls, and finish later.
const WINDOW: usize = 128;
/// A worker leaves the rest of its seeds after this time, as when a mutant has made them slow.
const LONGEST_BATCH: Time = Time::each(Duration::from_secs(2));
const TICK: Duration = Duration::from_millis(100);

/// What came of a job.
enum Outcome {
    Built(Build),
    Ran(Vec<Observed>),
}

/// What stays the same while the loop runs.
#[derive(Clone, Copy)]
pub(super) struct Context<'e, 'a> {
    pub project: &'a Project<'a>,
    pub terms: &'e Terms,
    pub memory: &'e Memory<'e>,
    pub setup: &'e Setup,
    pub dirs: &'e [RwLock<BuildDir<'a>>],
}

pub(super) struct Executor<'e, 'a> {
    context: Context<'e, 'a>,
    pub schedule: Schedule,
    sampling: Sampling,
    /// What the controls did, if the harness does not repeat.
    pub controls: matrix::Baseline,
    waiting: Vec<&'e mut Task<'a>>,
    begun: BTreeMap<Id, (&'e mut Task<'a>, Evidence<'e>)>,
    /// How many mutants have finished, and the sum of the shares of their most seeds that they used.
    finished: usize,
    used: f64,
    /// The mutants that have turned out to need a build of their own.
    pub unwoven: Vec<Id>,
    /// A control has failed in a build whose own baseline has not run.
    pub needs_baseline: bool,
}

impl<'e, 'a> Executor<'e, 'a> {
    pub fn new(context: Context<'e, 'a>, schedule: Schedule, waiting: Vec<&'e mut Task<'a>>) -> Self {
        let (sampling, controls, begun, finished, used, unwoven, needs_baseline) = Default::default();
        Self { context, schedule, sampling, controls, waiting, begun, finished, used, unwoven, needs_baseline }
    }

    /// Takes each mutant to its verdict, unless it must be built alone after all.
    pub fn run(&mut self) -> Result<()> {
        self.context.project.progress.restart();
        let (sender, reports) = mpsc::channel();
        thread::scope(|scope| {
            let mut drive = || loop {
                self.admit()?;
                while let Some((job, tether)) = self.start_next() {
                    let (work, sender) = (self.work(job, tether.clone()), sender.clone());
                    // Nobody listens once the search has ended.
                    scope.spawn(move || _ = sender.send((tether, panic::catch_unwind(AssertUnwindSafe(work)))));
                }
                self.schedule.watch_load();
                self.show_progress();
                if self.schedule.running.is_empty() {
                    assert!(self.begun.is_empty(), "a mutant that has no verdict has a job");
                    if self.waiting.is_empty() {
                        return Ok(());
                    }
                } else if let Ok((tether, outcome)) = reports.recv_timeout(TICK) {
                    let running = self.schedule.end(&tether);
                    self.record(running, outcome.unwrap_or_else(|cause| panic::resume_unwind(cause))?)?;
                }
            };
            let ended: Result<()> = drive();
            self.schedule.running.iter().for_each(|running| running.tether.cancel());
            // What is settled outlasts an interruption.
            Vec::from_iter(self.begun.keys().copied()).into_iter().try_for_each(|id| self.retire(id)).and(ended)
        })
    }

    /// Begins with as many of the waiting mutants as there is room for.
    fn admit(&mut self) -> Result<()> {
        let (rules, baseline) = (&self.context.terms.rules, &self.context.setup.baseline);
        let mut room = match self.begun.len() - self.schedule.postponed() {
            // Sampled mutants share their controls only if they go through the seeds together.
            _ if rules.is_sampled => usize::MAX,
            begun if begun <= WINDOW / 2 => WINDOW - begun,
            _ => 0,
        };
        let has_room = |task: &mut &mut Task| {
            let fits = if task.facts.is_woven { room > 0 } else { self.schedule.copies.take(task.id) };
            room = room.saturating_sub(fits.into());
            fits
        };
        let mut admitted = Vec::new();
        for task in self.waiting.extract_if(.., has_room) {
            let evidence = Evidence::new(rules, baseline, task.facts.clone(), task.tally.clone());
            admitted.push(task.id);
            self.begun.insert(task.id, (task, evidence));
        }
        admitted.into_iter().try_for_each(|id| self.consult(id))
    }

    /// Asks the evidence on a mutant for its next step.
    fn consult(&mut self, id: Id) -> Result<()> {
        let (Context { project, setup, memory, .. }, controls) = (self.context, Sampling::controls(self.begun.len()));
        let Some((task, evidence)) = self.begun.get_mut(&id) else { return Ok(()) };
        if let Some(failure) = evidence.disturbance.take() {
            disturbed(project, &failure);
            self.schedule.is_serial = true;
        }
        if let Some(run) = evidence.unsound.take() {
            fails_past_budget(project, &run);
        }
        match evidence.next(self.schedule.width(id), controls) {
            Step::Done => project.progress.finished(1),
            Step::Halt(Halt::Woven(reason)) => {
                project.progress.note(reason.note(&[task.name]));
                // What was seen of it in the shared build says nothing of it alone, but that its code runs.
                task.facts.is_woven = false;
                task.facts.reach = evidence.tally.reach;
                evidence.tally = Tally::default();
                memory.forget(task)?;
                self.unwoven.push(id);
            }
            Step::Halt(Halt::Unsound(_)) if setup.is_borrowed => self.needs_baseline = true,
            Step::Halt(Halt::Unsound(run)) => {
                let when = if setup.baseline.seeds.contains_key(&run.seed) { When::Now } else { When::Always };
                return Err(Unsound { run: *run, when }.error(project));
            }
            Step::Halt(Halt::Unclear(failure)) => return Err(unclear(task.name, &failure)),
            step => {
                self.schedule.put(id, step);
                return Ok(());
            }
        }
        self.retire(id)
    }

    /// Ends the work on a mutant, and remembers what is settled.
    fn retire(&mut self, id: Id) -> Result<()> {
        let Some((task, evidence)) = self.begun.remove(&id) else { return Ok(()) };
        self.schedule.remove(id);
        self.finished += 1;
        self.used += evidence.tally.counts.runs as f64 / task.most_seeds(0);
        task.tally = evidence.tally;
        task.hinted = evidence.hinted.or(task.hinted.take());
        // What rests on another build's baseline is kept only once that has been borne out.
        if self.context.setup.is_borrowed { Ok(()) } else { self.context.memory.keep(task) }
    }

    fn start_next(&mut self) -> Option<(Job, Arc<Tether>)> {
        self.schedule.start(|want| self.context.setup.baseline.usual_time(&want.shape).max(self.sampling.time))
    }

    /// The work of `job`, for a thread of its own.
    fn work(&self, job: Job, tether: Arc<Tether>) -> impl FnOnce() -> Result<Outcome> + Send + use<'e, 'a> {
        let Context { project, terms, setup, dirs, .. } = self.context;
        let (id, timeout) = (job.owners[0], terms.rules.timeout);
        let Task { name, mutation, .. } = *self.begun[&id].0;
        let sampling = self.sampling;
        move || {
            let Some(want) = job.wants.first() else {
                let mut dir = dirs[job.dir].write().unwrap_or_else(PoisonError::into_inner);
                return match job.code {
                    Code::Unmutated => dir.build_unmutated().map(Outcome::Built),
                    Code::Alone(_) => dir.build_alone(mutation, &setup.shared).map(Outcome::Built),
                };
            };
            let dir = dirs[job.dir].read().unwrap_or_else(PoisonError::into_inner);
            let runner = dir.runner.as_ref().expect("a job starts only in a copy that holds its code");
            let whole = sampling.limit(setup.baseline.limit(&want.shape, timeout), timeout);
            let limit = if want.is_brief { setup.baseline.brief_limit(&want.shape, timeout) } else { whole };
            let request = Request {
                active: if want.role.is_mutated() { id } else { Id::BASELINE },
                name: if want.role.is_mutated() { name } else { BASELINE_NAME },
                startup: whole.max(setup.baseline.limit(&want.shape, None)),
                most_failures: job.most_failures,
                most_time: LONGEST_BATCH,
                wants_survey: !want.role.is_mutated(),
                ..Request::new(&want.shape, limit, &tether)
            };
            let run = || match want.role {
                Role::Crowd => crowd(runner, request, want.seed),
                _ => runner.run(request, &Vec::from_iter(job.wants.iter().map(|want| want.seed))),
            };
            project.progress.timed(Phase::of(want.role), run).map(Outcome::Ran)
        }
    }

    /// Adds what came of a job to the evidence on its owners.
    fn record(&mut self, Running { job, had_company, .. }: Running, outcome: Outcome) -> Result<()> {
        let (Context { project, terms, .. }, controls) = (self.context, Sampling::controls(self.begun.len()));
        let owners = self.begun.iter_mut().filter(|(id, _)| job.owners.contains(id));
        let mut owners: Vec<_> = owners.map(|(_, (_, evidence))| evidence).collect();
        match outcome {
            Outcome::Built(build) => {
                let has_built = matches!(build, Build::Done { .. } | Build::Control);
                self.schedule.copies.put(job.dir, has_built.then_some(job.code));
                owners.into_iter().for_each(|evidence| evidence.add_build(build.clone()));
            }
            Outcome::Ran(all) => {
                for (want, Observed { mut run, counts, .. }) in job.wants.iter().zip(all) {
                    run.had_company = had_company;
                    if terms.rules.is_sampled && !want.role.is_mutated() {
                        self.controls.add(matrix::Baseline { counts, ..totals(&run) });
                        if self.sampling.is_outage_after(&run) {
                            return Err(Unsound { run, when: When::Now }.error(project));
                        }
                    }
                    for evidence in &mut owners {
                        let seeds_before = evidence.tally.counts.runs;
                        evidence.add(want, run.clone(), controls);
                        project.progress.ran(evidence.tally.counts.runs - seeds_before);
                    }
                }
            }
        }
        job.owners.into_iter().try_for_each(|id| self.consult(id))
    }

    fn show_progress(&self) {
        let progress = &self.context.project.progress;
        let mut jobs: Vec<_> = self.schedule.running.iter().map(|running| &running.job).collect();
        // A build is the rarer news, so it has the last word.
        jobs.sort_by_key(|job| job.is_build());
        for job in jobs {
            match self.begun.values().find(|(task, _)| job.code == Code::Alone(task.id)) {
                _ if !job.is_build() => progress.stage(format_args!("Trying {}", counted(progress.total(), "mutant"))),
                Some((task, _)) => progress.stage(format_args!("Building {} alone", one_line(task.name))),
                None => progress.stage("Building the control"),
            }
        }
        // Those that spin take turns on the cores, and those that wait do so together.
        let Context { setup, terms, .. } = self.context;
        let (mut spinning, mut waiting) = (Duration::ZERO, Duration::ZERO);
        for want in self.schedule.hangs() {
            let limit = setup.baseline.limit(&want.shape, terms.rules.timeout);
            if want.is_spinning {
                spinning += limit.busy;
            } else {
                waiting = waiting.max(limit.waiting);
            }
        }
        progress.expect(self.seeds_left(), waiting.max(spinning / terms.jobs as u32));
    }

    /// Mutants that wait are taken to need the same share of their most seeds as those that have begun or finished.
    fn seeds_left(&self) -> u64 {
        let (mut left, mut shares) = (0.0, self.used);
        for (task, evidence) in self.begun.values() {
            let counts = evidence.tally.counts;
            let by_its_kills = counts.runs as f64 * task.facts.stop.kills as f64 / counts.kills as f64;
            let needed = task.most_seeds(counts.runs).min(by_its_kills);
            left += (needed - counts.runs as f64).max(0.0);
            shares += needed / task.most_seeds(0);
        }
        let waiting: f64 = self.waiting.iter().map(|task| task.most_seeds(0)).sum();
        (left + waiting * shares / (self.finished + self.begun.len()).max(1) as f64) as u64
    }
}
