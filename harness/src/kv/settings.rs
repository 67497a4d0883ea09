//! The workload's own settings.

use serde::{Deserialize, Serialize};

use super::system::System;
use crate::kernel::{Random, Settings, Technique};

pub(super) const PROBES: Technique = Technique {
    without: &[("workload.prober", "false"), ("workload.stubbornness", "0")],
    ..Technique::new("probes", "Clients that go back to, or stay with, a node that may be deposed")
};

/// Limits lie at round sizes, and each of these is just past one.
const LARGEST_VALUES: &[u32] = &[40, 40, 40, 40, 40, 40, 300, 300, 300, 1_100, 5_000, 70_000];

/// A larger value would cost too much time while faults strike, so it is written only in the last checkup.
pub(super) const LARGEST_UNDER_FAULTS: u32 = 70_000;

const LARGEST_EVER: u32 = 1 << 20;

/// What shrinking tries.
pub(super) const SIMPLER: &[&[(&str, &str)]] = &[
    &[("ending.reconfigure", "false")],
    &[("ending.transfer", "false")],
    &[("workload.clients", "1"), ("workload.readers", "0"), ("workload.prober", "false")],
    &[("workload.load", "false")],
    &[("workload.keys", "1")],
    &[("workload.turnover", "0")],
    &[("workload.largest_value", "0")],
    &[("workload.repeats", "0"), ("workload.scatter", "false")],
];

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CallSettings {
    /// How many of the clients only read. They stay with a deposed leader when a writer would have moved on.
    pub readers: u8,
    /// Keys in use at one time. Every second one is append-only.
    pub keys: u8,
    /// Reads in a thousand calls.
    pub reads: u16,
    /// Calls in a thousand before which the client restarts.
    pub turnover: u16,
    /// The last client makes no calls of its own. When a leader is deposed unawares, it writes at the new leader and
    /// reads at the old one.
    pub prober: bool,
    /// It reads at the old leader before its write too. That is for a system that checks its own leases, which may have
    /// run out by the time that the write is done.
    #[serde(default)]
    pub early_read: bool,
    /// In some checkups the first client keeps up a steady load.
    #[serde(default)]
    pub load: bool,
    /// Values in a thousand that are one of a few, and so come back. The others are unique.
    #[serde(default)]
    pub repeats: u16,
    /// If not 0, a value is now and then padded, to at most so many bytes.
    #[serde(default)]
    pub largest_value: u32,
    /// Whether the writes that nobody waits for go to hundreds of keys, and not to one.
    #[serde(default)]
    pub scatter: bool,
}

/// The orders that must succeed in the last checkup.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FinalOrders {
    pub reconfigure: bool,
    /// Whether that comes after an order for the members that there are.
    #[serde(default)]
    pub reaffirm: bool,
    pub transfer: bool,
}

pub(super) fn draw<S: System>(settings: &mut Settings, random: Option<&mut Random>) {
    let Some(random) = random else {
        return settings
            .extend(CallSettings { keys: 2, reads: 400, ..CallSettings::default() }, FinalOrders::default());
    };
    let calls = CallSettings {
        readers: random.below(u64::from(settings.clients()).div_ceil(2)) as u8,
        keys: random.pick(&[1, 2, 2, 2, 4]),
        reads: random.pick(&[100, 300, 500]),
        turnover: random.pick(&[0, 0, 100, 500]),
        prober: settings.clients() > 1,
        early_read: true,
        load: random.one_in(3),
        repeats: random.pick(&[0, 0, 600, 1000]),
        largest_value: (*S::VALUE_BYTES.end()).min(match random.below(100) {
            0 => LARGEST_EVER,
            1..50 => random.pick(LARGEST_VALUES),
            _ => 0,
        }),
        scatter: random.one_in(8),
    };
    let orders = FinalOrders {
        reconfigure: settings.has_spares() && random.one_in(2),
        reaffirm: random.one_in(4),
        transfer: S::TRANSFERS && random.one_in(3),
    };
    settings.extend(calls, orders);
}

pub(super) fn read(settings: &Settings) -> Result<(CallSettings, FinalOrders), String> {
    let (calls, orders): (CallSettings, _) = settings.extensions()?;
    if calls.keys == 0 {
        return Err("`keys` must be at least 1".to_owned());
    }
    if calls.largest_value > LARGEST_EVER {
        return Err(format!("`largest_value` must be at most {LARGEST_EVER}"));
    }
    Ok((calls, orders.unwrap_or_default()))
}

/// How many bytes the values of this run are padded to at most, for a system that draws its own settings to suit.
pub fn largest_value(settings: &Settings) -> usize {
    read(settings).map_or(0, |(calls, _)| calls.largest_value as usize)
}
