//! Proposes declarations: from an edit, from a past fix, or from the code itself.

mod retarget;

pub(crate) use retarget::retarget;
