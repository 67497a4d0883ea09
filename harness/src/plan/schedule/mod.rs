//! Drawing a run's faults. Nothing here knows a protocol or a defect: variety does the work.
//!
//! A schedule is made of stories, each a few faults in a chain. This module decides how many of which kind a seed gets.

mod faults;
mod stories;

use self::faults::Family;
use super::settings::USUAL_DURATION;
use super::{Fault, Kind, Preset, Settings, Start, Target, Technique};
use crate::{Moment, Random, Simulator, Stake};

pub(super) fn draw(
    simulator: &Simulator,
    preset: Preset,
    without: &[Technique],
    settings: &Settings,
    random: Random,
) -> Vec<Fault> {
    let mut schedule = Schedule {
        settings,
        without,
        transfers: simulator.transfers,
        moments: if preset == Preset::Aimed { &simulator.moments } else { &[] },
        families: Vec::new(),
        stories: Vec::new(),
        random,
    };
    if preset == Preset::Classic { schedule.uniform() } else { schedule.varied() }
}

/// What a seed spends its time on. A long story needs a cluster that no other fault has upset.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Theme {
    Takeovers,
    Successions,
    Members,
    Blows,
    Everything,
}

struct Schedule<'a> {
    settings: &'a Settings,
    without: &'a [Technique],
    transfers: bool,
    /// What faults may aim at.
    moments: &'a [Moment],
    /// What this seed injects. Repeats make one likelier.
    families: Vec<Family>,
    stories: Vec<Vec<Fault>>,
    random: Random,
}

impl Schedule<'_> {
    fn uniform(&mut self) -> Vec<Fault> {
        use Family::*;
        let mut faults = Vec::new();
        let mut at = self.random.between(80_000, 400_000);
        while at < self.settings.duration {
            let family = self.random.pick(&[Crash, Crash, Isolate, Partition, OneWayCut, Slow]);
            let (target, kind) = (Target::Node(self.node()), self.kind(family));
            faults.push(Fault::new(target, kind, self.random.between(20_000, 600_000)).at(at));
            at += self.random.between(80_000, 400_000);
        }
        faults
    }

    fn varied(mut self) -> Vec<Fault> {
        self.choose_families();
        let theme = self.theme();
        // A seed that keeps to one theme has room for twice as much of it.
        let share = |part| if theme == part { 2 } else { u64::from(theme == Theme::Everything) };
        let count = if self.uses(Technique::Takeovers) { self.random.between(4, 7) } else { 0 };
        self.add(count * share(Theme::Takeovers), Self::takeover);
        let count = self.random.between(2, 3) * u64::from(self.has_successions());
        self.add(count * share(Theme::Successions), Self::succession);
        let count = if self.settings.spares > 0 { self.random.between(4, 12) } else { 0 };
        self.add(count * share(Theme::Members), Self::reconfiguration);
        if share(Theme::Blows) > 0 {
            self.add_blows();
        }
        let strays = self.random.pick(&[0, 0, 4, 12]);
        self.add(strays, |schedule| vec![schedule.fault(None)]);
        let count = if self.uses(Technique::Checkups) { self.random.below(5) } else { 0 };
        self.add(count, Self::checkup);
        self.stories.sort_by_key(|story| story[0].start);
        self.stories.into_iter().flatten().collect()
    }

    fn theme(&mut self) -> Theme {
        use Theme::*;
        let theme = if self.settings.spares > 0 && self.random.one_in(2) {
            Members
        } else {
            self.random.pick(&[Takeovers, Takeovers, Successions, Blows, Blows, Everything])
        };
        let is_open = match theme {
            Takeovers => self.uses(Technique::Takeovers),
            Successions => self.has_successions(),
            Members | Blows | Everything => true,
        };
        if is_open && self.uses(Technique::Themes) { theme } else { Everything }
    }

    fn has_successions(&self) -> bool {
        self.can_aim_at(Stake::Leadership) && self.uses(Technique::Successions)
    }

    fn add_blows(&mut self) {
        let count = if self.moments.is_empty() { self.random.spread(12, 48) } else { 0 };
        self.add(count, |schedule| vec![schedule.fault(None)]);
        // Each moment is spared in some seeds and hit again and again in others. Faults that wait for a rare one pile
        // up, and then strike its next occurrences in a row.
        for &moment in self.moments {
            let eighths = self.random.pick(&[0, 0, 0, 1, 2, 5]) * u64::from(moment.weight) * 5;
            let count = (eighths + self.random.below(8)) / 8;
            self.add(count, |schedule| schedule.blow(moment));
        }
        let count = if self.can_aim_at(Stake::Vote) && self.uses(Technique::Contests) {
            self.random.pick(&[0, 4, 12])
        } else {
            0
        };
        self.add(count, Self::contest);
        let count = if self.transfers { self.random.pick(&[0, 0, 2, 8]) } else { 0 };
        self.add(count, |schedule| vec![Fault::order(Kind::Transfer(schedule.node()))]);
    }

    /// Adds `count` stories to a run of the usual length: one in each slice, so that few fall on top of each other.
    fn add(&mut self, count: u64, draw: impl Fn(&mut Self) -> Vec<Fault>) {
        let duration = self.settings.duration;
        let slices = (count * duration).div_ceil(USUAL_DURATION);
        for slice in 0..slices {
            let mut story = draw(self);
            story[0].start = Start::At((slice * duration + self.random.below(duration)) / slices);
            self.stories.push(story);
        }
    }

    fn can_aim_at(&self, stake: Stake) -> bool {
        self.moments.iter().any(|moment| moment.stake == Some(stake))
    }

    fn uses(&self, technique: Technique) -> bool {
        !self.without.contains(&technique)
    }
}
