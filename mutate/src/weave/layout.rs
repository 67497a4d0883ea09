//! What goes into one build.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::id::Id;
use super::landmark::{Landmark, LandmarkKind};
use super::reason::Reason;
use crate::mutation::SourcePath;

/// How much of a mutant the shared build has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    /// Nothing. It is built alone.
    Plain,
    /// Probes at its sites, which tell whether the baseline gets there. It is built alone.
    Probed,
    /// Those probes and its code, behind the switch.
    Woven,
}

/// How each mutant is to be woven. Compile errors take it down step by step.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Layout {
    pub modes: BTreeMap<Id, Mode>,
    /// Whether the baseline gets the probes that explain a survivor.
    pub has_landmarks: bool,
    /// Whether it gets those that compare a mutant's code with the original.
    pub has_comparisons: bool,
    pub setbacks: Setbacks,
    /// The files whose lines go by their places in the woven text, so that an error tells which copy it is in.
    pub unnumbered: BTreeSet<SourcePath>,
    /// Why errors have lowered a mutant's mode.
    pub reasons: BTreeMap<Id, Reason>,
    /// The errors of each mutant that was taken out because its own code does not compile.
    pub unbuildable: BTreeMap<Id, String>,
}

/// What has failed to compile. It is never wrong to do without, so this may be kept from one build to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Setbacks {
    /// The mutants that need a copy of each whole body.
    pub widened: BTreeSet<Id>,
    /// The mutants that cannot be compared with the original.
    pub uncompared: BTreeSet<Id>,
    /// Those whose landmarks cannot be.
    #[serde(skip)]
    pub uncontrasted: BTreeSet<Id>,
}

impl Layout {
    /// The mutants that have any part in the build.
    pub(super) fn members(&self) -> impl Iterator<Item = Id> {
        self.modes.iter().filter(|(_, mode)| **mode != Mode::Plain).map(|(id, _)| *id)
    }

    pub(super) fn is_woven(&self, id: Id) -> bool {
        self.modes.get(&id) == Some(&Mode::Woven)
    }

    /// Whether the build has this `landmark` of mutant `id`.
    pub(super) fn has_landmark(&self, id: Id, landmark: &Landmark) -> bool {
        let is_compared = matches!(landmark.kind, LandmarkKind::Differs(_));
        let is_member = self.modes.get(&id).is_some_and(|mode| *mode != Mode::Plain);
        self.has_landmarks && is_member && !(is_compared && self.setbacks.uncontrasted.contains(&id))
    }

    /// The mutants that have just this `mode`.
    pub fn with(&self, mode: Mode) -> Vec<Id> {
        self.modes.iter().filter(|(_, own)| **own == mode).map(|(id, _)| *id).collect()
    }

    /// Whether the build would be the user's code as it is.
    pub fn is_plain(&self) -> bool {
        self.members().next().is_none()
    }

    /// Gives some mutants at most `mode`.
    pub fn lower<'i>(&mut self, ids: impl IntoIterator<Item = &'i Id>, mode: Mode, reason: Reason) {
        for &id in ids {
            self.modes.entry(id).and_modify(|own| *own = mode.min(*own));
            self.reasons.entry(id).or_insert(reason);
        }
    }
}
