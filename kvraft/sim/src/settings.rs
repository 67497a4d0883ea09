//! The settings and limits that seeds draw, and the time that those allow.

use harness::{Micros, Random, kv};
use kvraft::{Lease, Limits, Settings, Snapshots};

/// The most bytes of keys and values for each request that the workload counts.
const ENTRY_BYTES: u64 = 16;

pub fn draw(run: &harness::Settings, random: &mut Random) -> Settings {
    let timeout = run.timeout();
    let snapshots = Snapshots {
        every: random.spread(1, 32),
        trailing_entries: random.pick(&[0, 0, 2, 8]),
        backups: random.pick(&[0, 1, 2]),
    };
    let session_timeout = random.spread(2 * timeout, 8 * timeout);
    // Deployments mostly have both of pre-vote and check-quorum, or neither.
    let pre_vote = random.one_in(2);
    let settings = Settings {
        election_timeout: timeout,
        election_jitter: random.pick(&[timeout / 4, timeout / 2, timeout]),
        heartbeat_interval: random.pick(&[timeout / 4, timeout / 3]),
        max_batch: random.pick(&[1, 1, 1, 2, 4, 64]),
        max_in_flight: random.pick(&[1, 2, 8, 64]),
        max_apply: random.pick(&[1, 4, 64]),
        pre_vote,
        check_quorum: pre_vote != random.one_in(4),
        follower_reads: random.one_in(3),
        lease: random.one_in(2).then_some(Lease { max_drift_ppm: run.max_drift_ppm() }),
        snapshots: (!random.one_in(4)).then_some(snapshots),
        chunk_size: random.pick(&[48, 128, 4096]).max(kv::largest_value(run) / 16),
        session_timeout: random.one_in(2).then_some(session_timeout),
    };
    // Only where nothing is tiny does a slow recovery stand out.
    if random.one_in(8) {
        Settings {
            max_batch: 64,
            max_in_flight: 64,
            max_apply: 64,
            chunk_size: settings.chunk_size.max(4096),
            ..settings
        }
    } else {
        settings
    }
}

/// Each limit is sometimes so small that a run reaches it.
pub fn draw_limits(random: &mut Random) -> Limits {
    let mut limits = Limits::default();
    let counts = [&mut limits.uncommitted_entries, &mut limits.waiting_reads];
    let sizes = [
        &mut limits.batch_bytes,
        &mut limits.in_flight_bytes,
        &mut limits.uncommitted_bytes,
        &mut limits.waiting_read_bytes,
    ];
    for (limit, most) in counts.map(|count| (count, 8)).into_iter().chain(sizes.map(|size| (size, 64))) {
        if random.one_in(8) {
            *limit = random.spread(1, most) as usize;
        }
    }
    limits
}

/// A leader moves a batch, or a chunk, each round trip. An append that is overtaken costs another, and a heartbeat.
pub fn catch_up_time(settings: &Settings, limits: &Limits, run: &harness::Settings, requests: u64) -> Micros {
    // Duplicates, elections and changes of members add entries too.
    let entries = requests + requests / 4 + 64;
    let batch = (settings.max_batch as u64).min(limits.batch_bytes as u64 / ENTRY_BYTES).max(1);
    let replication = entries.div_ceil(batch) * (2 * run.round_trip() + settings.heartbeat_interval);
    let install = (entries * ENTRY_BYTES).div_ceil(settings.chunk_size as u64) * run.round_trip();
    let application = entries.div_ceil(settings.max_apply as u64) * run.timeout() / 4;
    6 * run.timeout() + replication + install + application
}
