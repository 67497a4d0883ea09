//! The stories that every system has.

use super::family::{CHECKUP, CRASH, KILL, ROT, STALL_DISK, STALL_SYNCS, STRAND};
use super::fault::Target::{self, All, Bystander, Bystanders, Node, Others, Peer, Subject};
use super::story::{Cue, Span, Step, Stories, Theme};
use super::technique::Technique;
use crate::kernel::address::NodeId;
use crate::kernel::moment::{REPLY, START, Stake};
use crate::kernel::time::TIMEOUT;

const MOMENTS: Technique = Technique::new("moments", "Any fault, at any moment");
const STORMS: Technique = Technique::new("storms", "Crash after crash, while data is on its way to the disk");
const STRAYS: Technique = Technique::new("strays", "Any fault, at any time");
const STRANDS: Technique = Technique::new("strands", "A client is cut off as its answer leaves");
const ROTS: Technique = Technique::new("rot", "A flipped bit, for a system that claims to detect it");

pub(in crate::kernel) fn general(chief: Option<&'static str>, has_rot: bool) -> Stories {
    let any = || Step::new(victims(chief), []);
    let data = Cue::Stake(Stake::Data);
    let crash = || Step::new([Subject], [CRASH, CRASH, CRASH, KILL]).lasting(Span::Brief);
    let stall = Step::new([Subject], [STALL_DISK, STALL_SYNCS]).lasting(Span::Between(TIMEOUT / 2, 2 * TIMEOUT));
    let storms = vec![
        vec![crash().at(data)],
        // What a killed process leaves in the page cache may yet be lost, while the next one recovers.
        vec![
            Step::new([Subject], [KILL, KILL, CRASH]).lasting(Span::Brief).at(data),
            crash().at_own(Cue::Moment(START)),
        ],
        vec![crash().at(data), crash().after(Span::Trips(3)).times(1..=2)],
        vec![crash().at(data), crash().at_own(data).times(2..=2)],
        vec![
            Step::new([Subject], [KILL]).lasting(Span::Brief).at(data),
            Step::new([Subject], [STALL_DISK]),
            crash().after(Span::Between(0, 2 * TIMEOUT)),
        ],
        // A stall stretches a sync to timeouts, in which the node acts on what it has not saved.
        vec![stall.at(data), crash().after(Span::Between(0, TIMEOUT))],
    ];
    let rot = |target| Step::new([target], [ROT]).lasting(Span::Brief);
    let rot_after_crash = vec![crash().at(data), rot(Subject).after(Span::Trips(4)).times(1..=3)];
    let rots = if has_rot { vec![vec![rot(Node(NodeId(0)))], rot_after_crash] } else { Vec::new() };
    let strand = vec![Step::new([All], [STRAND]).lasting(Span::Between(TIMEOUT, 8 * TIMEOUT)).at(Cue::Moment(REPLY))];
    let checkup = Step::new([All], [CHECKUP]);
    let checkups = vec![vec![checkup.clone()], vec![checkup.at(Cue::Any)]];
    // Stories that follow a node in charge suffer from strays. Other systems may have few moments to aim at.
    let stray_odds = if chief.is_some() { 150 } else { 1000 };
    let themes = vec![
        Theme { technique: MOMENTS, weight: 3, odds: 100, count: 12..=48, stories: vec![vec![any().at(Cue::Any)]] },
        Theme { technique: STORMS, weight: 2, odds: 300, count: 12..=64, stories: storms },
        Theme { technique: STRAYS, weight: 1, odds: stray_odds, count: 4..=24, stories: vec![vec![any()]] },
        Theme { technique: ROTS, weight: 0, odds: 250, count: 4..=32, stories: rots },
        Theme { technique: STRANDS, weight: 0, odds: 300, count: 4..=16, stories: vec![strand] },
        Theme { technique: Technique::CHECKUPS, weight: 0, odds: 800, count: 1..=5, stories: checkups },
    ];
    // The word of the other nodes may be all that the subject relies on, so most companions are restarts.
    let beside =
        |families: &[_]| Step::new([Bystanders, Bystanders, Bystander(NodeId(0)), Peer], families).lasting(Span::Brief);
    Stories { themes, actions: Vec::new(), companions: vec![beside(&[CRASH]), beside(&[CRASH]), beside(&[])] }
}

/// Any node, and mostly the one that had the moment.
fn victims(chief: Option<&'static str>) -> Vec<Target> {
    let chief = chief.map_or(Subject, |role| Target::Role(role.into()));
    let others = [chief, Target::Former, Others, Peer, Bystander(NodeId(0)), Node(NodeId(0)), All];
    [vec![Subject; 9], others.into()].concat()
}
