//! From a mutant's tally to its verdict.

use super::tally::{Reach, Tally};
use crate::matrix::{Cause, Verdict};

/// The verdict and its cause, or `None` while the control is yet to pass.
pub(crate) fn verdict(tally: &Tally) -> Option<(Verdict, Option<Cause>)> {
    Some(match tally {
        Tally { awaits_control: true, .. } => return None,
        Tally { unbuildable: Some(_), .. } => (Verdict::Invalid, Some(Cause::Unbuildable)),
        _ if tally.is_killed() => (Verdict::Killed, None),
        Tally { first_crash: Some((_, cause)), .. } if tally.has_crashed() => (Verdict::Crashed, Some(*cause)),
        // A run that changed, or a probe that fired, shows that the text was there after all.
        Tally { missing: Some(_), changed: 0, .. } if tally.reach != Reach::Reached => (Verdict::Invalid, None),
        _ => (Verdict::Survived, why_it_survived(tally)),
    })
}

fn why_it_survived(tally: &Tally) -> Option<Cause> {
    match tally.reach {
        _ if tally.runs == 0 => None,
        _ if tally.flaky > 0 => Some(Cause::Flaky),
        _ if tally.undecided > 0 || tally.passed_over == tally.runs => Some(Cause::Undecided),
        _ if tally.changed > 0 => Some(Cause::Unnoticed),
        Reach::Never => Some(Cause::Unreached),
        Reach::Unknown => None,
        Reach::Reached if tally.compared + tally.passed_over == tally.runs => Some(Cause::NoEffect),
        Reach::Reached => Some(Cause::Reached),
    }
}
