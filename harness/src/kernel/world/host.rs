//! The machine under a node: its clock, its disk, and what its process is waiting for.

use crate::kernel::address::NodeId;
use crate::kernel::disk::Disk;
use crate::kernel::plan::HostSettings;
use crate::kernel::random::{Concern, Random};
use crate::kernel::time::{Micros, NEVER};

/// Rates are in fixed point, with this many bits after the point.
const RATE_BITS: u32 = 20;

/// A monotonic clock that runs at its own steady rate, through pauses and restarts.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    rate: u64,
}

impl Clock {
    /// Clocks run at either end of the bound or at the true rate, since faults hide at the ends.
    fn draw(max_drift_ppm: u32, random: &mut Random) -> Self {
        let (steady, drift) = (1 << RATE_BITS, (u64::from(max_drift_ppm) << RATE_BITS) / 1_000_000);
        Self { rate: random.pick(&[steady - drift, steady, steady + drift]) }
    }

    pub fn drifts(self) -> bool {
        self.rate != 1 << RATE_BITS
    }

    pub fn read(self, real: Micros) -> Micros {
        (real * self.rate) >> RATE_BITS
    }

    /// The first real time at which the clock reads at least `reading`.
    pub fn reaches(self, reading: Micros) -> Micros {
        (reading.min(NEVER) << RATE_BITS).div_ceil(self.rate)
    }
}

/// Stands for no alarm.
pub const UNSET: Micros = Micros::MAX;

/// What dies with the process.
#[derive(Debug)]
pub struct Process {
    /// When the node wants to be woken, by its own clock.
    pub alarm: Micros,
    /// The earliest alarm that has an event in the queue. A later one needs none yet.
    pub queued_alarm: Micros,
    pub has_work: bool,
    /// Whether that has an event in the queue.
    pub is_work_queued: bool,
    pub syncs: u32,
    pub paused_until: Micros,
    /// When it last ran of its own accord, and since when it has done so without a break.
    ran_at: Micros,
    running_since: Micros,
}

impl Default for Process {
    fn default() -> Self {
        Self {
            alarm: UNSET,
            queued_alarm: UNSET,
            has_work: false,
            is_work_queued: false,
            syncs: 0,
            paused_until: 0,
            ran_at: 0,
            running_since: 0,
        }
    }
}

impl Process {
    /// Notes a timer or a round of background work. Returns for how long those have followed each other at once.
    pub fn runs_at(&mut self, now: Micros) -> Micros {
        if now > self.ran_at + 1 {
            self.running_since = now;
        }
        self.ran_at = now;
        now - self.running_since
    }

    pub fn is_idle(&self) -> bool {
        !self.has_work && self.syncs == 0
    }
}

pub struct Host<F> {
    pub clock: Clock,
    pub disk: Disk<F>,
    pub disk_stalled_until: Micros,
    /// That stall spares the syncs that begin later than this.
    pub stalls_syncs_begun_by: Micros,
    pub work_stalled_until: Micros,
    /// Whether its next start reads a bit wrong.
    pub has_rot: bool,
    /// The node whose message it got last.
    pub last_heard: Option<NodeId>,
    /// Counts crashes, so that events meant for a dead process can be told.
    pub life: u32,
    pub process: Process,
    /// For the simulator's choices about this host.
    pub random: Random,
    /// For the node's own.
    pub entropy: Random,
}

impl<F: Copy + Eq> Host<F> {
    pub fn new(seed: u64, id: NodeId, settings: &HostSettings) -> Self {
        let mut random = Random::new(seed, Concern::Host(id.0));
        Self {
            clock: Clock::draw(settings.max_drift_ppm, &mut random),
            disk: Disk::new(Random::new(seed, Concern::Disk(id.0))),
            disk_stalled_until: 0,
            stalls_syncs_begun_by: NEVER,
            work_stalled_until: 0,
            has_rot: false,
            last_heard: None,
            life: 0,
            process: Process::default(),
            random,
            entropy: Random::new(seed, Concern::Node(id.0)),
        }
    }
}
