//! The search for an order of operations that any model allows.
//!
//! It walks the calls and answers, and places an operation only when an answer forces the issue (just-in-time
//! linearization, from Lowe's "Testing for linearizability"). Two rules spare it most subsets of the unknown calls: of
//! equal ones the earliest is used first, and a position is dropped if an equal one has used no more of them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::model::{Decision, Model, Timed};
use super::operation::{Answer, Operation};

/// The call or the reply of the operation at this index.
#[derive(Clone, Copy)]
enum Step {
    Invoked(usize),
    Completed(usize),
}

/// What matters of an order that explains every answer before the step `at`. All lists hold indexes, in rising order.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Position<M> {
    at: usize,
    state: M,
    /// Operations in flight that must still be placed.
    owed: Vec<usize>,
}

/// The unknown calls that an order has placed.
type Guesses = Vec<usize>;

/// Visits at most `limit` positions. Orders with fewer guesses come first, so that they can rule out those with more.
pub(super) fn run<M: Model>(part: &[Timed<M>], limit: usize) -> Option<Decision> {
    let operations = &part.iter().map(|timed| timed.operation).collect::<Vec<_>>();
    let steps = &steps(part);
    let search = Search::<M> { operations, steps, unknowns: unknowns::<M>(operations, steps) };
    let start = search.advance(Position { at: 0, state: M::default(), owed: Vec::new() });
    let mut waiting = BTreeMap::from([(0, vec![(start, Guesses::new())])]);
    let mut visited: FxHashMap<Position<M>, Vec<Guesses>> = FxHashMap::default();
    let (mut furthest, mut spent) = (0, 0);
    while let Some(mut fewest) = waiting.first_entry() {
        let Some((position, guesses)) = fewest.get_mut().pop() else {
            fewest.remove();
            continue;
        };
        let Some(&Step::Completed(answered)) = steps.get(position.at) else { return Some(Decision::Ordered) };
        furthest = furthest.max(position.at);
        let rivals = visited.entry(position.clone()).or_default();
        if rivals.iter().any(|rival| rival.iter().all(|guess| guesses.binary_search(guess).is_ok())) {
            continue;
        }
        rivals.push(guesses.clone());
        spent += rivals.len().div_ceil(64);
        for (next, guesses) in search.moves(&position, &guesses, answered) {
            spent += 1;
            waiting.entry(guesses.len()).or_default().push((next, guesses));
        }
        if spent > limit {
            return None;
        }
    }
    let (Step::Invoked(stuck) | Step::Completed(stuck)) = steps[furthest];
    Some(Decision::StuckAt(stuck))
}

fn steps<M: Model>(part: &[Timed<M>]) -> Vec<Step> {
    let both =
        |(index, timed): (usize, &Timed<M>)| [(timed.start, Step::Invoked(index)), (timed.end, Step::Completed(index))];
    let by_place: BTreeMap<_, _> = part.iter().enumerate().flat_map(both).collect();
    by_place.range(..usize::MAX).map(|(_, &step)| step).collect()
}

/// A call whose outcome is unknown.
struct Unknown {
    index: usize,
    /// The step at which it was made.
    since: usize,
    /// The latest unknown call before it that is equal to it.
    twin: Option<usize>,
}

fn unknowns<M: Model>(operations: &[&Operation<M::Call, M::Reply>], steps: &[Step]) -> Vec<Unknown> {
    let mut unknowns: Vec<Unknown> = Vec::new();
    for (since, &step) in steps.iter().enumerate() {
        if let Step::Invoked(index) = step
            && operations[index].answer == Answer::Unknown
        {
            let mut earlier = unknowns.iter().map(|unknown| unknown.index);
            let twin = earlier.rfind(|&other| operations[other].call == operations[index].call);
            unknowns.push(Unknown { index, since, twin });
        }
    }
    unknowns
}

struct Search<'a, M: Model> {
    operations: &'a [&'a Operation<M::Call, M::Reply>],
    steps: &'a [Step],
    unknowns: Vec<Unknown>,
}

impl<M: Model> Search<'_, M> {
    /// The ways on from a position at the answer of `answered`. The likeliest, placing that operation, is the last.
    fn moves(&self, from: &Position<M>, guesses: &Guesses, answered: usize) -> Vec<(Position<M>, Guesses)> {
        let mut moves = Vec::new();
        let is_guessed = |index| guesses.binary_search(&index).is_ok();
        for unknown in self.unknowns.iter().take_while(|unknown| unknown.since < from.at) {
            if let Err(place) = guesses.binary_search(&unknown.index)
                && unknown.twin.is_none_or(is_guessed)
                && let Some(state) = self.apply(&from.state, unknown.index).filter(|state| *state != from.state)
            {
                let mut guesses = guesses.clone();
                guesses.insert(place, unknown.index);
                moves.push((Position { at: from.at, state, owed: from.owed.clone() }, guesses));
            }
        }
        for index in from.owed.iter().copied().filter(|&index| index != answered).chain([answered]) {
            if let Some(state) = self.apply(&from.state, index) {
                let owed = from.owed.iter().copied().filter(|&other| other != index).collect();
                moves.push((self.advance(Position { at: from.at, state, owed }), guesses.clone()));
            }
        }
        moves
    }

    /// The state after the operation at `index`, if it can come next.
    fn apply(&self, state: &M, index: usize) -> Option<M> {
        let (mut next, Operation { call, answer, .. }) = (state.clone(), self.operations[index]);
        match answer {
            Answer::Ok(reply) => next.allows(call, reply).then_some(next),
            Answer::Failed | Answer::Unknown => {
                next.apply(call);
                Some(next)
            }
        }
    }

    /// Moves on to the next answer of an operation that is still owed, or to the end.
    fn advance(&self, mut position: Position<M>) -> Position<M> {
        while let Some(&step) = self.steps.get(position.at) {
            match step {
                Step::Invoked(index) if self.operations[index].answer != Answer::Unknown => position.owed.push(index),
                Step::Completed(index) if position.owed.contains(&index) => break,
                Step::Invoked(_) | Step::Completed(_) => {}
            }
            position.at += 1;
        }
        position
    }
}
