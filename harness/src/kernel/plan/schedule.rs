//! Drawing a run's faults from stories. Nothing here knows a protocol or a defect: variety does the work.

use std::iter::repeat_n;

use super::family::{self, CRASH, Family, ISOLATE, ONE_WAY_CUT, PARTITION, SLOW};
use super::fault::{Fault, Kind, Target, Trouble};
use super::settings::{Settings, USUAL_DURATION};
use super::space::Space;
use super::story::{Cue, Span, Step, Theme};
use super::technique::Technique;
use crate::kernel::address::NodeId;
use crate::kernel::moment::Moment;
use crate::kernel::random::Random;
use crate::kernel::time::{Micros, TIMEOUT};

/// The faults of `--preset classic`.
pub(super) fn uniform(settings: &Settings, mut random: Random) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut at = random.between(80_000, 400_000);
    while at < settings.duration {
        let kind = random.pick(&[CRASH, CRASH, ISOLATE, PARTITION, ONE_WAY_CUT, SLOW])(settings, &mut random);
        let (target, lasts) = (Target::Node(settings.any_node(&mut random)), random.between(20_000, 600_000));
        faults.extend(kind.map(|kind| Fault::new(target, kind, lasts).at(at)));
        at += random.between(80_000, 400_000);
    }
    faults
}

/// One seed's faults, while they are drawn.
pub(super) struct Schedule<'a> {
    space: &'a Space,
    settings: &'a Settings,
    without: &'a [String],
    is_aimed: bool,
    random: Random,
    /// The seed's favourites. It leaves out about half, since all at once get in each other's way.
    families: Vec<Family>,
    moments: Vec<Moment>,
}

impl<'a> Schedule<'a> {
    pub fn new(space: &'a Space, run: &'a Settings, without: &'a [String], is_aimed: bool, mut random: Random) -> Self {
        let actions = space.stories.actions.iter().map(|&action| (action, 1));
        let families = favourites(&Vec::from_iter(family::COMMON.iter().copied().chain(actions)), &mut random);
        let weighted = space.moments.iter().map(|&moment| (moment, moment.weight.max(1).into()));
        let moments = favourites(&Vec::from_iter(weighted), &mut random);
        Self { space, settings: run, without, is_aimed, random, families, moments }
    }

    pub fn draw(mut self) -> Vec<Fault> {
        let space = self.space;
        let open: Vec<_> = space.stories.themes.iter().filter(|theme| self.can_tell(theme)).collect();
        let main = self.random.among(open.iter().flat_map(|theme| repeat_n(theme.technique.name, theme.weight)));
        let mut stories = Vec::new();
        for theme in open {
            if Some(theme.technique.name) == main {
                stories.extend(self.spread(theme, true));
            } else if self.random.chance(theme.odds) {
                stories.extend(self.spread(theme, false));
            }
        }
        // A first start makes files, and no moment later in the run is like it.
        if self.random.one_in(8) {
            let node = Target::Node(self.settings.any_node(&mut self.random));
            let crash = Fault::new(node, Kind::Crash, self.time(Span::Brief, &Kind::Crash));
            stories.push(vec![crash.at(self.random.below(2 * self.settings.hosts.fsync.max))]);
        }
        stories.sort_by_key(|story| story[0].start);
        stories.concat()
    }

    fn can_tell(&mut self, theme: &Theme) -> bool {
        self.uses(theme.technique) && theme.stories.iter().any(|story| self.tell(story).is_some())
    }

    /// Tells the theme's stories, one in each slice of the run, so that few fall on top of each other.
    fn spread(&mut self, theme: &Theme, is_main: bool) -> Vec<Vec<Fault>> {
        let duration = self.settings.duration;
        let count = self.random.spread(*theme.count.start(), *theme.count.end());
        let slices = (count * duration).div_ceil(USUAL_DURATION);
        let companion = if is_main { self.companion() } else { None };
        let accompanied = self.random.spread(1, count);
        let mut stories = Vec::new();
        for slice in 0..slices {
            let Some(steps) = self.random.among(theme.stories.iter()) else { break };
            let Some(mut story) = self.tell(steps) else { continue };
            if let Some(companion) = companion.as_ref().filter(|_| self.random.below(count) < accompanied) {
                story = story.into_iter().flat_map(|fault| [fault, companion.clone()]).collect();
            }
            story[0] = story[0].clone().at((slice * duration + self.random.below(duration)) / slices);
            stories.push(story);
        }
        stories
    }

    /// In half of all seeds, a fault that comes with each fault of some stories.
    fn companion(&mut self) -> Option<Fault> {
        if !self.uses(Technique::COMPANIONS) || self.random.one_in(2) {
            return None;
        }
        let (step, cast) = (self.random.pick(&self.space.stories.companions), self.settings.any_node(&mut self.random));
        self.fault(&step, cast)
    }

    fn tell(&mut self, story: &[Step]) -> Option<Vec<Fault>> {
        let cast = self.settings.any_node(&mut self.random);
        let mut faults = Vec::new();
        for step in story {
            for _ in 0..self.random.between(*step.times.start(), *step.times.end()) {
                if step.one_in == 1 {
                    faults.push(self.fault(step, cast)?);
                } else if self.random.one_in(step.one_in) {
                    faults.extend(self.fault(step, cast));
                }
            }
        }
        (!faults.is_empty()).then_some(faults)
    }

    /// `cast` plays the story's node 0.
    fn fault(&mut self, step: &Step, cast: NodeId) -> Option<Fault> {
        let families = if step.families.is_empty() { &self.families } else { &step.families };
        let kind = self.random.pick(families)(self.settings, &mut self.random).filter(|kind| self.allows(kind))?;
        let play = |part: NodeId| self.settings.existing(NodeId(part.0 + cast.0));
        let target = match self.random.pick(&step.targets) {
            Target::Node(part) => Target::Node(play(part)),
            Target::Bystander(part) => Target::Bystander(play(part)),
            target => target,
        };
        let aim = match step.cue.filter(|_| self.is_aimed) {
            Some(cue) => Some(self.moment(cue)?.name),
            None => None,
        };
        let (lag, lasts) = (self.time(step.lag, &kind), self.time(step.lasts, &kind));
        Some(Fault { own: step.is_own && aim.is_some(), ..Fault::new(target, kind, lasts).aimed(aim).after(lag) })
    }

    /// A moment that the system has, and if possible one of the seed's favourites.
    fn moment(&mut self, cue: Cue) -> Option<Moment> {
        let fits = |moment: &&Moment| match cue {
            Cue::Moment(wanted) => **moment == wanted,
            Cue::Stake(stake) => moment.stake == Some(stake),
            Cue::Any => true,
        };
        let favourite = self.random.among(self.moments.iter().filter(fits));
        favourite.or_else(|| self.random.among(self.space.moments.iter().filter(fits))).copied()
    }

    fn time(&mut self, span: Span, kind: &Kind) -> Micros {
        let (run, restarts) = (self.settings, matches!(kind, Kind::Crash | Kind::Kill | Kind::Rot));
        let odds_of_haste = match span {
            Span::Between(min, max) => return self.random.between(min, max),
            Span::Trips(count) => return self.random.below(count * run.round_trip()),
            Span::Moment => {
                let window = self.random.pick(&[0, 0, run.hosts.fsync.max, run.round_trip()]);
                return self.random.below(window);
            }
            Span::Brief => 900,
            Span::Usual => 400,
        };
        if restarts && self.uses(Technique::FAST_RESTARTS) && self.random.chance(odds_of_haste) {
            self.random.spread(100, run.network.latency.max)
        } else {
            let longest = self.random.pick(&[4, 4, 4, 12]) * TIMEOUT;
            self.random.spread(TIMEOUT, longest)
        }
    }

    fn allows(&self, kind: &Kind) -> bool {
        match kind {
            Kind::StallDisk | Kind::StallSyncs | Kind::StallWork => self.uses(Technique::STALLS),
            Kind::Links(Trouble::Hold, _) => self.uses(Technique::LATE_MESSAGES),
            Kind::Checkup(_) => self.uses(Technique::CHECKUPS),
            _ => true,
        }
    }

    fn uses(&self, technique: Technique) -> bool {
        self.without.iter().all(|name| name != technique.name)
    }
}

/// About half of `choices` and at least one, each as often as its weight says.
fn favourites<T: Copy>(choices: &[(T, usize)], random: &mut Random) -> Vec<T> {
    let sure = random.below(choices.len() as u64) as usize;
    let chosen = choices.iter().enumerate().filter(|&(at, _)| at == sure || random.one_in(2));
    chosen.flat_map(|(_, &(choice, weight))| repeat_n(choice, weight)).collect()
}
