//! Watches the resident memory of a process group.
//!
//! A limit on address space would be simpler, but sanitizers and managed runtimes reserve terabytes, and a refused
//! allocation ends each language's programs in its own way.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustix::process::Pid;

/// One reading of all processes serves every meter for this long.
const READING_LIFE: Duration = Duration::from_millis(100);

/// A group is growing while it gains a `STEP` at least once in `STEP_TIME`.
const STEP: u64 = 16 << 20;
const STEP_TIME: Duration = Duration::from_millis(700);

/// Follows the largest process of one group.
pub(super) struct Meter {
    group: Pid,
    cap: u64,
    started: Instant,
    /// Its size at the last step.
    level: Option<u64>,
    stepped: Option<Instant>,
}

impl Meter {
    pub(super) fn new(group: Pid, cap: u64) -> Self {
        Self { group, cap, started: Instant::now(), level: None, stepped: None }
    }

    /// Takes a reading, and tells whether it is past the cap.
    pub(super) fn is_over(&mut self) -> bool {
        // Most processes are gone before they could matter.
        let old_enough = self.started.elapsed() >= READING_LIFE / 4;
        let Some(size) = old_enough.then(|| largest_in(self.group)).flatten() else { return false };
        if size >= *self.level.get_or_insert(size) + STEP {
            (self.level, self.stepped) = (Some(size), Some(Instant::now()));
        }
        size > self.cap
    }

    pub(super) fn is_growing(&self) -> bool {
        self.stepped.is_some_and(|at| at.elapsed() < STEP_TIME)
    }
}

fn largest_in(group: Pid) -> Option<u64> {
    static LATEST: Mutex<Option<(Instant, HashMap<i32, u64>)>> = Mutex::new(None);
    let mut latest = LATEST.lock().ok()?;
    latest.take_if(|(taken, _)| taken.elapsed() > READING_LIFE);
    let (_, largest) = latest.get_or_insert_with(|| {
        let mut largest = HashMap::new();
        for (group, size) in all_sizes() {
            largest.entry(group).and_modify(|most| *most = size.max(*most)).or_insert(size);
        }
        (Instant::now(), largest)
    });
    largest.get(&group.as_raw_pid()).copied()
}

/// The group and the resident bytes of every process.
#[cfg(target_os = "linux")]
fn all_sizes() -> Vec<(i32, u64)> {
    use procfs::WithCurrentSystemInfo;
    let processes = procfs::process::all_processes().into_iter().flatten().flatten();
    processes.filter_map(|process| process.stat().ok()).map(|stat| (stat.pgrp, stat.rss_bytes().get())).collect()
}

/// The group and the resident bytes of every process.
#[cfg(not(target_os = "linux"))]
fn all_sizes() -> Vec<(i32, u64)> {
    let listing = std::process::Command::new("ps").args(["-A", "-o", "pgid=", "-o", "rss="]).output();
    let read = |line: &str| {
        let (group, kibibytes) = line.trim().split_once(' ')?;
        Some((group.parse().ok()?, kibibytes.trim().parse::<u64>().ok()? * 1024))
    };
    String::from_utf8_lossy(&listing.map(|listing| listing.stdout).unwrap_or_default())
        .lines()
        .filter_map(read)
        .collect()
}
