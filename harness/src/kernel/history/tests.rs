use std::fmt::{Debug, Display};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::kernel::random::{Concern, Random};

/// Clients in a closed loop on a true copy of the model. One call in `unknown` loses its answer, before or after it
/// takes effect, and one in `wrong` is answered by a copy that is some calls behind.
fn closed_loop<M: Model<Call: Clone>>(
    seed: u64,
    [clients, calls, unknown, wrong]: [u64; 4],
    call: fn(u64, u64, &mut Random) -> M::Call,
) -> History<M::Call, M::Reply> {
    let random = &mut Random::new(seed, Concern::Settings);
    let (mut history, mut states) = (History::default(), vec![M::default()]);
    let mut in_flight: Vec<Option<(usize, Option<M::Reply>)>> = (0..clients).map(|_| None).collect();
    for at in 0.. {
        let (client, made) = (random.below(clients), history.operations().len() as u64);
        in_flight[client as usize] = match in_flight[client as usize].take() {
            None if made == calls => break,
            None => Some((history.invoke(client, call(client, made, random), at), None)),
            Some(_) if random.one_in(2 * unknown) => None,
            Some((index, None)) if random.one_in(20) => {
                history.complete(index, Answer::Failed, at);
                None
            }
            Some((index, None)) => {
                let lag = if random.one_in(wrong) { random.below(states.len() as u64) as usize } else { 0 };
                let mut state = states[states.len() - 1 - lag].clone();
                let reply = state.apply(&history.operations()[index].call);
                states.push(state);
                Some((index, Some(reply)))
            }
            Some((index, Some(reply))) => {
                history.complete(index, Answer::Ok(reply), at);
                None
            }
        };
    }
    history
}

fn queue_call(_: u64, number: u64, random: &mut Random) -> QueueCall {
    random.pick(&[QueueCall::Enqueue(number), QueueCall::Dequeue])
}

fn repeating_queue_call(client: u64, _: u64, random: &mut Random) -> QueueCall {
    queue_call(client, random.below(2), random)
}

fn lock_call(client: u64, _: u64, random: &mut Random) -> LockCall {
    random.pick(&[LockCall::Acquire(client), LockCall::Release(client)])
}

/// Tries every order of `left`, and gives the latest time up to which one explains all answers.
fn brute_force<M: Model>(state: &M, left: &[&Operation<M::Call, M::Reply>]) -> u64 {
    let deadline = left.iter().filter_map(|operation| operation.completed_at).min().unwrap_or(u64::MAX);
    let mut furthest = deadline;
    for (index, operation) in left.iter().enumerate().filter(|(_, operation)| operation.invoked_at < deadline) {
        let mut state = state.clone();
        let reply = Answer::Ok(state.apply(&operation.call));
        if furthest < u64::MAX && [Answer::Unknown, reply].contains(&operation.answer) {
            furthest = furthest.max(brute_force(&state, &[&left[..index], &left[index + 1..]].concat()));
        }
    }
    furthest
}

fn agrees_with_brute_force<M: Model<Call: Clone + Display + Debug, Reply: Display + Debug>>(
    seed: u64,
    call: fn(u64, u64, &mut Random) -> M::Call,
    is_searched: bool,
) {
    let history = closed_loop::<M>(seed, [1 + seed % 4, 9, 4, 3], call);
    let effective: Vec<_> = history.operations().iter().filter(|call| call.answer != Answer::Failed).collect();
    let reached = match history.check::<M>() {
        Verdict::Linearizable => Some(u64::MAX),
        Verdict::Violation(Unexplained { operations, stuck, .. }) => operations[stuck].completed_at,
        Verdict::Undecided => None,
    };
    let expected = brute_force(&M::default(), &effective);
    assert_eq!(reached == Some(u64::MAX), expected == u64::MAX, "{history:#?}");
    // A queue's own method blames the dequeue that is wrong, which may be answered before the last order fails.
    assert!(reached == Some(expected) || !is_searched, "{history:#?}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_search_agrees_with_brute_force_on_the_verdict_and_the_stuck_operation(seed: u64) {
        agrees_with_brute_force::<Queue>(seed, queue_call, false);
        agrees_with_brute_force::<Queue>(seed, repeating_queue_call, false);
        agrees_with_brute_force::<Lock>(seed, lock_call, true);
    }
}

#[test]
fn long_histories_with_dozens_of_unknown_calls_are_decided() {
    for seed in 0..10 {
        let size = [2 + seed % 4, 500, 20, u64::MAX];
        assert_eq!(closed_loop::<Lock>(seed, size, lock_call).check::<Lock>(), Verdict::Linearizable, "seed {seed}");
        let mut queue = closed_loop::<Queue>(seed, size, queue_call);
        assert_eq!(queue.check::<Queue>(), Verdict::Linearizable, "seed {seed}");
        let dequeue = queue.invoke(0, QueueCall::Dequeue, 0);
        queue.complete(dequeue, Answer::Ok(QueueReply::Dequeued(u64::MAX)), 0);
        assert!(matches!(queue.check::<Queue>(), Verdict::Violation(_)), "seed {seed}");
    }
}

#[test]
fn each_part_has_a_model_of_its_own() {
    #[derive(Clone, Default, PartialEq, Eq, Hash)]
    struct Counters(u64);
    impl Model for Counters {
        type Call = u64;
        type Reply = u64;

        fn apply(&mut self, _: &u64) -> u64 {
            self.0 += 1;
            self.0
        }

        fn part(counter: &u64) -> u64 {
            *counter
        }
    }
    let mut history = History::default();
    let mut count = |counter, reply| {
        let index = history.invoke(0, counter, 0);
        history.complete(index, Answer::Ok(reply), 0);
        history.check::<Counters>()
    };
    assert_eq!([count(7, 1), count(8, 1), count(7, 2)], [const { Verdict::Linearizable }; 3]);
    let Verdict::Violation(unexplained) = count(8, 1) else { panic!("a count was lost") };
    assert_eq!((unexplained.subject.as_str(), unexplained.operations.len(), unexplained.stuck), ("part 8", 2, 1));
}
