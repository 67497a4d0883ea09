//! What a run really did.

use std::collections::BTreeMap;

/// Tallies by name: messages, operations, each kind of fault, and each moment. What never happened is there as 0.
pub type Counts = BTreeMap<&'static str, u64>;

macro_rules! counters {
    ($($variant:ident = $name:literal,)*) => {
        /// Something that the simulator itself counts.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Counter { $($variant,)* }

        const NAMES: &[&str] = &[$($name,)*];
    };
}

counters! {
    Events = "events",
    Messages = "messages",
    Ops = "ops",
    UnknownOps = "ops.unknown",
    Retries = "ops.retried",
    Checkups = "checkups",
    Faults = "faults",
    AimedFaults = "faults.aimed",
    ChainedFaults = "faults.chained",
    Crash = "fault.crash",
    Kill = "fault.kill",
    PowerLoss = "fault.power-loss",
    Rot = "fault.bit-rot",
    Pause = "fault.pause",
    StallDisk = "fault.stalled-disk",
    StallWork = "fault.stalled-work",
    Isolate = "fault.isolate",
    Exile = "fault.exile",
    StrandedClient = "fault.stranded-client",
    Partition = "fault.partition",
    CutLink = "fault.cut-link",
    OneWayCut = "fault.one-way-cut",
    Slow = "fault.slow-links",
    Hold = "fault.held-messages",
    Quiet = "fault.quiet-period",
    Lasting = "fault.left-in-place",
    Drift = "fault.clock-drift",
    Dropped = "net.dropped",
    Duplicated = "net.duplicated",
    Reordered = "net.reordered",
    Late = "net.very-late",
    Reset = "net.broken-connections",
    LostWrite = "disk.lost-writes",
    PartialWrite = "disk.partly-flushed-writes",
    TornWrite = "disk.torn-writes",
    LostName = "disk.lost-names",
    SlowSync = "disk.slow-syncs",
    LyingSync = "disk.lying-syncs",
}

#[derive(Clone, Debug)]
pub struct Counters([u64; NAMES.len()]);

impl Default for Counters {
    fn default() -> Self {
        Self([0; NAMES.len()])
    }
}

impl Counters {
    pub fn add(&mut self, counter: Counter) {
        self.add_if(true, counter);
    }

    pub fn add_if(&mut self, happened: bool, counter: Counter) {
        self.0[counter as usize] += u64::from(happened);
    }

    pub fn get(&self, counter: Counter) -> u64 {
        self.0[counter as usize]
    }

    pub fn named(&self) -> impl Iterator<Item = (&'static str, u64)> {
        NAMES.iter().copied().zip(self.0)
    }
}

impl Counter {
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }
}
