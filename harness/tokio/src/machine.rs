//! The operating system, as the thread of a run sees it. Other threads see the real one.
//!
//! An allocator may ask for the time or for random bytes, so those two allocate nothing.

use std::cell::Cell;
use std::future::poll_fn;
use std::task::{Poll, Waker};
use std::time::Duration;
use std::{panic, thread};

use harness::kernel::{Micros, fingerprint};

/// As much as a main thread has, since futures can be large.
const STACK: usize = 8 << 20;

/// How often in one step tokio may look for events with tasks still ready. Then the simulator gets a turn.
const MOST_ROUNDS: u32 = 256;

/// Something that no run can repeat.
#[derive(Clone, Copy, Debug)]
pub enum Forbidden {
    Thread,
    Socket,
}

thread_local! {
    /// The seed of the run that this thread plays.
    static SEED: Cell<Option<u64>> = const { Cell::new(None) };
    static DRAWS: Cell<u64> = const { Cell::new(0) };
    /// That of the node which took the latest step.
    static CLOCK: Cell<Micros> = const { Cell::new(0) };
    static REFUSED: Cell<Option<Forbidden>> = const { Cell::new(None) };
    static ROUNDS: Cell<u32> = const { Cell::new(0) };
    /// How long tokio has asked to sleep, once it has. The inner `None` is for ever.
    static SLEEP: Cell<Option<Option<Duration>>> = const { Cell::new(None) };
    static SLEEP_WATCHER: Cell<Option<Waker>> = const { Cell::new(None) };
}

/// Calls `act` on a new thread, which has yet to draw the keys of its hash maps and the seeds of its generators.
pub fn simulate<T: Send>(seed: u64, act: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || {
            SEED.set(Some(seed));
            act()
        });
        thread.expect("a run needs a thread of its own").join().unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}

pub fn is_simulated() -> bool {
    SEED.get().is_some()
}

pub fn clock() -> Micros {
    CLOCK.get()
}

pub fn set_clock(now: Micros) {
    CLOCK.set(now);
}

pub fn random_byte() -> u8 {
    fingerprint(&(SEED.get(), DRAWS.replace(DRAWS.get() + 1))) as u8
}

pub fn refuse(what: Forbidden) {
    REFUSED.set(Some(what));
}

pub fn take_refusal() -> Option<Forbidden> {
    REFUSED.take()
}

/// tokio would now wait for events, for at most `timeout`. That is zero as long as it has a task to run.
pub fn wait_for_events(timeout: Option<Duration>) {
    ROUNDS.set(ROUNDS.get() + 1);
    if timeout != Some(Duration::ZERO) || ROUNDS.get() >= MOST_ROUNDS {
        SLEEP.set(Some(timeout));
        SLEEP_WATCHER.take().into_iter().for_each(Waker::wake);
    }
}

/// Waits until no task can go on, and returns how long it is until the next timer, if there is one.
pub async fn idle() -> Option<Duration> {
    ROUNDS.set(0);
    SLEEP.set(None);
    poll_fn(|context| {
        SLEEP.take().map(Poll::Ready).unwrap_or_else(|| {
            SLEEP_WATCHER.set(Some(context.waker().clone()));
            Poll::Pending
        })
    })
    .await
}
