//! Runs the processes of one build, so that no trial sees what another wrote.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use super::antithesis::AssertionsFile;
use super::exit_status::{Ended, Reader};
use super::launcher::Launcher;
use super::origin::Origins;
use super::request::{Observed, Request};
use super::sharing::SharedCopy;
use super::worker::{Hello, Worker};
use crate::config::{Harness, Protocol};
use crate::error::Result;
use crate::language::{Folders, Output, ProgramKind, TestProgram, Toolchain};
use crate::process::{Ending, Event, Kind, Process, Supervisor, Time, Transcript};
use crate::verdict::{Failure, Fault, Probe, Run, Shape};
use crate::weave::{Hits, Id, PROBES, SWITCH, Weave};
use crate::worktree::{Cache, Checkpoint, ReadLog, Reads};

/// The cap on a harness process, unless the config has one.
pub(crate) const DEFAULT_MEMORY: u64 = 2 << 30;
/// The most requests sent to a worker at once: they fit in the smallest pipe.
const MOST_REQUESTS: usize = 256;
/// It names the folder in which a harness that does not repeat may keep the traces of its failures.
const TRACE_DIR: &str = "MUTATE_TRACE_DIR";

/// What starts and reads the commands of one copy, whatever is built there.
#[derive(Clone)]
pub(crate) struct Tools<'a> {
    pub harness: &'a Harness,
    pub cache: &'a Cache,
    pub supervisor: &'a Supervisor,
    pub read_log: &'a ReadLog,
    pub launcher: Arc<Launcher<'a>>,
    pub toolchain: Arc<dyn Toolchain + 'a>,
    pub folders: Folders,
}

/// One build, ready for trials.
pub(crate) struct Runner<'a> {
    tools: Tools<'a>,
    pub programs: Vec<TestProgram>,
    pub weave: Weave,
    origins: Origins<'a>,
    copy: SharedCopy,
    hello: OnceLock<Hello>,
    reads: Mutex<Reads>,
    /// The copies of the mutated files that the build has not read. Each run tells whether all have been read since.
    pub unread: Vec<PathBuf>,
}

impl<'a> Runner<'a> {
    pub fn new(
        tools: Tools<'a>,
        programs: Vec<TestProgram>,
        weave: Weave,
        origins: Origins<'a>,
        copy: Checkpoint,
        reads: Reads,
    ) -> Self {
        let (copy, reads) = (SharedCopy::new(copy), Mutex::new(reads));
        Self { tools, programs, weave, origins, copy, hello: OnceLock::new(), reads, unread: Vec::new() }
    }

    /// Frees the copy for the next build, and names a file that trials wrote to it, if they did.
    pub fn finish(self) -> Result<Option<PathBuf>> {
        Ok(self.copy.release()?.map(|file| file.strip_prefix(&self.tools.launcher.dir).unwrap_or(&file).to_owned()))
    }

    /// What the first worker said of itself.
    pub fn hello(&self) -> Option<&Hello> {
        self.hello.get()
    }

    /// Whether one process serves many seeds.
    pub fn has_workers(&self) -> bool {
        self.tools.harness.protocol == Protocol::Jsonl
    }

    /// The probes that have fired where the switch does not reach: in the build, or in a process without our variables.
    pub fn unswitched(&self) -> Hits {
        let folders = [self.tools.folders.build_probes(), self.tools.folders.stray_probes()];
        folders.iter().flat_map(|folder| self.weave.hits(folder)).collect()
    }

    /// The names of the tests that can be picked in the program of `request`, in order.
    pub fn list(&self, request: Request, seed: u64) -> Result<Vec<String>> {
        let program = &self.programs[request.shape.program.unwrap_or(0)];
        let runner =
            self.tools.toolchain.test_runner().filter(|_| program.kind == ProgramKind::Tests && !self.has_workers());
        let Some((runner, args)) = runner.and_then(|it| Some((it, it.list_args(&program.args)?))) else {
            return Ok(Vec::new());
        };
        let probes = self.tools.supervisor.folder()?;
        let list = |_| self.process(self.command(program, &args, seed, request, probes.path())?, request);
        let (ending, output, _) = self.copy.apart(request.active, request.shape.program, list)?;
        let mut names = if ending.is_success() { runner.listed(&output) } else { Vec::new() };
        names.sort_unstable();
        Ok(names)
    }

    /// Runs `seeds` in their order, until enough have failed or a worker has died. A cancelled run is left out.
    pub fn run(&self, request: Request, seeds: &[u64]) -> Result<Vec<Observed>> {
        let (mut all, mut worker) = (Vec::<Observed>::new(), None);
        while all.len() < seeds.len() && !request.is_met_by(&all) && !request.tether.is_cancelled() {
            let left = &seeds[all.len()..];
            let more = self.copy.apart(request.active, request.shape.program, |has_written| {
                if !self.has_workers() {
                    Ok(vec![self.programs(request, left[0])?])
                } else if has_written {
                    // What one seed wrote would reach the next.
                    worker = None;
                    self.ask(&mut None, request, &left[..1])
                } else {
                    self.ask(&mut worker, request, &left[..left.len().min(MOST_REQUESTS)])
                }
            })?;
            all.extend(more.into_iter().filter(|_| !request.tether.is_cancelled()));
            if all.last().is_some_and(|last| last.run.was_stopped) {
                break;
            }
        }
        let mut reads = self.reads.lock().unwrap_or_else(PoisonError::into_inner);
        let read = reads.possibly();
        let has_read = !self.unread.is_empty() && self.unread.iter().all(|file| read.contains(&file));
        self.tools.read_log.add(&self.tools.launcher.tree, read)?;
        all.iter_mut().for_each(|observed| observed.run.has_read = has_read);
        Ok(all)
    }

    /// Runs the program of `request`, or else each in turn until one hangs.
    fn programs(&self, request: Request, seed: u64) -> Result<Observed> {
        if let Some(program) = request.shape.program {
            return self.program(&self.programs[program], request, seed);
        }
        let mut all = Observed { run: Run { seed, ..Run::default() }, ..Observed::default() };
        for program in &self.programs {
            if !all.run.was_stopped {
                all.join(self.program(program, request, seed)?);
            }
        }
        Ok(all)
    }

    fn program(&self, program: &TestProgram, request: Request, seed: u64) -> Result<Observed> {
        let Tools { harness, launcher, toolchain, supervisor, .. } = &self.tools;
        let Shape { ref tests, output: asked, .. } = *request.shape;
        let runner = toolchain.test_runner().filter(|_| program.kind == ProgramKind::Tests);
        let args = runner.map_or_else(|| program.args.clone(), |runner| runner.args(&program.args, tests, asked));
        let probes = supervisor.folder()?;
        let mut command = self.command(program, &args, seed, request, probes.path())?;
        command.envs(toolchain.output_variables(asked));
        let assertions =
            (harness.protocol == Protocol::Antithesis).then(|| AssertionsFile::new(supervisor, &mut command));
        let (assertions, started) = (assertions.transpose()?, Instant::now());
        let (ending, output, time) = self.process(command, request)?;
        let (elapsed, hits) = (started.elapsed(), self.weave.hits(probes.path()));

        let folder = program.folder.as_ref().unwrap_or(&launcher.dir);
        let ended = Ended { program, ending, output: &output, folder, probes: probes.path(), asked };
        let mut run = Reader { harness, toolchain: &**toolchain, origins: &self.origins }.read(&ended);
        let assertions = assertions.map(AssertionsFile::read).transpose()?.unwrap_or_default();
        let violation = |(name, message)| Failure::new(Fault::Violation(name), message);
        run.failures.splice(..0, assertions.broken.into_iter().map(violation));
        let tests = toolchain.count_tests(&output).filter(|_| request.active == Id::BASELINE);
        let events = output.lines().filter(|_| request.wants_events).map(str::to_owned).collect();
        let output = if run.has_failed() { output } else { String::new() };
        let run = Run { seed, time, probe: self.probe(request.active, &hits), output, ..run };
        let (counts, properties) = (assertions.counts, assertions.properties);
        Ok(Observed { run, elapsed, hits: hits.into(), counts, properties, tests, events })
    }

    fn command(
        &self,
        program: &TestProgram,
        args: &[String],
        seed: u64,
        request: Request,
        probes: &Path,
    ) -> Result<Command> {
        let mut command = self.tools.launcher.confined(program, args, Some(seed))?;
        command.env(SWITCH, request.active.to_string()).env(PROBES, probes);
        if !self.tools.harness.is_deterministic {
            command.env(TRACE_DIR, self.tools.cache.traces_of(request.name));
        }
        Ok(command)
    }

    /// Runs a command to its end, and gives what it printed and the time that it used.
    fn process(&self, command: Command, request: Request) -> Result<(Ending, String, Time)> {
        let Tools { harness, supervisor, toolchain, .. } = &self.tools;
        let mut process = Process::start(supervisor, command, Kind::OneShot(self.memory()))?;
        let notable = toolchain.notable_lines().iter().filter(|_| harness.violation.is_none());
        let mut transcript = Transcript::keeping(harness.crash.iter().chain(&harness.violation).chain(notable));
        loop {
            match process.next(request.limit, request.tether)? {
                Event::Stdout(bytes) | Event::Stderr(bytes) => transcript.push(bytes),
                Event::Ended(ending) => return Ok((ending, transcript.into_text(), process.lap())),
            }
        }
    }

    /// Has `worker`, or a new one if there is none, run `seeds`.
    fn ask(&self, worker: &mut Option<Worker<'a>>, request: Request, seeds: &[u64]) -> Result<Vec<Observed>> {
        let Tools { toolchain, supervisor, .. } = &self.tools;
        let worker = match worker.take().filter(|worker| !worker.is_spent) {
            Some(running) => worker.insert(running),
            None => {
                let (program, probes) = (&self.programs[0], supervisor.folder()?);
                let mut command = self.command(program, &program.args, seeds[0], request, probes.path())?;
                command.envs(toolchain.output_variables(Output::Usual));
                let process = Process::start(supervisor, command, Kind::Worker(self.memory()))?;
                worker.insert(Worker::new(process, probes, request.wants_survey))
            }
        };
        let mut answers = worker.run(seeds, request)?;
        if let Some(hello) = worker.hello() {
            self.hello.get_or_init(|| hello.clone());
        }
        let hits = Arc::new(self.weave.hits(worker.probes.path()));
        let probe = self.probe(request.active, &hits);
        for Observed { run, hits: own_hits, .. } in &mut answers {
            if worker.hello().is_none() && toolchain.failed_to_compile(&run.output, worker.probes.path()) {
                run.failures = vec![Failure::new(Fault::Unbuildable, run.output.clone())];
            }
            run.probe = probe;
            *own_hits = hits.clone();
        }
        Ok(answers)
    }

    fn probe(&self, active: Id, hits: &Hits) -> Probe {
        if !self.weave.has_probe(active) {
            Probe::Absent
        } else if self.weave.hits(&self.tools.folders.stray_probes()).contains_key(&active) {
            Probe::Unswitched
        } else if hits.contains_key(&active) {
            Probe::Fired
        } else {
            Probe::Silent
        }
    }

    fn memory(&self) -> u64 {
        self.tools.harness.memory.unwrap_or(DEFAULT_MEMORY)
    }
}
