//! Whether a plan gives the same run twice.

use std::fmt;

use super::plan::Plan;
use super::simulator::Simulator;
use super::time::Millis;
use super::trace::Event;

/// How many of the events before a difference are shown.
const CONTEXT: usize = 3;

/// Where two runs of one plan first differ. `Display` shows that event in both, after the few before it.
#[derive(Clone, Debug)]
pub struct Divergence {
    /// How many events agree.
    agreed: usize,
    before: Vec<Event>,
    /// `None` if that run has ended.
    differing: [Option<Event>; 2],
    /// Whether the traced runs agree in full, and only a run without a trace differs.
    is_due_to_tracing: bool,
}

impl Simulator {
    /// Plays a plan twice, and compares all that nodes and clients received, sent, wrote and said of themselves. A third
    /// run, without a trace, must end as they do.
    ///
    /// # Errors
    /// If the runs differ: the system has used something that is not in its plan, such as a `HashMap`'s order.
    pub fn check_determinism(&self, plan: &Plan) -> Result<(), Box<Divergence>> {
        let [first, second] = [(); 2].map(|()| self.play(plan, true, &mut |_| {}));
        let digests = [first.digest, second.digest];
        let [first, second] = [first, second].map(|run| run.trace.unwrap_or_default().events);
        let is_alike = first == second && digests[0] == digests[1];
        if is_alike && self.run(plan).digest == digests[0] {
            return Ok(());
        }
        let agreed = first.iter().zip(&second).take_while(|(one, other)| one == other).count();
        let before = first[agreed.saturating_sub(CONTEXT)..agreed].to_vec();
        let differing = [first, second].map(|run| run.get(agreed).cloned());
        Err(Box::new(Divergence { agreed, before, differing, is_due_to_tracing: is_alike }))
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_due_to_tracing {
            return writeln!(f, "tracing changes the run, so `describe` or a message's `Display` has an effect");
        }
        if self.differing == [None, None] {
            return writeln!(f, "two runs have the same events and other verdicts, so an oracle does not repeat");
        }
        writeln!(f, "two runs first differ at event {}", self.agreed + 1)?;
        self.before.iter().try_for_each(|event| writeln!(f, "{:>13}  {event}", Millis(event.at)))?;
        for (name, event) in ["first", "second"].into_iter().zip(&self.differing) {
            writeln!(f, "in the {name} run:")?;
            let Some(event) = event else {
                writeln!(f, "{:>13}  the run ends", "")?;
                continue;
            };
            writeln!(f, "{:>13}  {event}", Millis(event.at))?;
            event.effects.iter().try_for_each(|effect| writeln!(f, "{:>13}    {effect}", ""))?;
        }
        Ok(())
    }
}

impl std::error::Error for Divergence {}
