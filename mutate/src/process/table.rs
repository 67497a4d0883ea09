//! Reads the system's table of processes.

use std::collections::HashMap;
use std::iter;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustix::process::Pid;

/// One reading of all processes serves every group for this long.
pub(super) const READING_LIFE: Duration = Duration::from_millis(100);

/// One group and its descendants, at one moment.
pub(super) struct Reading {
    pub taken: Instant,
    pub cpu: Duration,
    /// The resident bytes of the largest process.
    pub largest: u64,
    pub is_runnable: bool,
}

struct Entry {
    parent: i32,
    group: i32,
    size: u64,
    /// With that of the children which it has waited for.
    cpu: Duration,
    is_runnable: bool,
}

/// A reading of `group` that was taken `after` a moment, if there is one yet.
pub(super) fn read(group: Pid, after: Instant) -> Option<Reading> {
    static LATEST: Mutex<Option<(Instant, HashMap<i32, Entry>)>> = Mutex::new(None);
    let mut latest = LATEST.lock().ok()?;
    latest.take_if(|(taken, _)| taken.elapsed() > READING_LIFE);
    let (taken, table) = &*latest.get_or_insert_with(|| (Instant::now(), all()));
    if *taken <= after {
        return None;
    }
    let belongs = |entry: &Entry| {
        let ancestors = iter::successors(Some(entry), |entry| table.get(&entry.parent));
        ancestors.take(table.len()).any(|entry| entry.group == group.as_raw_pid())
    };
    let members: Vec<_> = table.iter().filter(|(_, entry)| belongs(entry)).collect();
    Some(Reading {
        taken: *taken,
        cpu: members.iter().map(|(_, entry)| entry.cpu).sum(),
        largest: members.iter().map(|(_, entry)| entry.size).max().unwrap_or(0),
        is_runnable: members.iter().any(|(pid, entry)| entry.is_runnable || has_runnable_thread(**pid)),
    })
}

#[cfg(target_os = "linux")]
fn all() -> HashMap<i32, Entry> {
    use procfs::WithCurrentSystemInfo;
    let entry = |stat: procfs::process::Stat| {
        let ticks = stat.utime + stat.stime + (stat.cutime + stat.cstime).unsigned_abs();
        let cpu = Duration::from_secs_f64(ticks as f64 / procfs::ticks_per_second() as f64);
        let size = stat.rss_bytes().get();
        (stat.pid, Entry { parent: stat.ppid, group: stat.pgrp, size, cpu, is_runnable: stat.state == 'R' })
    };
    let processes = procfs::process::all_processes().into_iter().flatten().flatten();
    processes.filter_map(|process| process.stat().ok()).map(entry).collect()
}

/// The state that Linux gives for a process is that of its first thread.
#[cfg(target_os = "linux")]
fn has_runnable_thread(pid: i32) -> bool {
    let threads = procfs::process::Process::new(pid).and_then(|process| process.tasks());
    threads.into_iter().flatten().flatten().any(|thread| thread.stat().is_ok_and(|stat| stat.state == 'R'))
}

#[cfg(not(target_os = "linux"))]
fn all() -> HashMap<i32, Entry> {
    let columns = ["pid=", "ppid=", "pgid=", "rss=", "time=", "state="].into_iter().flat_map(|it| ["-o", it]);
    let listing = std::process::Command::new("ps").args(["-A", "-S"]).args(columns).output();
    let read = |line: &str| {
        let [pid, parent, group, kibibytes, time, state] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let seconds = time.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?))?;
        let entry = Entry {
            parent: parent.parse().ok()?,
            group: group.parse().ok()?,
            size: kibibytes.parse::<u64>().ok()? * 1024,
            cpu: Duration::from_secs_f64(seconds),
            is_runnable: state.starts_with('R'),
        };
        Some((pid.parse().ok()?, entry))
    };
    let listing = listing.map(|listing| listing.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listing).lines().filter_map(read).collect()
}

#[cfg(not(target_os = "linux"))]
fn has_runnable_thread(_: i32) -> bool {
    false
}

/// The CPU time that the whole machine has used. Only Linux tells.
pub(crate) fn machine_cpu_time() -> Duration {
    #[cfg(target_os = "linux")]
    if let Ok(procfs::KernelStats { total, .. }) = <procfs::KernelStats as procfs::CurrentSI>::current() {
        let others = [total.irq_ms(), total.softirq_ms(), total.steal_ms()].into_iter().flatten().sum::<u64>();
        return Duration::from_millis(total.user_ms() + total.nice_ms() + total.system_ms() + others);
    }
    Duration::ZERO
}
