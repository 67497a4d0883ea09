//! How each mutant gets into a build.

use std::collections::BTreeMap;

use super::options::Terms;
use super::task::Task;
use crate::weave::{Id, Mode, Weaver};

/// How much of each mutant one shared build has.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Plan {
    pub modes: BTreeMap<Id, Mode>,
    /// Whether the baseline gets the probes that explain a survivor.
    pub has_landmarks: bool,
    /// Whether it gets those that tell a difference.
    pub has_comparisons: bool,
}

impl Plan {
    pub fn new(tasks: &[&mut Task], weaver: Option<&Weaver>, terms: &Terms) -> Self {
        let most = if terms.is_isolated { Mode::Probed } else { Mode::Woven };
        let mode = |task: &Task| weaver.map_or(Mode::Plain, |weaver| weaver.best_mode(task.id).min(most));
        Self {
            modes: tasks.iter().map(|task| (task.id, mode(task))).collect(),
            has_landmarks: terms.explains,
            has_comparisons: true,
        }
    }

    pub fn with(&self, mode: Mode) -> Vec<Id> {
        self.modes.iter().filter(|(_, own)| **own == mode).map(|(id, _)| *id).collect()
    }

    /// The same plan, with at most `mode` for the `chosen` mutants.
    pub fn lowered(&self, mode: Mode, chosen: impl Fn(Id) -> bool) -> Self {
        let modes = self.modes.iter().map(|(&id, &own)| (id, if chosen(id) { own.min(mode) } else { own }));
        Self { modes: modes.collect(), ..self.clone() }
    }

    /// Whether the build would be the user's code as it is.
    pub fn is_plain(&self) -> bool {
        self.modes.values().all(|mode| *mode == Mode::Plain)
    }

    /// The next thing to try when the baseline fails with this plan and might not without it.
    pub fn with_less_weaving(&self, weaver: Option<&Weaver>) -> Option<Self> {
        let weaver = weaver.filter(|_| !self.is_plain())?;
        // The run may compile code of its own, such as doc tests, that needs a declaration as it was.
        let mut less = self.lowered(Mode::Plain, |id| weaver.changes_declarations(id));
        less.has_comparisons &= !self.modes.iter().any(|(id, mode)| *mode == Mode::Woven && weaver.is_comparable(*id));
        less.has_landmarks = false;
        Some(if less != *self { less } else { self.lowered(Mode::Plain, |_| true) })
    }
}
