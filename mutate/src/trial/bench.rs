//! Runs seeds on one build, apart from each other, and believes a failure only when it repeats.

use std::mem;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, PoisonError, RwLock};
use std::time::Instant;

use super::jsonl::Worker;
use super::{Outcome, PanicSites, Target, Trial, exit_status, libtest};
use crate::build::{Build, Launcher};
use crate::config::{Harness, Protocol};
use crate::error::{Error, Result};
use crate::matrix::{Cause, Property};
use crate::process::{Ending, Event, Kind, Process, Supervisor, Transcript};
use crate::worktree::{Home, Seal};

const DEFAULT_MEMORY: u64 = 2 << 30;

/// One build, ready for trials.
pub(crate) struct Bench<'a> {
    harness: &'a Harness,
    launcher: &'a Launcher<'a>,
    supervisor: &'a Supervisor,
    build: &'a Build,
    sites: PanicSites<'a>,
    /// Trials share the copy for as long as they only read it.
    seal: RwLock<Seal<'a>>,
    /// The first file that a trial was seen to write.
    littered: OnceLock<String>,
    announced: OnceLock<Vec<Property>>,
}

/// What the jobs that work on one target share.
#[derive(Debug)]
pub(super) struct Subject {
    pub(super) target: Target,
    /// No more of its trials are wanted.
    pub(super) is_done: AtomicBool,
    /// It writes to the copy, so each of its trials needs the copy to itself.
    litters: AtomicBool,
}

impl Subject {
    pub(super) fn new(target: Target) -> Self {
        Self { target, is_done: AtomicBool::new(false), litters: AtomicBool::new(false) }
    }
}

/// A job's long-lived process, if it has one.
#[derive(Default)]
pub(super) struct Seat<'a>(Option<Worker<'a>>);

/// How to run a seed.
#[derive(Clone, Copy)]
struct Manner {
    target: Target,
    with_backtrace: bool,
}

impl<'a> Bench<'a> {
    pub(crate) fn new(
        harness: &'a Harness,
        home: &'a Home,
        launcher: &'a Launcher<'a>,
        supervisor: &'a Supervisor,
        build: &'a Build,
        sites: PanicSites<'a>,
    ) -> Result<Self> {
        let seal = RwLock::new(Seal::new(home)?);
        Ok(Self {
            harness,
            launcher,
            supervisor,
            build,
            sites,
            seal,
            littered: OnceLock::new(),
            announced: OnceLock::new(),
        })
    }

    /// Frees the copy for the next build, and names a file that trials wrote to it, if they did.
    pub(crate) fn close(self) -> Result<Option<String>> {
        self.seal.into_inner().unwrap_or_else(PoisonError::into_inner).lift()?;
        Ok(self.littered.into_inner())
    }

    /// The properties that the harness or the config declares.
    pub(crate) fn properties(&self) -> Vec<Property> {
        let configured = || self.harness.properties.iter().map(|name| Property::declared(name, "")).collect();
        self.announced.get().cloned().unwrap_or_else(configured)
    }

    /// Whether one process serves many seeds.
    pub(super) fn takes_batches(&self) -> bool {
        self.harness.protocol == Protocol::Jsonl
    }

    /// Runs some of `seeds`, from the first on: at least one, unless the subject is done.
    pub(super) fn run(&self, seat: &mut Seat<'a>, subject: &Subject, seeds: &[u64]) -> Result<Vec<Trial>> {
        self.run_apart(seat, subject, Manner { target: subject.target, with_backtrace: false }, seeds)
    }

    /// Runs all of `seeds` in a new process, with the limits of a replay.
    pub(super) fn rerun(&self, subject: &Subject, seeds: &[u64], with_backtrace: bool) -> Result<Vec<Trial>> {
        let manner = Manner { target: subject.target.patient(), with_backtrace };
        let (mut seat, mut trials) = (Seat::default(), Vec::new());
        while trials.len() < seeds.len() && !subject.is_done.load(Ordering::Relaxed) {
            trials.extend(self.run_apart(&mut seat, subject, manner, &seeds[trials.len()..])?);
        }
        Ok(trials)
    }

    /// Replays a failed seed alone. `None` if the subject was done first.
    pub(super) fn confirm(&self, subject: &Subject, seed: u64, first: Trial) -> Result<Option<Trial>> {
        let replay = |trial: &Trial| self.rerun(subject, &[seed], trial.needs_backtrace).map(|mut trials| trials.pop());
        let Some(second) = replay(&first)? else { return Ok(None) };
        match (&first.outcome, &second.outcome) {
            // The baseline's limits are arbitrary, and a busy machine is not its fault.
            _ if subject.target.is_baseline() && first.stalled && !second.is_failure() => Ok(Some(second)),
            // A seed that is slow both times is not flaky: it is near the limit, and load must not change its outcome.
            (Outcome::Crash(Cause::Timeout), Outcome::Pass | Outcome::Undecided)
                if second.elapsed * 10 > subject.target.timeout =>
            {
                Ok(Some(second))
            }
            // The replay got further, and a violation is never believed on one run.
            (Outcome::Crash(_), Outcome::Violation(_)) => Ok(replay(&second)?.map(|third| agreed(second, third))),
            _ => Ok(Some(agreed(first, second))),
        }
    }

    /// A run counts only if no other wrote to the copy meanwhile. Any other is repeated with the copy to itself.
    fn run_apart(&self, seat: &mut Seat<'a>, subject: &Subject, manner: Manner, seeds: &[u64]) -> Result<Vec<Trial>> {
        if !subject.litters.load(Ordering::Relaxed) {
            let seal = self.seal.read().unwrap_or_else(PoisonError::into_inner);
            if seal.is_intact() {
                let trials = self.run_now(seat, subject, manner, seeds)?;
                if seal.is_intact() {
                    return Ok(trials);
                }
            }
        }
        *seat = Seat::default();
        let mut seal = self.seal.write().unwrap_or_else(PoisonError::into_inner);
        seal.restore()?;
        let trials = self.run_now(&mut Seat::default(), subject, manner, &seeds[..1])?;
        if !seal.is_intact() {
            subject.litters.store(true, Ordering::Relaxed);
            let name = || seal.changes().first().map_or("a temporary file".into(), |path| path.display().to_string());
            self.littered.get_or_init(name);
            seal.restore()?;
        }
        Ok(trials)
    }

    fn run_now(&self, seat: &mut Seat<'a>, subject: &Subject, manner: Manner, seeds: &[u64]) -> Result<Vec<Trial>> {
        if !self.takes_batches() {
            return Ok(self.run_once(subject, manner, seeds[0])?.into_iter().collect());
        }
        let worker = match seat.0.take().filter(|worker| !worker.has_ended()) {
            Some(worker) => seat.0.insert(worker),
            None => {
                let command = self.commands(manner, seeds[0]).swap_remove(0);
                let process = Process::start(self.supervisor, command, Kind::Worker(self.memory()))?;
                seat.0.insert(Worker::new(process, manner.target))
            }
        };
        let trials = worker.run(seeds, manner.target, &subject.is_done)?;
        if let Some(properties) = worker.properties().filter(|_| manner.target.is_baseline()) {
            self.announced.get_or_init(|| properties.to_vec());
        }
        Ok(trials)
    }

    /// Runs each executable in turn on one seed. A failure does not stop the rest, since they may name a property.
    fn run_once(&self, subject: &Subject, manner: Manner, seed: u64) -> Result<Option<Trial>> {
        let started = Instant::now();
        let (mut trial, mut tests_passed) = (Trial::default(), Vec::new());
        for command in self.commands(manner, seed) {
            let folder = command.get_current_dir().unwrap_or(&self.launcher.dir).to_owned();
            let deadline = Instant::now() + manner.target.timeout;
            let mut process = Process::start(self.supervisor, command, Kind::OneShot(self.memory()))?;
            let mut transcript = Transcript::keeping(exit_status::notable(self.harness));
            let ending = loop {
                match process.next(Some(deadline), &subject.is_done)? {
                    Event::Stdout(bytes) | Event::Stderr(bytes) => transcript.push(bytes),
                    Event::Ended(Ending::Cancelled) => return Ok(None),
                    Event::Ended(ending) => break ending,
                }
            };
            let output = transcript.into_text();
            if manner.target.is_baseline() {
                tests_passed.push(libtest::passed(&output));
            }
            trial = combined(trial, exit_status::judge(self.harness, ending, output, &folder, &self.sites));
            if trial.stalled {
                break;
            }
        }
        if !trial.is_failure() && manner.target.is_baseline() && tests_passed.iter().all(|passed| *passed == Some(0)) {
            return Err(Error::Baseline(
                "error: the harness ran no test, so it can catch nothing\nhelp: check the test filter in `run`".into(),
            ));
        }
        Ok(Some(Trial { elapsed: started.elapsed(), ..trial }))
    }

    fn commands(&self, manner: Manner, seed: u64) -> Vec<Command> {
        let mut commands = self.launcher.runs(&self.harness.run, &self.build.executables, manner.target.id, seed);
        for command in &mut commands {
            // Only the full form has absolute paths. Without need, a backtrace is the slowest part of a failure.
            if manner.with_backtrace {
                command.env("RUST_BACKTRACE", "full").env("RUST_LIB_BACKTRACE", "0");
            } else if !self.harness.env.contains_key("RUST_BACKTRACE") {
                command.env("RUST_BACKTRACE", "0");
            }
        }
        commands
    }

    fn memory(&self) -> u64 {
        self.harness.memory.unwrap_or(DEFAULT_MEMORY)
    }
}

/// What a failure and its replay agree on.
pub(super) fn agreed(first: Trial, mut second: Trial) -> Trial {
    let holds = match (&first.outcome, &mut second.outcome) {
        (Outcome::Violation(before), Outcome::Violation(again)) => {
            again.retain(|property| before.contains(property));
            !again.is_empty()
        }
        (Outcome::Violation(_), Outcome::Crash(_)) => first.needs_backtrace,
        (Outcome::Crash(_), Outcome::Crash(_)) => true,
        _ => false,
    };
    if holds { second } else { Trial { outcome: Outcome::Flaky, stalled: false, ..first } }
}

/// Two executables' trials as one. A violation outranks a crash.
fn combined(mut one: Trial, mut other: Trial) -> Trial {
    let (stalled, overflowed) = (one.stalled || other.stalled, one.overflowed || other.overflowed);
    let needs_backtrace = one.needs_backtrace || other.needs_backtrace;
    match (&mut one.outcome, &mut other.outcome) {
        (Outcome::Violation(known), Outcome::Violation(more)) => {
            more.retain(|property| !known.contains(property));
            known.append(more);
        }
        (Outcome::Pass, _) | (Outcome::Crash(_), Outcome::Violation(_)) => mem::swap(&mut one, &mut other),
        _ => {}
    }
    Trial { stalled, overflowed, needs_backtrace, ..one }
}
