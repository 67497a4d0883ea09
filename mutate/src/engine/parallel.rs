//! Does work on several threads, and takes the results in order, so that the number of jobs never changes them.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Gives `take` the result of each item in turn, until it breaks or there is an error.
///
/// Threads of the current pool that have nothing else to do work ahead, up to `threads` in all. `work` gets a state
/// that is its thread's own, and a flag that is set once its result is no longer wanted.
pub(super) fn in_order<Item: Sync, State: Default, Done: Send, Error: Send>(
    threads: usize,
    items: &[Item],
    work: impl Fn(&mut State, &Item, &AtomicBool) -> Result<Done, Error> + Sync,
    take: impl FnMut(&Item, Done) -> ControlFlow<()> + Send,
) -> Result<(), Error> {
    let (next, is_over) = (AtomicUsize::new(0), AtomicBool::new(false));
    let taking = Mutex::new((0, BTreeMap::new(), take, Ok(())));
    let help = |_| {
        let mut state = State::default();
        while !is_over.load(Ordering::Relaxed) {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(at) else { return };
            let done = work(&mut state, item, &is_over);
            let (turn, waiting, take, result) = &mut *taking.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.insert(at, done);
            while let Some(done) = waiting.remove(turn).filter(|_| !is_over.load(Ordering::Relaxed)) {
                let is_last = done.map(|done| take(&items[*turn], done).is_break()).unwrap_or_else(|error| {
                    *result = Err(error);
                    true
                });
                is_over.store(is_last, Ordering::Relaxed);
                *turn += 1;
            }
        }
    };
    match threads.min(items.len()) {
        0 | 1 => help(0),
        threads => (0..threads).into_par_iter().with_max_len(1).for_each(help),
    }
    taking.into_inner().unwrap_or_else(PoisonError::into_inner).3
}

/// Goes on unless it `is_enough`.
pub(super) fn until(is_enough: bool) -> ControlFlow<()> {
    if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_and_an_error_past_the_end_does_not_count() {
        let (items, mut taken) = (Vec::from_iter(0..500), Vec::new());
        let work = |_: &mut (), &item: &u32, _: &AtomicBool| if item > 300 { Err(item) } else { Ok(item) };
        let take = |_: &u32, done| {
            taken.push(done);
            until(done == 300)
        };
        assert_eq!(in_order(4, &items, work, take), Ok(()));
        assert_eq!(taken, items[..=300]);
        assert_eq!(in_order(4, &items, work, |_, _| until(false)), Err(301));
    }
}
