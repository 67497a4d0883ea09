//! The kinds of story. Each fault of one is chained to the fault before it.

use super::{Family, Schedule};
use crate::oracles::BuiltIn;
use crate::plan::{Calls, Direction, Fault, Kind, TIMEOUT, Target, Technique, Trouble};
use crate::{Breakage, Moment, Stake};

impl Schedule<'_> {
    /// A fault at this moment.
    pub(super) fn blow(&mut self, moment: Moment) -> Vec<Fault> {
        if moment.stake == Some(Stake::Data) && self.uses(Technique::Stalls) && self.random.one_in(3) {
            self.stall_and_crash(moment)
        } else {
            vec![self.fault(Some(moment))]
        }
    }

    /// Stretches a sync from milliseconds to timeouts, in which the node acts on what it has not saved. The disk may
    /// still hang after the restart.
    fn stall_and_crash(&mut self, moment: Moment) -> Vec<Fault> {
        let stall = Fault::new(Target::Subject, Kind::StallDisk, self.random.spread(TIMEOUT / 2, 2 * TIMEOUT));
        let (kind, lag) = (self.random.pick(&[Kind::Crash, Kind::Kill]), self.random.below(stall.lasts));
        vec![stall.aimed(Some(moment)), Fault::new(Target::Subject, kind, self.lasts(Family::Crash, true)).after(lag)]
    }

    /// Takes the leader away for long enough that another takes over. Most of a protocol runs only then.
    pub(super) fn takeover(&mut self) -> Vec<Fault> {
        let mut story = self.departure();
        if self.uses(Technique::Rushes) && story[0].kind != Kind::Quiet && self.random.one_in(2) {
            story.insert(0, Fault::new(Target::All, self.kind(Family::Rush), self.round_trip()));
        }
        story
    }

    fn departure(&mut self) -> Vec<Fault> {
        let lasts = self.random.between(5 * TIMEOUT / 2, 6 * TIMEOUT);
        let first = |kind| Fault::new(Target::Leader, kind, lasts);
        let then = |kind| Fault::new(Target::Subject, kind, lasts);
        let isolate = Kind::Links(Trouble::Cut, Direction::Both);
        match self.random.below(11) {
            0 => vec![Fault::new(Target::Leader, Kind::Crash, self.lasts(Family::Crash, false))],
            1 | 2 => vec![first(Kind::Pause)],
            3 => vec![first(self.kind(Family::Partition))],
            // It stops hearing before it falls silent, and hears the old news in the end.
            4 | 5 if self.uses(Technique::LateMessages) => {
                let hold = Kind::Links(Trouble::Hold, Direction::Inbound);
                vec![first(hold), then(isolate).after(self.random.below(TIMEOUT))]
            }
            // Only one node loses it. With no writes to fall behind on, that node can win.
            6 | 7 => {
                let cut = Kind::CutLink(self.node(), Direction::Both);
                let superseded = self.moments.get(BuiltIn::Superseded as usize).copied();
                let mut story = vec![first(Kind::Quiet), then(cut).after(self.round_trip())];
                story.extend(superseded.map(|moment| Fault { lasts: TIMEOUT, ..then(isolate) }.aimed(Some(moment))));
                story
            }
            // It is cut off while it hands over.
            8 if self.transfers => {
                let lag = self.random.below(self.round_trip());
                vec![Fault::order(Kind::Transfer(self.node())), then(isolate).after(lag)]
            }
            // Its disk hangs from before it goes until after it is back.
            9 if self.uses(Technique::Stalls) => {
                let stall = Fault { lasts: lasts + 2 * TIMEOUT, ..first(Kind::StallDisk) };
                vec![stall, then(isolate).after(self.random.below(TIMEOUT))]
            }
            _ => vec![first(isolate)],
        }
    }

    /// Forces an election in which every node takes part, and restarts a voter while the candidates still ask.
    pub(super) fn contest(&mut self) -> Vec<Fault> {
        let mut restart = |target| Fault::new(target, Kind::Crash, self.lasts(Family::Crash, true));
        let openings = [restart(Target::Leader), restart(Target::All)];
        let blow = restart(Target::Subject).aimed(self.moment_of(Stake::Vote));
        vec![self.random.pick(&openings), blow.after(self.lag())]
    }

    /// Exiles the leader, and then each next one as it takes charge. The logs that this leaves differ in every way.
    pub(super) fn succession(&mut self) -> Vec<Fault> {
        let exile = |target| Fault::new(target, Kind::Exile, 6 * TIMEOUT);
        let mut story = vec![exile(Target::Leader)];
        for _ in 0..self.random.between(2, 5) {
            story.push(exile(Target::Subject).aimed(self.moment_of(Stake::Leadership)).after(self.lag()));
        }
        story
    }

    /// All new members at once, or one node after another. Often the leader goes while the change is under way.
    pub(super) fn reconfiguration(&mut self) -> Vec<Fault> {
        let mut story = Vec::new();
        if self.uses(Technique::Rushes) && self.random.one_in(2) {
            story.push(Fault::new(Target::All, Kind::Rush(Calls::Writes), 2 * self.round_trip()));
        }
        if self.random.one_in(2) {
            let all = self.settings.all_nodes().len();
            let size = self.random.between(1, all.min(5) as u64) as usize;
            let voters = self.some_nodes(size);
            story.push(Fault::order(Kind::Reconfigure { voters, learners: self.some_nodes(all / 2).without(voters) }));
        } else {
            story.push(Fault::order(Kind::Toggle(self.node())));
            while self.random.one_in(2) {
                story.push(Fault::order(Kind::Toggle(self.node())).after(self.lag()));
            }
        }
        if self.uses(Technique::Takeovers) && !self.random.one_in(3) {
            let aim = self.moment_of(Stake::Membership).filter(|_| !self.random.one_in(3));
            let lag = self.random.below(if aim.is_some() { self.round_trip() } else { 2 * self.round_trip() });
            let family = self.random.pick(&[Family::Crash, Family::Crash, Family::Isolate, Family::Partition]);
            story.push(Fault::new(Target::Leader, self.kind(family), self.lasts(family, false)).aimed(aim).after(lag));
        }
        story
    }

    pub(super) fn checkup(&mut self) -> Vec<Fault> {
        vec![Fault::order(Kind::Checkup(Breakage::draw(&mut self.random).filter(|_| self.random.one_in(2))))]
    }

    fn moment_of(&mut self, stake: Stake) -> Option<Moment> {
        self.random.among(self.moments.iter().copied().filter(|moment| moment.stake == Some(stake)))
    }
}
