//! Spreads seeds over the jobs, and puts their trials back in order.
//!
//! A job keeps to one lane and one worker for as long as it can. With no lane left to start, it helps another job,
//! a little ahead of the seeds that are sure to be needed. A ledger sees only an unbroken prefix of the seeds, so the
//! number of jobs never changes a result.

use std::collections::BTreeMap;
use std::mem::{self, Discriminant};
use std::sync::atomic::Ordering;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::bench::{Seat, Subject, agreed};
use super::{Bench, Outcome, SeedList, Target, Trial};
use crate::error::{Error, Result};

/// The most requests sent at once: they fit in the smallest pipe.
const LARGEST_BATCH: u64 = 256;
/// A batch should take about this long, so that its cost is nothing and no job waits long for another at the end.
const BATCH_TIME: Duration = Duration::from_millis(30);
/// The most trials that may wait for an earlier one.
const LONGEST_LEAD: u64 = 2048;

/// Adds up the trials of one lane, and decides when there have been enough.
pub(crate) trait Ledger: Send {
    /// How many seeds it has recorded.
    fn runs(&self) -> u64;
    /// A guess at how many more it will take before it stops; 0 once it has.
    fn appetite(&self) -> u64;
    fn record(&mut self, seed: u64, trial: Trial);
    /// Whether the seed at `position` is to be recorded as undecided without a run.
    fn passes_over(&self, _position: u64) -> bool {
        false
    }
    /// Whether its violations have repeated so often that several may be replayed in one process.
    fn is_convinced(&self) -> bool {
        false
    }
}

/// One target's seeds, from where its ledger stands up to the position `end`.
pub(crate) struct Lane<L> {
    pub(crate) target: Target,
    pub(crate) seeds: SeedList,
    pub(crate) end: u64,
    pub(crate) ledger: L,
}

/// Runs every lane until it stops or ends. `settle` gets each ledger once: at that moment, or, along with `false`,
/// when an error or an interruption cuts the work short. `tick` hears of each batch of seeds.
pub(crate) fn schedule<L: Ledger>(
    bench: &Bench,
    jobs: usize,
    lanes: Vec<Lane<L>>,
    tick: &(impl Fn(u64) + Sync),
    settle: impl FnMut(usize, L, bool) -> Result<()> + Send,
) -> Result<()> {
    if lanes.is_empty() {
        return Ok(());
    }
    let (mut courses, mut tracks) = (Vec::new(), Vec::new());
    for Lane { target, seeds, end, ledger } in lanes {
        courses.push(Course { subject: Subject::new(target), seeds, end });
        tracks.push(Some(Track { claimed: ledger.runs(), ledger, waiting: BTreeMap::new(), shown: Vec::new() }));
    }
    let seeds_left =
        courses.iter().zip(tracks.iter().flatten()).map(|(course, track)| course.end.saturating_sub(track.claimed));
    let jobs = seeds_left.fold(0, u64::saturating_add).clamp(1, jobs as u64);
    let board = Board { tracks, started: 0, open: Vec::new(), settle, error: None };
    let scheduler = Scheduler { bench, jobs, courses, board: Mutex::new(board), changed: Condvar::new() };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs as usize).build();
    let pool = pool.map_err(|cause| Error::usage(format_args!("cannot start {jobs} jobs: {cause}")))?;
    pool.broadcast(|_| {
        if let Err(error) = scheduler.work(tick) {
            scheduler.courses.iter().for_each(|course| course.subject.is_done.store(true, Ordering::Relaxed));
            scheduler.board().error.get_or_insert(error);
            scheduler.changed.notify_all();
        }
    });
    let Board { tracks, mut settle, error, .. } = scheduler.board.into_inner().unwrap_or_else(PoisonError::into_inner);
    for (lane, track) in tracks.into_iter().enumerate() {
        track.map_or(Ok(()), |track| settle(lane, track.ledger, false))?;
    }
    error.map_or(Ok(()), Err)
}

/// The part of a lane that never changes.
struct Course {
    subject: Subject,
    seeds: SeedList,
    end: u64,
}

/// The progress of a lane that is not yet settled.
struct Track<L> {
    ledger: L,
    /// Every position before this one has been given to a job.
    claimed: u64,
    /// Trials that came before their turn.
    waiting: BTreeMap<u64, Trial>,
    /// The outcomes of the trials that kept their output. Only the first of each kind is ever shown.
    shown: Vec<(Discriminant<Outcome>, u64)>,
}

struct Board<L, F> {
    tracks: Vec<Option<Track<L>>>,
    started: usize,
    /// The lanes that are started and not settled.
    open: Vec<usize>,
    settle: F,
    error: Option<Error>,
}

struct Scheduler<'s, 'a, L, F> {
    bench: &'s Bench<'a>,
    jobs: u64,
    courses: Vec<Course>,
    board: Mutex<Board<L, F>>,
    changed: Condvar,
}

/// Seeds of one lane that a job has taken on.
struct Batch {
    lane: usize,
    positions: Vec<u64>,
    is_convinced: bool,
}

impl<'a, L: Ledger, F: FnMut(usize, L, bool) -> Result<()> + Send> Scheduler<'_, 'a, L, F> {
    fn board(&self) -> MutexGuard<'_, Board<L, F>> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self, tick: &impl Fn(u64)) -> Result<()> {
        let (mut lane, mut seat, mut size) = (None, Seat::default(), 1);
        while let Some(batch) = self.claim(lane, size)? {
            if lane.replace(batch.lane) != Some(batch.lane) {
                seat = Seat::default();
            }
            let started = Instant::now();
            self.run(&mut seat, &batch)?;
            let count = batch.positions.len() as u64;
            tick(count);
            if self.bench.takes_batches() {
                let in_time = count as f64 * BATCH_TIME.div_duration_f64(started.elapsed());
                size = (in_time as u64).min(count * 4).clamp(1, LARGEST_BATCH);
            }
        }
        Ok(())
    }

    /// Waits for seeds to run: up to `size` of them if they are in the job's `own` lane, and otherwise one.
    fn claim(&self, own: Option<usize>, size: u64) -> Result<Option<Batch>> {
        let mut board = self.board();
        while board.error.is_none() {
            let room = |lane: &usize| board.tracks[*lane].as_ref().map_or(0, |track| self.room(*lane, track));
            let (lane, size) = if let Some(lane) = own.filter(|lane| room(lane) > 0) {
                (lane, size.min(room(&lane)))
            } else if board.started < board.tracks.len() {
                let lane = board.started;
                board.started += 1;
                board.open.push(lane);
                self.advance(&mut board, lane)?;
                (lane, 1)
            } else if let Some(lane) = board.open.iter().copied().filter(|lane| room(lane) > 0).max_by_key(room) {
                (lane, 1)
            } else if board.open.is_empty() {
                break;
            } else {
                board = self.changed.wait(board).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            let Some(track) = &mut board.tracks[lane] else { continue };
            let claimed = track.claimed..track.claimed + size;
            track.claimed = claimed.end;
            let (passed_over, positions): (Vec<_>, Vec<_>) = claimed.partition(|&at| track.ledger.passes_over(at));
            let undecided = Trial { outcome: Outcome::Undecided, ..Trial::default() };
            track.waiting.extend(passed_over.into_iter().map(|at| (at, undecided.clone())));
            let is_convinced = track.ledger.is_convinced();
            self.advance(&mut board, lane)?;
            if !positions.is_empty() {
                return Ok(Some(Batch { lane, positions, is_convinced }));
            }
        }
        Ok(None)
    }

    /// The most seeds that one job may take from a lane now.
    fn room(&self, lane: usize, track: &Track<L>) -> u64 {
        let share = track.ledger.appetite().div_ceil(2);
        let lead =
            share.saturating_mul(self.jobs).min(LONGEST_LEAD).saturating_sub(track.claimed - track.ledger.runs());
        share.min(lead).min(self.courses[lane].end.saturating_sub(track.claimed).div_ceil(self.jobs))
    }

    fn run(&self, seat: &mut Seat<'a>, batch: &Batch) -> Result<()> {
        let Course { subject, seeds, .. } = &self.courses[batch.lane];
        let mut left = &batch.positions[..];
        while !left.is_empty() && !subject.is_done.load(Ordering::Relaxed) {
            let wanted: Vec<_> = left.iter().map(|&position| seeds.at(position)).collect();
            let trials = self.bench.run(seat, subject, &wanted)?;
            let ran;
            (ran, left) = left.split_at(trials.len());
            let (mut failed, fine): (Vec<_>, _) =
                ran.iter().copied().zip(trials).partition(|(_, trial)| trial.is_failure());
            self.deliver(batch.lane, fine)?;
            if batch.is_convinced {
                let is_violation = |(_, trial): &mut (u64, Trial)| matches!(trial.outcome, Outcome::Violation(_));
                let mut violations: Vec<_> = failed.extract_if(.., is_violation).collect();
                // In reverse, so that a seed does not follow the one that it followed before.
                violations.reverse();
                let again: Vec<_> = violations.iter().map(|(position, _)| seeds.at(*position)).collect();
                let needs_backtrace = violations.iter().any(|(_, trial)| trial.needs_backtrace);
                let pairs = violations.into_iter().zip(self.bench.rerun(subject, &again, needs_backtrace)?);
                self.deliver(batch.lane, pairs.map(|((at, first), second)| (at, agreed(first, second))).collect())?;
            }
            for (position, trial) in failed {
                let confirmed = self.bench.confirm(subject, seeds.at(position), trial)?;
                self.deliver(batch.lane, confirmed.map(|trial| (position, trial)).into_iter().collect())?;
            }
        }
        Ok(())
    }

    fn deliver(&self, lane: usize, trials: Vec<(u64, Trial)>) -> Result<()> {
        let mut board = self.board();
        let Some(track) = &mut board.tracks[lane] else { return Ok(()) };
        for (position, mut trial) in trials {
            let kind = mem::discriminant(&trial.outcome);
            match track.shown.iter_mut().find(|(shown, _)| *shown == kind) {
                Some((_, first)) if *first < position => trial.output = String::new(),
                Some((_, first)) => *first = position,
                None => track.shown.push((kind, position)),
            }
            track.waiting.insert(position, trial);
        }
        self.advance(&mut board, lane)
    }

    /// Records the trials whose turn has come, and settles the lane if it needs no more.
    fn advance(&self, board: &mut Board<L, F>, lane: usize) -> Result<()> {
        let Course { subject, seeds, end } = &self.courses[lane];
        let is_finished = |track: &mut Track<L>| {
            while track.ledger.appetite() > 0 && track.ledger.runs() < *end {
                let position = track.ledger.runs();
                let Some(trial) = track.waiting.remove(&position) else { return false };
                track.ledger.record(seeds.at(position), trial);
            }
            true
        };
        self.changed.notify_all();
        let Some(track) = board.tracks[lane].take_if(is_finished) else { return Ok(()) };
        subject.is_done.store(true, Ordering::Relaxed);
        board.open.retain(|&open| open != lane);
        (board.settle)(lane, track.ledger, true)
    }
}
