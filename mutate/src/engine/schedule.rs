//! Which job starts next. Nothing here starts a process.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use super::copies::{Code, Copies};
use super::throttle::Throttle;
use crate::process::{Tether, Time};
use crate::verdict::{Role, Step, Want};
use crate::weave::Id;

/// The most processes that wait without holding a job slot.
const MOST_PARKED: usize = 32;
/// A process that has waited this much longer than twice its usual gives up its job slot.
const PATIENCE: Duration = Duration::from_millis(100);
/// So many processes share a slot if they are known to sleep for most of their time, and for longer than `LONG_SLEEP`.
const SLEEPERS_A_SLOT: u32 = 4;
const LONG_SLEEP: Duration = Duration::from_millis(500);

/// One build, or one process.
#[derive(Clone, Debug)]
pub(super) struct Job {
    /// The mutants whose evidence it adds to. Several may want the same control.
    pub owners: Vec<Id>,
    pub dir: usize,
    pub code: Code,
    /// None for a build. They differ only in their seeds.
    pub wants: Vec<Want>,
    pub most_failures: u64,
}

impl Job {
    pub fn is_build(&self) -> bool {
        self.wants.is_empty()
    }

    fn is_alone(&self) -> bool {
        self.wants.first().is_some_and(|want| want.is_alone)
    }

    fn is_hang(&self) -> bool {
        self.wants.first().is_some_and(Want::is_hang)
    }
}

/// A job that has started.
pub(super) struct Running {
    pub job: Job,
    pub tether: Arc<Tether>,
    /// Once it has waited this long, it is *parked*: it is unlikely to need a core again, and holds no slot.
    patience: Duration,
    is_sleeper: bool,
    pub had_company: bool,
}

/// A mutant in the queue.
struct Queued {
    /// Its next step, less the runs that have started.
    step: Step,
    turns: u64,
}

/// The steps that wait, the jobs that run, and the limits on them.
pub(super) struct Schedule {
    pub copies: Copies,
    pub running: Vec<Running>,
    /// Processes disturb each other, so even one that only waits keeps the others out.
    pub is_serial: bool,
    queue: BTreeMap<Id, Queued>,
    jobs: usize,
    /// How many seeds one process may take.
    batch: usize,
    /// If the harness does not repeat. A trial and its controls must then run in a random order.
    shuffle: Option<RandomState>,
    /// Such trials must not starve either.
    throttle: Option<Throttle>,
}

impl Schedule {
    pub fn new(copies: Copies, jobs: usize, batch: usize, is_sampled: bool) -> Self {
        // Sampled trials cannot show that they collide, so one job is the user's way to say so.
        let (is_serial, shuffle) = (is_sampled && jobs == 1, is_sampled.then(RandomState::new));
        let throttle = is_sampled.then(Throttle::new);
        Self { copies, running: Vec::new(), is_serial, queue: BTreeMap::new(), jobs, batch, shuffle, throttle }
    }

    /// Call it often, with as many jobs running as have room.
    pub fn watch_load(&mut self) {
        if let Some(throttle) = &mut self.throttle {
            throttle.watch(self.running.len());
        }
    }

    /// How many runs of a mutant could be under way at once.
    pub fn width(&self, id: Id) -> usize {
        (self.jobs + self.running.iter().filter(|it| it.job.owners.contains(&id)).count()) * self.batch
    }

    /// How many mutants have nothing left to start but a hang.
    pub fn postponed(&self) -> usize {
        self.queue.values().filter(|queued| queued.wants().first().is_some_and(Want::is_hang)).count()
    }

    /// The hangs that are queued or under way.
    pub fn hangs(&self) -> impl Iterator<Item = &Want> {
        let running = self.running.iter().flat_map(|running| &running.job.wants);
        self.queue.values().flat_map(Queued::wants).chain(running).filter(|want| want.is_hang())
    }

    /// Gives a mutant its next `step`.
    pub fn put(&mut self, id: Id, mut step: Step) {
        if let Step::Run { wants, .. } = &mut step {
            let last = wants.iter().map(|want| want.seed).max();
            for Running { job, tether, .. } in self.running.iter().filter(|it| it.job.owners.contains(&id)) {
                // A trial that was started ahead is of no use once an earlier seed looks like the last.
                if job.wants.first().is_some_and(|want| want.role == Role::Trial && Some(want.seed) > last) {
                    tether.cancel();
                }
                wants.retain(|want| !job.wants.contains(want));
            }
            wants.sort_by_key(|want| self.place(id, 0, Some(want)));
        }
        let turns = self.queue.get(&id).map_or(0, |queued| queued.turns);
        self.queue.insert(id, Queued { step, turns });
    }

    /// Takes a mutant out, and cancels the jobs that no other wants.
    pub fn remove(&mut self, id: Id) {
        self.queue.remove(&id);
        self.copies.leave(id);
        for Running { job, tether, .. } in &mut self.running {
            job.owners.retain(|owner| *owner != id);
            if job.owners.is_empty() {
                tether.cancel();
            }
        }
    }

    /// Counts the first job that has room as running, and gives it. A run takes its `usual` time without a mutant.
    pub fn start(&mut self, usual: impl Fn(&Want) -> Time) -> Option<(Job, Arc<Tether>)> {
        let mut job = self.next_job()?;
        if let [want] = &job.wants[..]
            && !want.role.is_mutated()
        {
            let shares = |id: &Id| self.queue[id].wants().contains(want) && self.copies.place(*id, false).0 == job.dir;
            job.owners = self.queue.keys().copied().filter(shares).collect();
        }
        for (_, queued) in self.queue.iter_mut().filter(|(id, _)| job.owners.contains(id)) {
            queued.turns += 1;
            if let Step::Run { wants, .. } = &mut queued.step {
                wants.retain(|want| !job.wants.contains(want));
            }
        }
        let mut had_company = false;
        for other in self.running.iter_mut().filter(|other| !other.job.is_build() && !job.is_build()) {
            other.had_company = true;
            had_company = true;
        }
        let (tether, usual) = (Arc::<Tether>::default(), job.wants.first().map(usual));
        let patience = usual.map_or(Duration::MAX, |usual| PATIENCE + 2 * usual.waiting);
        // Load would change what sampled trials do, and one job is the user's way to keep processes apart.
        let may_share = self.shuffle.is_none() && self.jobs > 1 && !self.is_serial;
        let is_sleeper =
            may_share && usual.is_some_and(|usual| usual.waiting > LONG_SLEEP + usual.busy * SLEEPERS_A_SLOT);
        self.running.push(Running { job: job.clone(), tether: tether.clone(), patience, is_sleeper, had_company });
        Some((job, tether))
    }

    /// Counts the job with this `tether` as ended.
    pub fn end(&mut self, tether: &Arc<Tether>) -> Running {
        let at = self.running.iter().position(|it| Arc::ptr_eq(&it.tether, tether));
        self.running.remove(at.expect("each job ends once"))
    }

    fn next_job(&self) -> Option<Job> {
        let may_park = |it: &&Running| !self.is_serial && it.tether.waited() > it.patience;
        let parked = self.running.iter().filter(may_park).count().min(MOST_PARKED);
        let is_one_alone = self.running.iter().any(|it| it.job.is_alone() && !may_park(&it));
        let sleepers = self.running.iter().filter(|it| it.is_sleeper && !may_park(it)).count();
        let taken = self.running.len() - parked - sleepers + sleepers / SLEEPERS_A_SLOT as usize;
        let slots = self.throttle.as_ref().map_or(self.jobs, |throttle| throttle.most_trials.min(self.jobs));
        let is_full = if self.is_serial { !self.running.is_empty() } else { taken >= slots };
        if is_one_alone || is_full {
            return None;
        }
        let mut queue: Vec<_> = self.queue.iter().collect();
        queue.sort_by_cached_key(|(id, queued)| self.place(**id, queued.turns, queued.wants().first()));
        let mut jobs = queue.into_iter().filter_map(|(id, queued)| self.job_of(*id, queued));
        let may_hang = self.may_start_hang();
        let can_start = |job: &Job| {
            let clashes =
                |Running { job: other, .. }: &Running| other.dir == job.dir && (other.is_build() || job.is_build());
            !self.running.iter().any(clashes) && (!job.is_alone() || parked == 0) && (!job.is_hang() || may_hang)
        };
        // A job that has to wait for a copy or for a hang is passed over, unless the order has to be kept.
        let job = if self.shuffle.is_some() { jobs.next().filter(can_start) } else { jobs.find(can_start) }?;
        (!job.is_alone() || self.running.iter().all(|other| other.job.is_build())).then_some(job)
    }

    /// A hang keeps all replays out for its whole limit. So the first waits until no other run is left, and the others
    /// then run beside it.
    fn may_start_hang(&self) -> bool {
        let mut runs = self.running.iter().map(|it| &it.job).filter(|job| !job.is_build()).peekable();
        runs.peek().is_none() || runs.any(Job::is_hang)
    }

    /// The place in the queue of a mutant that has had so many `turns`. Taking turns brings the mutants' controls
    /// together, so that they can be shared, and also their replays, so that the other jobs seldom have to stop.
    /// Hangs come last, and those that spin have the cores while the others wait.
    fn place(&self, id: Id, turns: u64, want: Option<&Want>) -> (u64, u64) {
        match (want, &self.shuffle) {
            (None, _) => (0, 0),
            (Some(want), None) if want.is_hang() => (u64::MAX, want.is_spinning.into()),
            (Some(want), None) => (turns, want.is_alone.into()),
            (Some(Want { seed, revisit, role, .. }), Some(random)) => {
                (*seed, random.hash_one((seed, revisit, role, role.is_mutated().then_some(id))))
            }
        }
    }

    /// What a mutant would start next. A copy that holds other code is built in first.
    fn job_of(&self, id: Id, queued: &Queued) -> Option<Job> {
        let build = |(dir, code)| Job { owners: vec![id], dir, code, wants: Vec::new(), most_failures: 0 };
        let own = self.copies.place(id, true);
        let (wants, batch) = match &queued.step {
            Step::Build => return Some(build(own)),
            Step::BuildControl => return Some(build((own.0, Code::Unmutated))),
            Step::Run { wants, batch } => (wants, *batch),
            Step::Done | Step::Halt(_) => return None,
        };
        let first = wants.first()?;
        let job = build(self.copies.place(id, first.role.is_mutated()));
        if !self.copies.holds(job.dir, job.code) {
            return Some(job);
        }
        let is_alike = |want: &&Want| **want == Want { seed: want.seed, ..first.clone() };
        let size = match batch.filter(|_| first.role != Role::Crowd) {
            None => 1,
            // A worker that is ended in the middle of a seed may leave a lock behind.
            Some(most_failures) if self.is_serial => self.batch.min(most_failures as usize),
            Some(_) => self.batch,
        };
        let wants = wants.iter().take(size).take_while(is_alike).cloned().collect();
        Some(Job { wants, most_failures: batch.unwrap_or(1), ..job })
    }
}

impl Queued {
    fn wants(&self) -> &[Want] {
        if let Step::Run { wants, .. } = &self.step { wants } else { &[] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::Shape;

    /// Two jobs, and a woven mutant for each of `roles` that wants one such run.
    fn schedule(roles: &[Role]) -> Schedule {
        let mut schedule = Schedule::new(Copies::new(0, 2, true, false), 2, 1, false);
        for (name, &role) in ('a'..).zip(roles) {
            let want = Want { is_alone: role == Role::Replay, ..Want::new(1, &Shape::whole(0), role) };
            schedule.put(Id::new(&name.to_string(), ""), Step::Run { wants: vec![want], batch: None });
        }
        schedule
    }

    /// The role and the number of owners of each job that can start now.
    fn start_all(schedule: &mut Schedule) -> Vec<(Role, usize)> {
        let started = std::iter::from_fn(|| schedule.start(|_| Time::default()));
        started.map(|(job, _)| (job.wants[0].role, job.owners.len())).collect()
    }

    #[test]
    fn a_control_is_run_once_for_all_and_each_replay_runs_with_no_other() {
        let mut schedule = schedule(&[Role::Replay, Role::Control(0), Role::Replay, Role::Control(0)]);
        for expected in [(Role::Control(0), 2), (Role::Replay, 1), (Role::Replay, 1)] {
            assert_eq!(start_all(&mut schedule), [expected]);
            schedule.running.clear();
        }
    }

    #[test]
    fn tests_that_mostly_sleep_share_their_slots() {
        for (busy, started) in [(1, 8), (5, 2)] {
            let usual = Time { busy: Duration::from_secs(busy), waiting: Duration::from_secs(10) };
            let mut schedule = schedule(&[Role::Trial; 10]);
            assert_eq!(std::iter::from_fn(|| schedule.start(|_| usual)).count(), started);
        }
    }

    #[test]
    fn a_hang_starts_only_when_no_other_job_is_left() {
        let mut schedule = schedule(&[Role::Trial, Role::Trial, Role::Replay]);
        let hang = Want::new(1, &Shape::whole(0), Role::Replay);
        schedule.put(Id::new("hang", ""), Step::Run { wants: vec![hang], batch: None });
        for postponed in [1, 1, 0] {
            start_all(&mut schedule);
            assert_eq!(schedule.postponed(), postponed);
            schedule.running.clear();
        }
    }

    #[test]
    fn a_hang_does_not_pass_a_replay_that_a_waiting_trial_keeps_out() {
        let mut schedule = schedule(&[Role::Trial, Role::Replay]);
        for name in ["one hang", "another"] {
            let hang = Want::new(1, &Shape::whole(0), Role::Replay);
            schedule.put(Id::new(name, ""), Step::Run { wants: vec![hang], batch: None });
        }
        assert_eq!(start_all(&mut schedule), [(Role::Trial, 1)]);
        schedule.running[0].tether.note_wait(Duration::from_secs(1));
        assert_eq!(start_all(&mut schedule), []);
        for expected in [1, 2] {
            schedule.running.clear();
            assert_eq!(start_all(&mut schedule).len(), expected);
        }
    }

    #[test]
    fn hangs_that_wait_start_before_those_that_spin() {
        let mut schedule = schedule(&[]);
        for (name, is_spinning) in ('a'..).zip([true, false, true, true, false]) {
            let hang = Want { is_spinning, ..Want::new(1, &Shape::whole(0), Role::Replay) };
            schedule.put(Id::new(&name.to_string(), ""), Step::Run { wants: vec![hang], batch: None });
        }
        let started = std::iter::from_fn(|| schedule.start(|_| Time::default()));
        assert_eq!(Vec::from_iter(started.map(|(job, _)| job.wants[0].is_spinning)), [false, false]);
    }

    #[test]
    fn a_process_that_only_waits_gives_up_its_slot_but_still_keeps_a_replay_out() {
        let mut schedule = schedule(&[Role::Trial, Role::Trial, Role::Trial, Role::Replay]);
        for expected in [2, 1, 0] {
            assert_eq!(start_all(&mut schedule), vec![(Role::Trial, 1); expected]);
            schedule.running.iter().for_each(|it| it.tether.note_wait(Duration::from_secs(1)));
        }
    }
}
