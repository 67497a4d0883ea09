//! Runs tests and seeds on one build, so that no trial sees what another wrote.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;
use std::time::Instant;

use super::antithesis::{Assertions, OUTPUT_VARIABLE};
use super::exit_status::{Ended, Reader};
use super::launcher::Launcher;
use super::origin::Origins;
use super::request::{Observed, Request};
use super::sharing::SharedCopy;
use super::suite::{Suite, Test};
use super::turns::{Turn, Turns};
use super::worker::{Announced, Worker};
use crate::config::{Harness, HarnessOptions, Protocol};
use crate::error::Result;
use crate::language::{Id, Output, PROBES, ProgramKind, SWITCH, TestProgram, TestResult, Toolchain, Weave};
use crate::process::{Ending, Event, Kind, Process, Supervisor, Transcript};
use crate::verdict::{Failure, Fault, Trial};
use crate::worktree::Checkpoint;

/// The cap on a harness process, unless the config has one.
pub(crate) const DEFAULT_MEMORY: u64 = 2 << 30;
/// The most requests sent to a worker at once: they fit in the smallest pipe.
const MOST_REQUESTS: usize = 256;
/// The file of a process's assertions, in the folder of its counters.
const ASSERTIONS_FILE: &str = "assertions.jsonl";

/// All that a runner is made of.
pub(crate) struct Parts<'a> {
    pub harness: &'a Harness,
    pub options: &'a HarnessOptions,
    pub launcher: &'a Launcher<'a>,
    pub toolchain: &'a dyn Toolchain,
    pub supervisor: &'a Supervisor,
    pub turns: &'a Turns,
    pub origins: Origins<'a>,
    pub weave: &'a Weave,
    pub programs: Vec<TestProgram>,
    pub suite: Suite,
    /// Whether only one trial ever runs at a time.
    pub is_serial: bool,
}

/// One build, ready for trials.
pub(crate) struct Runner<'a> {
    parts: Parts<'a>,
    copy: SharedCopy,
    announced: OnceLock<Announced>,
}

impl<'a> Runner<'a> {
    pub fn new(parts: Parts<'a>, checkpoint: Checkpoint) -> Self {
        Self { parts, copy: SharedCopy::new(checkpoint), announced: OnceLock::new() }
    }

    /// Frees the copy for the next build, and names a file that trials wrote to it, if they did.
    pub fn finish(self) -> Result<Option<PathBuf>> {
        Ok(self.copy.release()?.map(|file| file.strip_prefix(&self.parts.launcher.dir).unwrap_or(&file).to_owned()))
    }

    pub fn suite(&self) -> &Suite {
        &self.parts.suite
    }

    /// What the baseline's worker said in its hello.
    pub fn announced(&self) -> Option<&Announced> {
        self.announced.get()
    }

    /// Whether the build has switches, and so is not that of one mutant alone.
    pub fn is_woven(&self) -> bool {
        !self.parts.weave.files.is_empty()
    }

    /// Whether one process serves many seeds.
    pub fn has_workers(&self) -> bool {
        self.parts.harness.protocol == Protocol::Jsonl
    }

    /// Whether tests run in turn within a process. A user's pattern expects output in the form that the user chose,
    /// and an assertion does not say which test made it.
    pub fn takes_batches(&self) -> bool {
        let Parts { harness, options, .. } = self.parts;
        harness.violation.is_none() && harness.crash.is_none() && !options.is_antithesis
    }

    /// Whether a test reads the sources in order to compile them.
    pub fn compiles(&self, test: usize) -> bool {
        self.parts.programs[self.suite().tests[test].program].kind == ProgramKind::Compiling
    }

    /// Has each program that can list its tests stand for those.
    pub fn list_tests(&mut self, request: Request) -> Result<()> {
        let Some(runner) = self.parts.toolchain.test_runner().filter(|_| !self.has_workers()) else { return Ok(()) };
        let mut tests = Vec::new();
        for (at, program) in self.parts.programs.iter().enumerate() {
            let mut names = Vec::new();
            if let Some(args) = runner.list_args(&program.args).filter(|_| program.kind == ProgramKind::Tests) {
                let list = || self.process(self.parts.launcher.command(program, &args, Some(1)), request);
                let ((ending, output, _), _) = self.apart(request, &[], list)?;
                names = if ending.is_success() { runner.listed(&output) } else { Vec::new() };
            }
            tests.extend(names.is_empty().then_some(Test { program: at, name: program.test.clone() }));
            tests.extend(names.into_iter().map(|name| Test { program: at, name: Some(name) }));
        }
        self.parts.suite.tests = tests;
        Ok(())
    }

    /// Runs all of the suite on `seed`, in `worker` if the harness has workers.
    pub fn whole(&self, worker: &mut Option<Worker<'a>>, request: Request, seed: u64) -> Result<Trial> {
        if self.has_workers() {
            return Ok(self.seeds(worker, request, &[seed])?.pop().unwrap_or_default().trial);
        }
        let mut trial = Trial { seed, ..Trial::default() };
        for test in self.suite().all() {
            trial.join(self.tests(request, seed, &[test])?.trial);
        }
        Ok(trial)
    }

    /// Runs `tests`, which are of one program, on `seed`.
    pub fn tests(&self, request: Request, seed: u64, tests: &[usize]) -> Result<Observed> {
        if !self.parts.options.is_deterministic {
            // A failure may not come again, so its stack is asked for at once.
            return self.all_tests(request, seed, tests, Output::Traced);
        }
        let captures = self.parts.toolchain.test_runner().is_some_and(|runner| runner.captures());
        let mut observed =
            self.all_tests(request, seed, tests, if captures { Output::Captured } else { Output::Shown })?;
        let failures = &mut observed.trial.failures;
        let mut unclear: Vec<_> = failures.iter().filter(|it| it.fault.is_unclear()).map(|it| it.test).collect();
        unclear.dedup();
        if request.wants_origins && !unclear.is_empty() {
            let traced = self.all_tests(request.patient(), seed, &unclear, Output::Traced)?.trial;
            failures.retain(|failure| traced.failures.iter().all(|again| again.test != failure.test));
            // With nothing else running, one that passes when it is traced will never tell, as if its memory is corrupt.
            for failure in failures.iter_mut().filter(|_| request.turn == Turn::Alone) {
                if let Fault::Unclear(cause) = failure.fault {
                    failure.fault = Fault::Crash(cause);
                }
            }
            failures.extend(traced.failures);
            failures.sort_by_key(|failure| failure.test);
        }
        Ok(observed)
    }

    /// Starts a new process for the tests that are left whenever one dies.
    fn all_tests(&self, mut request: Request, seed: u64, tests: &[usize], mut asked: Output) -> Result<Observed> {
        let mut all = Observed { trial: Trial { seed, ..Trial::default() }, ..Observed::default() };
        let mut batches = vec![tests.to_vec()];
        while let Some(batch) = batches.pop().filter(|_| all.trial.stops() < request.most_stops) {
            let ((observed, left), had_company) =
                self.apart(request, &batch, || self.once(request, seed, &batch, asked))?;
            if request.cancel.load(Ordering::Relaxed) {
                break;
            }
            // The next process is likely to die too, and need then not be run twice for its last words.
            if asked == Output::Captured && !left.is_empty() && observed.trial.stops() == 0 {
                (asked, request) = (Output::Shown, request.patient());
            }
            if left.len() == batch.len() {
                // It failed outside any of its tests, so each must show by itself whether it is the cause.
                batches.extend(batch.iter().rev().map(|&test| vec![test]));
                continue;
            }
            batches.extend((!left.is_empty()).then_some(left));
            all.join(Observed { trial: Trial { had_company, ..observed.trial }, ..observed });
        }
        Ok(all)
    }

    /// Runs one process, and gives the tests that it did not get to.
    fn once(&self, request: Request, seed: u64, tests: &[usize], asked: Output) -> Result<(Observed, Vec<usize>)> {
        let Parts { harness, launcher, toolchain, origins, weave, programs, suite, .. } = &self.parts;
        let program = &programs[suite.tests[tests[0]].program];
        let names = tests.iter().filter_map(|&test| suite.tests[test].name.as_deref());
        let names: Vec<_> = names.filter(|_| program.test.is_none()).collect();
        let runner = toolchain.test_runner().filter(|_| !names.is_empty());
        let args =
            runner.map(|runner| runner.select_args(&program.args, &names, self.takes_batches().then_some(asked)));
        let mut command = launcher.command(program, args.as_ref().unwrap_or(&program.args), Some(seed));
        command.envs(toolchain.trace_variables(asked == Output::Traced));
        let started = Instant::now();
        let (ending, output, probes) = self.process(command, request)?;
        let (elapsed, hits) = (started.elapsed(), weave.hits(probes.path()));

        let shown = if ending.is_success() { String::new() } else { weave.restore_names(&output) };
        let folder = program.folder.as_ref().unwrap_or(&launcher.dir);
        let (limit, probes) = (request.limit, probes.path());
        // A test that is a program of its own has no runner to capture what it prints.
        let asked = if asked == Output::Captured && runner.is_none() { Output::Shown } else { asked };
        let ended = Ended { ending, limit, output: &output, shown: &shown, folder, probes, asked };
        let reader = Reader { harness, toolchain: *toolchain, origins };
        let (mut failures, mut left) = (Vec::new(), Vec::new());
        let is_fine = ending.is_success() && !toolchain.is_cut_short(&output);
        if let Some(runner) = runner.filter(|_| self.takes_batches() && !is_fine) {
            for ((&test, name), result) in tests.iter().zip(&names).zip(runner.results(&output, &names)) {
                failures.extend(reader.in_turn(test, name, &result, &ended));
                left.extend((result == TestResult::NotStarted).then_some(test));
            }
        }
        if let Some(name) = program.test.as_ref().filter(|_| !is_fine) {
            let result = if matches!(ending, Ending::Exited(_)) {
                TestResult::Failed(&output)
            } else {
                TestResult::Unfinished(&output)
            };
            failures.extend(reader.in_turn(tests[0], name, &result, &ended));
        }
        if failures.is_empty() && !is_fine {
            (failures, left) =
                if let [test] = *tests { (reader.whole(test, &ended), vec![]) } else { (vec![], tests.to_vec()) };
        }
        let Assertions { properties, broken, counts } = Assertions::read(&probes.join(ASSERTIONS_FILE));
        let violation = |(name, message)| Failure::new(tests[0], Fault::Violation(name), message);
        failures.splice(..0, broken.into_iter().map(violation));
        failures.iter_mut().for_each(|failure| failure.message = weave.restore_names(&failure.message));
        let probe_fired = weave.has_probe(request.active).then(|| hits.contains_key(&request.active));
        let tests_passed = toolchain.tests_passed(&output);
        let output = if failures.is_empty() { String::new() } else { weave.restore_names(&output) };
        let trial = Trial { seed, failures, elapsed, probe_fired, output, ..Trial::default() };
        Ok((Observed { trial, hits, counts, properties, tests_passed, ..Observed::default() }, left))
    }

    /// Runs a command to its end, and gives what it printed and the folder of its counters.
    fn process(&self, mut command: Command, request: Request) -> Result<(Ending, String, tempfile::TempDir)> {
        let Parts { harness, supervisor, toolchain, .. } = self.parts;
        let probes = supervisor.folder()?;
        command.env(SWITCH, request.active.to_string()).env(PROBES, probes.path());
        if self.parts.options.is_antithesis {
            command.env(OUTPUT_VARIABLE, probes.path().join(ASSERTIONS_FILE));
        }
        let deadline = Instant::now() + request.limit;
        let mut process = Process::start(supervisor, command, Kind::OneShot(self.memory()))?;
        let notable = toolchain.notable_lines().iter().filter(|_| harness.violation.is_none());
        let mut transcript = Transcript::keeping(harness.crash.iter().chain(&harness.violation).chain(notable));
        loop {
            match process.next(Some(deadline), request.cancel)? {
                Event::Stdout(bytes) | Event::Stderr(bytes) => transcript.push(bytes),
                Event::Ended(ending) => return Ok((ending, transcript.into_text(), probes)),
            }
        }
    }

    /// Has `worker`, or a new one whenever there is none, run all of `seeds`.
    pub fn seeds(&self, worker: &mut Option<Worker<'a>>, request: Request, seeds: &[u64]) -> Result<Vec<Observed>> {
        let mut all = Vec::<Observed>::new();
        let stops = |all: &[Observed]| all.iter().map(|observed| observed.trial.stops()).sum::<u64>();
        while all.len() < seeds.len() && stops(&all) < request.most_stops && !request.cancel.load(Ordering::Relaxed) {
            let left = &seeds[all.len()..seeds.len().min(all.len() + MOST_REQUESTS)];
            let (shared, had_company) = self.parts.turns.take(request.turn, || {
                self.copy.sharing(request.active, &[0], || self.ask(worker, request, left)).transpose().unwrap_or_else(
                    || {
                        // What one seed wrote would reach the next.
                        *worker = None;
                        self.copy.exclusively(request.active, &[0], || self.ask(&mut None, request, &left[..1]))
                    },
                )
            });
            all.extend(shared?.into_iter().map(|it| Observed { trial: Trial { had_company, ..it.trial }, ..it }));
        }
        Ok(all)
    }

    fn ask(&self, worker: &mut Option<Worker<'a>>, request: Request, seeds: &[u64]) -> Result<Vec<Observed>> {
        let Parts { launcher, toolchain, supervisor, weave, programs, .. } = &self.parts;
        let is_baseline = request.active == Id::BASELINE;
        let worker = match worker.take().filter(|worker| !worker.is_spent) {
            Some(running) => worker.insert(running),
            None => {
                let probes = supervisor.folder()?;
                let mut command = launcher.command(&programs[0], &programs[0].args, Some(seeds[0]));
                command.envs(toolchain.trace_variables(false));
                command.env(SWITCH, request.active.to_string()).env(PROBES, probes.path());
                let process = Process::start(supervisor, command, Kind::Worker(self.memory()))?;
                worker.insert(Worker::new(process, probes, is_baseline))
            }
        };
        let answers = worker.run(seeds, request)?;
        if let Some(announced) = worker.announced().filter(|_| is_baseline) {
            self.announced.get_or_init(|| announced.clone());
        }
        let hits = weave.hits(worker.probes.path());
        let probe_fired = weave.has_probe(request.active).then(|| hits.contains_key(&request.active));
        let observe = |observed: Observed| {
            let mut trial = observed.trial;
            if worker.announced().is_none() && toolchain.failed_to_compile(&trial.output, worker.probes.path()) {
                trial
                    .failures
                    .iter_mut()
                    .for_each(|it| (it.fault, it.message) = (Fault::Unbuildable, trial.output.clone()));
            }
            trial.failures.iter_mut().for_each(|failure| failure.message = weave.restore_names(&failure.message));
            let trial = Trial { probe_fired, output: weave.restore_names(&trial.output), ..trial };
            Observed { trial, ..observed }
        };
        let mut observed: Vec<_> = answers.into_iter().map(observe).collect();
        observed.last_mut().into_iter().for_each(|last| last.hits.clone_from(&hits));
        Ok(observed)
    }

    /// Does `work` in its turn, where no other trial's files can reach it. Tells whether it had company.
    fn apart<T>(&self, request: Request, tests: &[usize], work: impl Fn() -> Result<T>) -> Result<(T, bool)> {
        let (done, had_company) = self.parts.turns.take(request.turn, || {
            let is_alone = self.parts.is_serial && request.turn != Turn::Together || request.turn == Turn::Alone;
            let shared = if is_alone { None } else { self.copy.sharing(request.active, tests, &work)? };
            shared.map_or_else(|| self.copy.exclusively(request.active, tests, &work), Ok)
        });
        Ok((done?, had_company))
    }

    fn memory(&self) -> u64 {
        self.parts.harness.memory.unwrap_or(DEFAULT_MEMORY)
    }
}
