//! Puts many mutants in one build, each behind a switch at the place that it changes.
//!
//! ```text
//! if n > limit { ... }      if (if !on(7) { n > limit } else { n >= limit }) { ... }
//! ```
//!
//! The original code stays in its function and on its lines, and a mutant adds only a copy of what it changes. Woven
//! code must do just what the mutant does when it is built alone. Where a small switch might not, a larger one is taken,
//! up to the whole body. Where none is certain, the mutant is built alone, for a [`Reason`].
//!
//! | file | job |
//! |---|---|
//! | `mutant` | finds the functions that a mutant changes; `addition` finds what it declares |
//! | `site` | finds the places in one function; `comparison` finds the probes for a difference |
//! | `landmark` | finds the probes that explain a survivor |
//! | `render` | writes the woven files, with the help of `edits` |
//! | `blame` | finds whose fault a compile error is |
//! | `rules` | says what a language must tell all these |

mod addition;
mod blame;
mod comparison;
mod edits;
mod function;
mod id;
mod landmark;
mod layout;
mod mutant;
mod reason;
mod render;
mod rules;
mod site;
#[cfg(test)]
pub(crate) mod tests;
mod weaver;
mod woven;

pub(crate) use addition::{Adopted, Declaration, Initialiser, Role, SharedText};
pub(crate) use blame::{Cause, Complaint};
pub(crate) use comparison::{Comparison, OWN_PROBE, Outcomes};
pub(crate) use function::{Function, Outline, Returns, Scope, Source};
pub(crate) use id::{Hits, Id, PROBES, SWITCH};
pub(crate) use landmark::{Landmark, LandmarkKind};
pub(crate) use layout::{Layout, Mode, Setbacks};
pub(crate) use reason::Reason;
pub(crate) use rules::{Additions, Arm, Call, Comparisons, Rules, Safety, Spelling, Switch};
pub(crate) use site::{Pair, Shape, Site};
pub(crate) use weaver::Weaver;
pub(crate) use woven::{Counters, Weave};
