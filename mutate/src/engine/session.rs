//! One shared build with its baseline, in which mutants are tried for as long as there is more to ask of them.

use std::path::PathBuf;
use std::sync::RwLock;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::build_dir::BuildDir;
use super::copies::Copies;
use super::executor::{Context, Executor};
use super::memory::Memory;
use super::options::Terms;
use super::project::Project;
use super::schedule::Schedule;
use super::setup::{Setup, set_up};
use super::task::Task;
use crate::error::Result;
use crate::process::Tether;
use crate::trial::{BASELINE_NAME, Observed, Request};
use crate::verdict::{Shape, Tally};
use crate::weave::Id;

/// A worker is asked for about this much work at once, or for enough that its start costs a twentieth.
const BATCH_TIME: Duration = Duration::from_secs(1);
const MOST_BATCHED: usize = 1024;
/// The events of so many runs are held at once.
const OBSERVED_AT_ONCE: usize = 16;

pub(crate) struct Session<'s, 'a> {
    project: &'a Project<'a>,
    terms: &'s Terms,
    memory: &'s Memory<'s>,
    pub setup: Setup,
    /// The first has the shared build.
    dirs: Vec<BuildDir<'a>>,
}

impl<'s, 'a> Session<'s, 'a> {
    /// Builds `tasks`, and runs the baseline.
    pub fn open(
        project: &'a Project<'a>,
        terms: &'s Terms,
        memory: &'s Memory,
        tasks: &mut [&mut Task<'a>],
    ) -> Result<Self> {
        project.progress.start(tasks.len());
        let (setup, shared) = set_up(project, terms, memory, tasks)?;
        Ok(Self { project, terms, memory, setup, dirs: vec![shared] })
    }

    /// Whether `task` can be tried here.
    pub fn has(&self, task: &Task) -> bool {
        self.setup.plan.modes.contains_key(&task.id) && (self.setup.has_shared_build || !task.facts.is_woven)
    }

    /// Takes each of `tasks` to its verdict.
    pub fn try_all(&mut self, mut tasks: Vec<&mut Task<'a>>) -> Result<()> {
        self.project.progress.start(tasks.len());
        self.project.progress.finished(tasks.extract_if(.., |task| task.tally.unbuildable.is_some()).count());
        // A build that may write outside its copy cannot stand beside another, and so waits for the woven mutants.
        let has_siblings = self.dirs[0].builder.tools.toolchain.is_self_contained();
        while !tasks.is_empty() {
            let has_to_wait = !has_siblings && tasks.iter().any(|task| task.facts.is_woven);
            let later: Vec<_> = tasks.extract_if(.., |task| has_to_wait && !task.facts.is_woven).collect();
            self.execute(&mut tasks, has_siblings)?;
            tasks.extend(later);
        }
        Ok(())
    }

    /// Tries `tasks`, and leaves those of them that must start again.
    fn execute(&mut self, tasks: &mut Vec<&mut Task<'a>>, has_siblings: bool) -> Result<()> {
        let Self { project, terms, memory, .. } = *self;
        let alone = tasks.iter().filter(|task| !task.facts.is_woven).count();
        let is_plain = self.setup.plan.is_plain() && self.setup.has_shared_build;
        let copies = Copies::new(alone, terms.jobs, has_siblings, is_plain);
        self.setup.has_shared_build &= has_siblings || alone == 0;
        for number in self.dirs.len()..copies.count() {
            self.dirs.push(BuildDir::new(self.dirs[0].builder.sibling(number)?));
        }
        let mut schedule = Schedule::new(copies, terms.jobs, self.batch(), terms.rules.is_sampled);
        schedule.is_serial |= self.setup.is_serial;

        let locked: Vec<_> = self.dirs.drain(..).map(RwLock::new).collect();
        let context = Context { project, terms, memory, setup: &self.setup, dirs: &locked };
        let mut executor = Executor::new(context, schedule, tasks.iter_mut().map(|task| &mut **task).collect());
        executor.run()?;
        let Executor { schedule, controls, unwoven, needs_baseline, .. } = executor;
        self.setup.is_serial = schedule.is_serial;
        self.setup.summary.baseline.add(controls);
        self.dirs = locked.into_iter().map(|dir| dir.into_inner().expect("a panic has ended the search")).collect();

        if self.setup.is_borrowed && (needs_baseline || !self.setup.bears_out(&self.dirs[0], tasks)) {
            return self.start_over(tasks);
        }
        tasks.iter().filter(|_| self.setup.is_borrowed).try_for_each(|task| memory.keep(task))?;
        tasks.retain(|task| unwoven.contains(&task.id));
        Ok(())
    }

    /// Sets up again, with a baseline of the build's own.
    fn start_over(&mut self, tasks: &mut [&mut Task<'a>]) -> Result<()> {
        self.close()?;
        self.memory.forget_summaries()?;
        tasks.iter_mut().for_each(|task| task.tally = Tally::default());
        Self::open(self.project, self.terms, self.memory, tasks).map(|session| *self = session)
    }

    /// What the landmarks have seen of values.
    pub fn examples(&self) -> PathBuf {
        self.dirs[0].builder.worktree.folders().examples()
    }

    /// Runs the mutant of `task`, or with none the unmutated code, on `seeds` until so much `time` has gone. It judges
    /// nothing, and gives what `keep` makes of each run and its events.
    pub fn observe<T: Send>(
        &mut self,
        task: Option<&Task<'a>>,
        shape: &Shape,
        seeds: &[u64],
        time: Duration,
        keep: impl Fn(Observed) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (dir, setup) = (self.dirs.len() - 1, &mut self.setup);
        let dir = match task {
            Some(task) if !task.facts.is_woven => {
                self.dirs[dir].build_alone(task.mutation, &setup.shared)?;
                setup.has_shared_build &= dir > 0;
                dir
            }
            None if !setup.has_shared_build => self.dirs[0].build_unmutated().map(|_| 0)?,
            Some(_) if !setup.has_shared_build => return Ok(Vec::new()),
            _ => 0,
        };
        let Some(runner) = &self.dirs[dir].runner else { return Ok(Vec::new()) };
        let (tether, until) = (Tether::default(), Instant::now() + time);
        let request = Request {
            active: task.map_or(Id::BASELINE, |task| task.id),
            name: task.map_or(BASELINE_NAME, |task| task.name),
            most_failures: u64::MAX,
            wants_events: setup.summary.has_traces || !runner.has_workers(),
            ..Request::new(shape, setup.baseline.limit(shape, self.terms.rules.timeout), &tether)
        };
        let (size, mut kept) = (if runner.has_workers() { OBSERVED_AT_ONCE } else { 1 }, Vec::new());
        for round in seeds.chunks(size * if setup.is_serial { 1 } else { self.terms.jobs }) {
            let run = |seeds| Ok(Vec::from_iter(runner.run(request, seeds)?.into_iter().map(&keep)));
            kept.extend(round.par_chunks(size).map(run).collect::<Result<Vec<_>>>()?.into_iter().flatten());
            if Instant::now() > until {
                break;
            }
        }
        Ok(kept)
    }

    /// How many seeds one process may take.
    fn batch(&self) -> usize {
        let Setup { summary, baseline, .. } = &self.setup;
        let seeds = |startup: Duration| BATCH_TIME.max(startup * 20).div_duration_f64(baseline.programs[0].elapsed);
        let startup = summary.startup.filter(|_| !self.terms.rules.is_sampled);
        startup.map_or(1, |startup| seeds(startup) as usize).clamp(1, MOST_BATCHED)
    }

    /// Frees the copies for other builds.
    pub fn close(&mut self) -> Result<()> {
        self.dirs.iter_mut().try_for_each(BuildDir::release)
    }
}
