//! One node's tokio runtime, which runs only in the steps of the simulator.

use std::panic;
use std::sync::OnceLock;

use harness::kernel::{Micros, NodeId, Random};
use tokio::runtime::{Builder, LocalRuntime};

use crate::machine::{self, Forbidden};
use crate::{panics, stand_ins};

/// tokio's timers are due at whole ticks of this length, counted from the start of their runtime.
const TICK: Micros = 1000;

/// A builder holds the seed by which `select!` picks its branches. tokio takes that from a counter of the process, and
/// lets it be set only under `--cfg tokio_unstable`. So each runtime is built from a copy of the first builder.
static BUILDER: OnceLock<Builder> = OnceLock::new();

/// Calls `play` on a thread on which runtimes repeat.
pub fn enclose<T: Send>(seed: u64, play: impl FnOnce() -> T + Send) -> T {
    BUILDER.get_or_init(|| {
        let mut builder = machine::simulate(0, Builder::new_current_thread);
        builder.enable_all();
        builder
    });
    machine::simulate(seed, play)
}

pub struct Runtime {
    id: NodeId,
    tokio: LocalRuntime,
    started_at: Micros,
    stepped_at: Micros,
}

impl Runtime {
    pub fn new(id: NodeId, now: Micros, random: &mut Random) -> Result<Self, String> {
        let builder = BUILDER.get().filter(|_| machine::is_simulated());
        let builder = builder.ok_or("a node that wraps an `AsyncNode` must pass `Node::enclose` on to it")?;
        machine::set_clock(now);
        let tokio = stand_ins::build_from_copy(builder).map_err(|cause| format!("tokio has no runtime: {cause}"))?;
        // Each entry takes the next seed for `select!`, so this gives the process a sequence of its own.
        (0..random.below(256)).for_each(|_| tokio.block_on(async {}));
        Ok(Self { id, tokio, started_at: now, stepped_at: now })
    }

    /// Calls `act`, and runs the tasks until all are idle. Returns the time of the next timer, if there is one.
    ///
    /// # Panics
    /// If a task does, or if one asks for something that cannot repeat.
    pub fn step(&mut self, now: Micros, act: impl FnOnce()) -> Option<Micros> {
        self.stepped_at = now;
        machine::set_clock(now);
        let step = async {
            act();
            machine::idle().await
        };
        let (sleep, has_panicked) = panics::watch(|| self.tokio.block_on(step));
        if let Some(forbidden) = machine::take_refusal() {
            panic!("{} {}", self.id, explain(forbidden));
        }
        if has_panicked {
            panic::resume_unwind(Box::new("a task panicked"));
        }
        // The sleep has been rounded up to whole ticks, so it counts from the latest one.
        let latest_tick = now - (now - self.started_at) % TICK;
        sleep.map(|sleep| latest_tick + sleep.as_micros() as Micros)
    }

    /// Drops `state` and all tasks. A real crash runs no destructor, so nothing that these do counts.
    pub fn stop(self, state: impl Sized) {
        machine::set_clock(self.stepped_at);
        panics::mute(|| {
            let _ = panic::catch_unwind(panic::AssertUnwindSafe(|| {
                let _context = self.tokio.enter();
                drop(state);
            }));
            drop(self.tokio);
        });
        machine::take_refusal();
    }
}

fn explain(forbidden: Forbidden) -> &'static str {
    match forbidden {
        Forbidden::Thread => {
            "starts a real thread, which no run can repeat. `spawn_blocking`, `tokio::fs` and looking up a host name \
             all start one. Run the work with `tokio::spawn`, keep files in `AsyncIo`, and give addresses as numbers"
        }
        Forbidden::Socket => {
            "opens a real socket, which no run can repeat. Put `AsyncIo::send`, `receive` and `call` behind the \
             library's trait for its transport"
        }
    }
}
