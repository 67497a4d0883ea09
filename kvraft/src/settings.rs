//! What a deployment chooses.

use serde::{Deserialize, Serialize};

use crate::Micros;

/// A node's settings. All nodes of a cluster must agree on `election_timeout` and `lease`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// How long a follower waits for a silent leader. Keep it well above a round trip plus a few syncs.
    pub election_timeout: Micros,
    /// The most that is added to each wait at random, so that candidates rarely collide.
    pub election_jitter: Micros,
    /// How often a leader reminds its followers of itself.
    pub heartbeat_interval: Micros,
    /// The most entries in one append.
    pub max_batch: usize,
    /// The most entries sent to a follower ahead of its acknowledgements.
    pub max_in_flight: u64,
    /// The most entries applied in one call of [`Server::apply`](crate::Server::apply).
    pub max_apply: usize,
    /// Ask for support before raising the term, so that a node that cannot win disturbs nobody (thesis 9.6).
    pub pre_vote: bool,
    /// A leader that hears no majority steps down, and nodes that hear a leader ignore candidates (thesis 6.2, 4.2.3).
    pub check_quorum: bool,
    /// Followers and learners serve reads, at an index that the leader confirms (thesis 6.4).
    pub follower_reads: bool,
    /// Serve reads without a round trip while a lease lasts (thesis 6.4.1).
    pub lease: Option<Lease>,
    /// Compact the log. Without this it grows for ever.
    pub snapshots: Option<Snapshots>,
    /// The most bytes of a snapshot in one message.
    pub chunk_size: usize,
    /// How long, in logged time, an idle session is kept. Without this it is kept for ever.
    pub session_timeout: Option<Micros>,
}

/// The assumption under which lease reads are linearizable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    /// No clock runs faster or slower than real time by more than this many parts per million.
    pub max_drift_ppm: u32,
}

/// When to take snapshots, and what to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshots {
    /// Take one after this many entries.
    pub every: u64,
    /// Keep this many entries behind it, so that a follower that lags a little needs no snapshot.
    pub trailing_entries: u64,
    /// Keep this many older snapshots on disk, as backups.
    pub backups: usize,
}

const MILLION: u64 = 1_000_000;

impl Default for Settings {
    fn default() -> Self {
        Self {
            election_timeout: 150_000,
            election_jitter: 150_000,
            heartbeat_interval: 40_000,
            max_batch: 64,
            max_in_flight: 256,
            max_apply: 256,
            pre_vote: true,
            check_quorum: true,
            follower_reads: false,
            lease: None,
            snapshots: Some(Snapshots { every: 10_000, trailing_entries: 1_000, backups: 1 }),
            chunk_size: 1 << 20,
            session_timeout: Some(3_600 * MILLION),
        }
    }
}

impl Settings {
    /// The first rule that these settings break.
    pub(crate) fn flaw(&self) -> Option<&'static str> {
        let rules = [
            (self.heartbeat_interval > 0, "heartbeat_interval must be above 0"),
            (self.heartbeat_interval < self.election_timeout, "heartbeat_interval must be below election_timeout"),
            (self.election_timeout <= 3_600 * MILLION, "election_timeout must be at most an hour"),
            ((1..=3_600 * MILLION).contains(&self.election_jitter), "election_jitter must be above 0, up to an hour"),
            (self.max_batch > 0, "max_batch must be above 0"),
            (self.max_in_flight > 0, "max_in_flight must be above 0"),
            (self.max_apply > 0, "max_apply must be above 0"),
            (self.chunk_size > 0, "chunk_size must be above 0"),
            (self.snapshots.is_none_or(|snapshots| snapshots.every > 0), "snapshots.every must be above 0"),
            (self.lease.is_none_or(|lease| lease.max_drift_ppm < 1_000_000), "max_drift_ppm must be below a million"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map(|(_, rule)| rule)
    }

    /// How long a lease lasts on the slowest clock, if followers wait out the election timeout on the fastest.
    pub(crate) fn lease_duration(&self) -> Option<Micros> {
        let drift = u64::from(self.lease?.max_drift_ppm);
        Some(self.election_timeout * (MILLION - drift) / (MILLION + drift))
    }
}
