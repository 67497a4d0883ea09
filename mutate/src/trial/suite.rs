//! The tests that a harness consists of.

use crate::language::TestProgram;

/// The least that can be run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Test {
    /// Which of the harness's programs has it.
    pub program: usize,
    /// `None` for a program that runs only as a whole.
    pub name: Option<String>,
}

/// A harness's tests, in the order in which its programs run them. They are known by their places in this list.
#[derive(Clone, Debug)]
pub(crate) struct Suite {
    pub tests: Vec<Test>,
    /// Whether its programs are the harness's own commands, or the test programs that those would start.
    pub is_as_configured: bool,
}

impl Suite {
    /// Each of `programs` as one test.
    pub fn whole(programs: &[TestProgram]) -> Self {
        Self {
            tests: programs.iter().enumerate().map(|(at, it)| Test { program: at, name: it.test.clone() }).collect(),
            is_as_configured: true,
        }
    }

    /// Whether these are its programs. A mutant may change which there are, as by a diff to a manifest.
    pub fn fits(&self, programs: &[TestProgram]) -> bool {
        let is_there = |test: &Test| programs[test.program].test.is_none() || programs[test.program].test == test.name;
        self.tests.last().is_some_and(|test| test.program + 1 == programs.len()) && self.tests.iter().all(is_there)
    }

    /// Whether it runs the tests in any other way than the harness's own commands would.
    pub fn is_divided(&self) -> bool {
        !self.is_as_configured || self.tests.iter().any(|test| test.name.is_some())
    }

    pub fn all(&self) -> Vec<usize> {
        (0..self.tests.len()).collect()
    }

    /// Whether two tests can run in one process.
    pub fn go_together(&self, one: usize, other: usize) -> bool {
        self.tests[one].program == self.tests[other].program
    }
}
