//! Which copy of the project holds which build. Copies are known by their numbers, and the first has the shared build.

use std::collections::BTreeMap;

use crate::weave::Id;

/// A further copy is worth its first build for about this many mutants that are built alone.
const MUTANTS_A_COPY: usize = 6;
/// From so many of them on, their controls get a copy of their own, and need no build between two mutants.
const MUTANTS_FOR_CONTROL_COPY: usize = 2;

/// The code that a copy holds a build of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Code {
    /// The shared build, or the user's code as it is: whichever plays the control there.
    Unmutated,
    Alone(Id),
}

pub(super) struct Copies {
    held: Vec<Option<Code>>,
    /// Those in which a mutant may be built alone, and those in which one is.
    free: Vec<usize>,
    taken: BTreeMap<Id, usize>,
    /// The one for the controls of such mutants, if that is another.
    control: Option<usize>,
}

impl Copies {
    /// As many as so many mutants that are built `alone` can use. Their control must have no probes either, so the
    /// shared build serves for it only if that `is_plain`. With no siblings, they take the first copy over.
    pub fn new(alone: usize, jobs: usize, has_siblings: bool, is_plain: bool) -> Self {
        let (mut held, taken) = (vec![Some(Code::Unmutated)], BTreeMap::new());
        if !has_siblings && alone > 0 {
            return Self { held: vec![is_plain.then_some(Code::Unmutated)], free: vec![0], taken, control: None };
        }
        let free: Vec<_> = (1..=alone.div_ceil(MUTANTS_A_COPY).min(jobs)).collect();
        let control = if is_plain { Some(0) } else { (alone >= MUTANTS_FOR_CONTROL_COPY).then_some(free.len() + 1) };
        held.resize(1 + free.len().max(control.unwrap_or(0)), None);
        Self { held, free, taken, control }
    }

    pub fn count(&self) -> usize {
        self.held.len()
    }

    /// Gives a mutant a copy to be built alone in, and tells whether one was free.
    pub fn take(&mut self, id: Id) -> bool {
        self.free.pop().map(|dir| self.taken.insert(id, dir)).is_some()
    }

    pub fn leave(&mut self, id: Id) {
        self.free.extend(self.taken.remove(&id));
    }

    /// The copy and the code for a mutant's own runs, or for its controls.
    pub fn place(&self, id: Id, is_mutated: bool) -> (usize, Code) {
        match self.taken.get(&id) {
            None => (0, Code::Unmutated),
            Some(&dir) if is_mutated => (dir, Code::Alone(id)),
            Some(&dir) => (self.control.unwrap_or(dir), Code::Unmutated),
        }
    }

    pub fn holds(&self, dir: usize, code: Code) -> bool {
        self.held[dir] == Some(code)
    }

    /// Notes what a build has left in a copy.
    pub fn put(&mut self, dir: usize, code: Option<Code>) {
        self.held[dir] = code;
    }
}
