//! Shows how far a command has got, and where its time went, on standard error.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal;
use crate::verdict::Role;

/// How often a line is printed where there is no terminal for a bar.
const INTERVAL: Duration = Duration::from_secs(10);

/// Many mutants begin together and end together, so the first pace says little. There is no estimate before this time,
/// unless one run is done for so many that are left.
const WARM_UP: Duration = Duration::from_secs(60);
const LEAST_SHARE: u64 = 10;

/// What time is spent on.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Copy,
    Build,
    Baseline,
    Trials,
    Replays,
    Controls,
}

impl Phase {
    pub fn of(role: Role) -> Self {
        match role {
            Role::Trial => Self::Trials,
            Role::Replay => Self::Replays,
            Role::Control(_) | Role::Crowd => Self::Controls,
        }
    }
}

const PHASES: [&str; 6] = ["copy", "build", "baseline", "trials", "replays", "controls"];

/// A bar on a terminal. Elsewhere there is a line for each stage, and another at intervals.
pub(crate) struct Progress {
    bar: ProgressBar,
    started: Instant,
    pace: Mutex<Pace>,
    /// Microseconds, by phase.
    times: [AtomicU64; PHASES.len()],
    noted: Mutex<BTreeSet<String>>,
    /// The lines at intervals end when this is dropped.
    _ticking: Sender<()>,
}

/// When the baseline or the trials began, how many runs they have made since, and how many may follow.
struct Pace {
    started: Instant,
    done: u64,
    left: u64,
    /// The time for what is known to take far longer than the usual run.
    extra: Duration,
}

impl Pace {
    fn new() -> Self {
        Self { started: Instant::now(), done: 0, left: 0, extra: Duration::ZERO }
    }
}

impl Progress {
    pub fn new() -> Self {
        let template = "{spinner} {elapsed:>3} [{bar:20}] {pos}/{len} mutants{prefix}  {wide_msg}";
        let style = ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ");
        let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        let (started, (ticking, ended)) = (Instant::now(), mpsc::channel());
        if bar.is_hidden() {
            let bar = bar.clone();
            thread::spawn(move || {
                while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) && !bar.is_finished() {
                    let (time, done, all) = (started.elapsed().as_secs(), bar.position(), bar.length().unwrap_or(0));
                    terminal::note(format_args!(
                        "[{time}s] {done} of {all} mutants{}: {}",
                        bar.prefix(),
                        bar.message()
                    ));
                }
            });
        } else {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        let (times, noted) = Default::default();
        Self { bar, started, pace: Mutex::new(Pace::new()), times, noted, _ticking: ticking }
    }

    /// Starts to count `mutants`.
    pub fn start(&self, mutants: usize) {
        self.bar.set_length(mutants as u64);
        self.bar.set_position(0);
    }

    /// Says what is going on. Where there is no bar, each stage is printed when it first comes.
    pub fn stage(&self, stage: impl Display) {
        let stage = stage.to_string();
        if self.bar.is_hidden() && self.is_new(&stage) {
            terminal::note(&stage);
        }
        self.bar.set_message(stage);
    }

    /// Forgets the pace so far, since what comes next is other work.
    pub fn restart(&self) {
        *self.pace.lock().unwrap_or_else(PoisonError::into_inner) = Pace::new();
        self.bar.set_prefix("");
    }

    /// Counts runs of the baseline, or seeds on which a mutant has been judged.
    pub fn ran(&self, runs: u64) {
        let mut pace = self.pace.lock().unwrap_or_else(PoisonError::into_inner);
        pace.done += runs;
        pace.left = pace.left.saturating_sub(runs);
        self.bar.set_prefix(estimate(pace.started.elapsed(), pace.done, pace.left, pace.extra));
    }

    /// Notes the most runs that may still come, and the time that hangs will take besides.
    pub fn expect(&self, runs: u64, hangs: Duration) {
        let mut pace = self.pace.lock().unwrap_or_else(PoisonError::into_inner);
        (pace.left, pace.extra) = (runs, hangs);
        drop(pace);
        self.ran(0);
    }

    pub fn note(&self, text: impl Display) {
        self.bar.suspend(|| terminal::note(text));
    }

    /// Notes `text` unless something has been noted on that `topic`.
    pub fn note_once(&self, topic: &str, text: impl Display) {
        if self.is_new(topic) {
            self.note(text);
        }
    }

    fn is_new(&self, topic: &str) -> bool {
        self.noted.lock().unwrap_or_else(PoisonError::into_inner).insert(topic.to_owned())
    }

    /// How many mutants are being counted.
    pub fn total(&self) -> u64 {
        self.bar.length().unwrap_or(0)
    }

    /// Counts mutants whose trials have ended.
    pub fn finished(&self, mutants: usize) {
        self.bar.set_position((self.bar.position() + mutants as u64).min(self.bar.length().unwrap_or(0)));
    }

    pub fn timed<T>(&self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let done = work();
        self.times[phase as usize].fetch_add(started.elapsed().as_micros() as u64, Ordering::Relaxed);
        done
    }

    /// Gives the terminal back.
    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    /// Says where the time went. Work that ran side by side is counted for each part.
    pub fn finish(&self) {
        self.clear();
        let time =
            |(name, time): (&&str, &AtomicU64)| format!("{name} {:.1} s", time.load(Ordering::Relaxed) as f64 / 1e6);
        let times: Vec<_> = PHASES.iter().zip(&self.times).map(time).collect();
        terminal::note(format_args!("Took {:.1} s: {}", self.started.elapsed().as_secs_f64(), times.join(", ")));
    }
}

/// A mutant that is killed early needs few of its seeds, so this is a bound, and falls quickly.
fn estimate(elapsed: Duration, done: u64, left: u64, extra: Duration) -> String {
    let is_too_early = elapsed < WARM_UP && done < left / LEAST_SHARE;
    match Duration::try_from_secs_f64(elapsed.as_secs_f64() * left as f64 / done as f64) {
        Ok(time) if left > 0 && !is_too_early => {
            format!(", up to {} left at this pace", HumanDuration(time.saturating_add(extra)))
        }
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_from_the_pace_so_far() {
        let after_a_minute = |done, left| estimate(Duration::from_secs(60), done, left, Duration::ZERO);
        assert_eq!(after_a_minute(10, 30), ", up to 3 minutes left at this pace");
        assert_eq!(
            estimate(Duration::from_secs(1), 10, 10, Duration::from_secs(30)),
            ", up to 31 seconds left at this pace"
        );
        assert_eq!([after_a_minute(0, 30), after_a_minute(10, 0)], ["", ""]);
    }

    #[test]
    fn the_first_few_runs_give_no_estimate_unless_they_took_long() {
        let after = |seconds| estimate(Duration::from_secs(seconds), 1, 120, Duration::ZERO);
        assert_eq!([after(20), after(60)], ["", ", up to 2 hours left at this pace"]);
    }
}
