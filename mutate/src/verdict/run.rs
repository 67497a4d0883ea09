//! A process that is wanted, and what was seen when it ran one seed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::language::Output;
use crate::matrix::Cause;
use crate::process::Time;

/// How a process is started. Only runs of one shape can be compared.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Shape {
    /// Which of the harness's programs. `None` is each in turn.
    pub program: Option<usize>,
    /// The tests to pick. With none, the program runs whole.
    pub tests: Vec<String>,
    pub output: Output,
}

impl Shape {
    /// A program as the user's command starts it.
    pub fn whole(program: usize) -> Self {
        Self { program: Some(program), ..Self::default() }
    }

    /// The same process, with only `tests`.
    pub fn picking(&self, tests: impl IntoIterator<Item = String>) -> Self {
        Self { tests: Vec::from_iter(tests), ..self.clone() }
    }

    pub fn is_pick(&self) -> bool {
        !self.tests.is_empty()
    }
}

/// Why a process runs. A mutant's processes run in this order, so that one build serves many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    Trial,
    /// The unmutated code. A trial that is sampled has several controls, and this tells them apart.
    Control(usize),
    /// The unmutated code several times at once, to see whether runs disturb each other.
    Crowd,
    Replay,
}

impl Role {
    pub fn is_mutated(self) -> bool {
        matches!(self, Self::Trial | Self::Replay)
    }
}

/// A run that a verdict needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Want {
    pub seed: u64,
    /// If the harness does not repeat, a mutant may go back to a seed. Its revisits are numbered from 1.
    pub revisit: u64,
    pub shape: Shape,
    pub role: Role,
    /// No other may run at the same time.
    pub is_alone: bool,
    /// It has a short time limit, which only a later run with the whole limit can bear out.
    pub is_brief: bool,
    /// It repeats a run that was busy until it was stopped.
    pub is_spinning: bool,
}

impl Want {
    pub fn new(seed: u64, shape: &Shape, role: Role) -> Self {
        Self { seed, revisit: 0, shape: shape.clone(), role, is_alone: false, is_brief: false, is_spinning: false }
    }

    /// Whether it will most likely last until its whole limit.
    pub fn is_hang(&self) -> bool {
        self.role == Role::Replay && !self.is_alone
    }
}

/// The runs of one mutant and its controls on one seed, in their order.
pub(super) type Log = BTreeMap<Shape, Vec<(Role, Run)>>;

/// What one process did on one seed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    pub seed: u64,
    /// By the names of the tests, or in the order in which the harness reported them.
    pub failures: Vec<Failure>,
    /// The harness could not judge the run.
    pub is_undecided: bool,
    /// A hash of the harness's digest.
    pub digest: Option<u64>,
    pub time: Time,
    /// It had to be stopped, at the time limit or the memory cap.
    pub was_stopped: bool,
    /// It was stopped, and had only a short limit.
    pub was_cut_short: bool,
    /// It died in a way that the larger stack frames of woven code could explain.
    pub overflowed: bool,
    pub probe: Probe,
    /// It has read the mutated files that the build did not.
    pub has_read: bool,
    /// Another trial ran at the same time.
    pub had_company: bool,
    /// Where anything panicked, if it was traced.
    pub panics: BTreeSet<String>,
    /// What it printed, if it failed.
    pub output: String,
}

/// What the mutant's probe said of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Probe {
    #[default]
    Absent,
    Silent,
    Fired,
    /// The code has run where the switch does not reach, and so as the baseline.
    Unswitched,
}

/// One way in which a run failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub fault: Fault,
    pub test: Option<String>,
    /// What went wrong, in a few lines.
    pub message: String,
    /// What panicked in the test before that, the earliest first.
    #[serde(skip)]
    pub earlier: Vec<Panic>,
}

/// A panic that did not end its test, and what it means if the unmutated code has none at that place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Panic {
    pub place: String,
    pub fault: Fault,
    pub message: String,
}

/// The kind of a failure, the gravest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Fault {
    /// This property, or test, objected.
    Violation(String),
    /// The harness compiles the code as it runs, and could not.
    Unbuildable,
    /// The output does not say what failed first. If no check objected, this is the cause of the crash.
    Unclear(Cause),
    Crash(Cause),
}

impl Failure {
    pub fn new(fault: Fault, mut message: String) -> Self {
        message.truncate(message.floor_char_boundary(4096));
        Self { fault, test: None, message, earlier: Vec::new() }
    }

    /// The property that it breaks, if it is a violation.
    pub fn property(&self) -> Option<&str> {
        if let Fault::Violation(name) = &self.fault { Some(name) } else { None }
    }

    pub fn is_violation(&self) -> bool {
        self.property().is_some()
    }

    pub fn is_unclear(&self) -> bool {
        matches!(self.fault, Fault::Unclear(_))
    }

    /// The cause, if it is a crash or may be one.
    pub fn cause(&self) -> Option<Cause> {
        if let Fault::Crash(cause) | Fault::Unclear(cause) = self.fault { Some(cause) } else { None }
    }

    /// The cause, if that is the limit on time or on memory.
    pub fn limit(&self) -> Option<Cause> {
        self.cause().filter(|cause| matches!(cause, Cause::Timeout | Cause::Memory))
    }
}

impl Run {
    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    /// Whether it failed, and broke no property.
    pub fn has_only_crashed(&self) -> bool {
        self.has_failed() && self.broken().is_empty()
    }

    /// Whether being stopped is all that it has failed by.
    pub fn was_only_stopped(&self) -> bool {
        self.was_stopped && self.failures.iter().all(|failure| failure.limit().is_some())
    }

    /// Whether a short limit is all that it has failed by.
    pub fn is_only_slow(&self) -> bool {
        self.was_cut_short && self.was_only_stopped()
    }

    /// The properties that it broke.
    pub fn broken(&self) -> BTreeSet<&str> {
        self.failures.iter().filter_map(Failure::property).collect()
    }

    /// Adds a further process on the same seed.
    pub fn join(&mut self, other: Self) {
        const MOST_OUTPUT: usize = 1 << 20;
        if self.output.len() + other.output.len() < MOST_OUTPUT {
            self.output += &other.output;
        }
        self.failures.extend(other.failures);
        self.panics.extend(other.panics);
        self.digest = self.digest.or(other.digest);
        self.time = self.time.plus(other.time);
        self.probe = self.probe.max(other.probe);
        self.is_undecided |= other.is_undecided;
        self.was_stopped |= other.was_stopped;
        self.overflowed |= other.overflowed;
        self.has_read |= other.has_read;
    }
}
