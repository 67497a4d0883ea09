//! Stories of faults for a system with a leader.

use super::moments::{CANDIDACY, COMPACTION, INSTALL, RECONFIGURATION, TRUNCATION};
use crate::kernel::Target::{self, All, Bystander, Bystanders, Former, Node, Others, Subject};
use crate::kernel::family::*;
use crate::kernel::{
    Breakage, Cue, Direction, Kind, NodeId, SYNC, Span, Stake, Step, Stories, TIMEOUT, Technique, Theme, Trouble,
};
use crate::kv::{Actions, LEADER, SUPERSEDED, System};

const TAKEOVERS: Technique = Technique::new("takeovers", "Faults that take the leader away");
const SUCCESSIONS: Technique = Technique::new("successions", "One new leader after another is cut off");
const COMEBACKS: Technique = Technique::new("comebacks", "A node that is behind, or on a dead branch, comes back");
const BACKLOGS: Technique = Technique::new("backlogs", "Crashes in the middle of a flood of writes");
const MEMBERS: Technique = Technique::new("members", "Changes of members, in the middle of which the leader goes");

/// Long enough for another leader to take over.
const AWAY: Span = Span::Between(5 * TIMEOUT / 2, 6 * TIMEOUT);
/// Until the story mends it.
const LONG: Span = Span::Between(8 * TIMEOUT, 10 * TIMEOUT);
const SOON: Span = Span::Between(0, TIMEOUT);
const ELECTED: Cue = Cue::Stake(Stake::Leadership);
const PART: NodeId = NodeId(0);

/// The stories of faults that suit `S`, or any other system with a leader.
pub fn stories<S: System>() -> Stories {
    let act = Actions::of::<S>();
    let themes = vec![
        Theme { technique: TAKEOVERS, weight: 4, odds: 100, count: 8..=14, stories: takeovers(&act) },
        Theme { technique: SUCCESSIONS, weight: 2, odds: 50, count: 4..=6, stories: vec![succession()] },
        Theme { technique: COMEBACKS, weight: 5, odds: 100, count: 5..=8, stories: comebacks(&act) },
        Theme { technique: BACKLOGS, weight: 1, odds: 100, count: 3..=8, stories: vec![backlog(&act)] },
        Theme { technique: MEMBERS, weight: 14, odds: 200, count: 8..=24, stories: members(&act) },
    ];
    let actions = vec![act.rush, act.flood, act.transfer, act.transfer, act.appoint, act.appoint, act.reconfigure];
    Stories { themes, actions, companions: vec![Step::new([Subject], [act.flood]); 2] }
}

/// Most of a protocol runs only when the leader changes.
fn takeovers(act: &Actions) -> Vec<Vec<Step>> {
    let rush = || Step::new([All], [act.rush]).lasting(Span::Trips(2)).one_in(2);
    let away = |target, family| Step::new([target], [family]).lasting(AWAY);
    let deaf: Family = |_, _| Some(Kind::Links(Trouble::Hold, Direction::Inbound));
    vec![
        vec![
            rush(),
            Step::new([LEADER], [CRASH, PAUSE, PAUSE]).lasting(AWAY),
            restart(Subject).at(Cue::Stake(Stake::Vote)).one_in(2),
        ],
        vec![rush(), Step::new([LEADER], [ISOLATE, PARTITION]).lasting(AWAY)],
        // It stops hearing before it falls silent, and hears the old news in the end. Or its disk hangs meanwhile.
        vec![rush(), Step::new([LEADER], [deaf, deaf, STALL_DISK]).lasting(AWAY), away(Subject, ISOLATE).after(SOON)],
        // Only one node loses it. With no writes to fall behind on, that node can win.
        vec![
            away(LEADER, QUIET),
            away(Subject, CUT_LINK).after(Span::Trips(2)),
            restart(Bystanders).at(Cue::Moment(CANDIDACY)).one_in(2),
            Step::new([Subject], [ISOLATE]).at(Cue::Moment(SUPERSEDED)).one_in(2),
        ],
        // It is cut off while it hands over, to a successor that may be held up.
        vec![
            away(LEADER, QUIET).one_in(2),
            Step::new([Bystander(PART)], [act.transfer]).after(Span::Trips(2)),
            hindrance().one_in(2),
            away(LEADER, ISOLATE).after(Span::Trips(1)).one_in(2),
        ],
        // One write of a node is still under way when the next leader has taken over. The node may then lose it.
        vec![
            rush(),
            away(Subject, STALL_SYNCS).at(Cue::Stake(Stake::Data)),
            Step::new([LEADER], [CRASH, ISOLATE]).after(Span::Moment),
            restart(Subject).after(Span::Between(TIMEOUT, 4 * TIMEOUT)).one_in(2),
        ],
        // The same, and only the leader has what that node writes.
        vec![
            Step::new([LEADER], [act.flood, act.rush]).lasting(SOON),
            Step::new([Bystander(PART)], [STALL_DISK, STALL_SYNCS, STALL_SYNCS])
                .lasting(AWAY)
                .at_own(Cue::Moment(SYNC)),
            Step::new([Bystanders], [SPLIT]).lasting(Span::Between(2 * TIMEOUT, 3 * TIMEOUT)).after(Span::Trips(1)),
        ],
    ]
}

/// The logs that this leaves differ in every way.
fn succession() -> Vec<Step> {
    let exile = |target| Step::new([target], [EXILE]).lasting(Span::Between(6 * TIMEOUT, 6 * TIMEOUT));
    vec![exile(LEADER), exile(Subject).at(ELECTED).times(2..=5)]
}

/// A node must be repaired, and something goes wrong in the middle of that.
fn comebacks(act: &Actions) -> Vec<Vec<Step>> {
    // The leader writes on in a minority. The others may go far too, and change their leader again.
    let branch = [
        Step::new([LEADER], [ISOLATE, PARTITION]).lasting(LONG),
        Step::new([Subject], [act.flood]),
        Step::new([Subject], [act.flood]).at(ELECTED).one_in(2),
        restart(LEADER).after(SOON).one_in(2),
        Step::new([All], [QUIET]).lasting(AWAY).after(SOON).one_in(2),
        Step::new([All], [MEND]).after(Span::Between(TIMEOUT, 3 * TIMEOUT)),
    ];
    let absence = [
        Step::new([Bystander(PART)], [ISOLATE, ISOLATE, CRASH, PAUSE]).lasting(LONG),
        Step::new([All], [act.rush]).lasting(SOON).one_in(2),
        Step::new([All], [MEND]).after(Span::Between(TIMEOUT / 2, 4 * TIMEOUT)),
    ];
    let mishaps = |target: Target, cue| {
        let first = |families: &[Family]| Step::new([target.clone()], families).at_own(cue);
        let takeover = Step::new([LEADER], [CRASH, ISOLATE, act.transfer]).after(Span::Trips(2));
        [
            vec![
                first(&[CRASH, CRASH, KILL]).lasting(Span::Brief),
                restart(Subject).after(Span::Trips(6)).times(1..=3),
            ],
            vec![
                first(&[STALL_SYNCS, STALL_SYNCS, STALL_DISK, HOLD]).lasting(AWAY),
                takeover,
                restart(Subject).after(Span::Between(TIMEOUT, 3 * TIMEOUT)),
            ],
            vec![Step::new([target.clone()], [act.transfer]).after(Span::Between(0, 2 * TIMEOUT))],
        ]
    };
    let mut stories = Vec::new();
    for cue in [TRUNCATION, INSTALL, COMPACTION].map(Cue::Moment) {
        stories.extend(mishaps(Former, cue).map(|mishap| [&branch[..], &mishap].concat()));
    }
    stories.extend(mishaps(Bystander(PART), Cue::Stake(Stake::Data)).map(|mishap| [&absence[..], &mishap].concat()));
    stories
}

/// The leader's disk is given much to write at once. It loses power in the middle of that, and then again and again.
fn backlog(act: &Actions) -> Vec<Step> {
    vec![
        Step::new([LEADER], [STALL_DISK]),
        Step::new([Subject], [act.flood]),
        Step::new([Subject], [MEND]).after(Span::Trips(2)),
        restart(Subject).at_own(Cue::Moment(SYNC)).after(Span::Trips(0)),
        Step::new([Subject], [CRASH, KILL]).lasting(Span::Brief).after(Span::Trips(3)).times(2..=12),
    ]
}

fn restart(target: Target) -> Step {
    Step::new([target], [CRASH]).lasting(Span::Brief)
}

fn members(act: &Actions) -> Vec<Vec<Step>> {
    let before = [
        // The other nodes log the change, and fall behind in applying it.
        Step::new([Others], [STALL_WORK]).lasting(AWAY).one_in(4),
        hindrance().one_in(2),
        Step::new([All], [act.rush]).lasting(Span::Trips(3)).one_in(2),
    ];
    let appoint = |part| Step::new([Node(NodeId(part))], [act.appoint]).after(Span::Moment);
    let changes = [
        vec![Step::new([All], [act.reconfigure]).after(Span::Moment)],
        vec![appoint(0), appoint(1).one_in(2), appoint(2).one_in(4)],
    ];
    // In such a checkup no node comes back to finish the change.
    let halt: Family = |_, _| Some(Kind::Checkup(Some(Breakage::Down)));
    let departure = || Step::new([LEADER], [CRASH, CRASH, ISOLATE, PARTITION, halt]).after(Span::Trips(2));
    let stall = |target, cue| Step::new([target], [STALL_SYNCS]).lasting(AWAY).at_own(cue);
    let committed = Cue::Stake(Stake::Membership);
    let endings = [
        vec![departure().one_in(2)],
        vec![departure().at(committed)],
        vec![stall(Bystander(NodeId(1)), Cue::Moment(RECONFIGURATION)), departure()],
        vec![stall(LEADER, committed), restart(Subject).after(Span::Trips(3)), Step::new([All], [MEND]).after(SOON)],
        vec![Step::new([Bystander(NodeId(1))], [act.transfer]).after(Span::Moment)],
    ];
    changes.iter().flat_map(|change| endings.iter().map(|ending| [&before[..], change, ending].concat())).collect()
}

/// Keeps a node from acting on an order, or from hearing of it, until the leader may have given up.
fn hindrance() -> Step {
    Step::new([Bystander(PART)], [HOLD, HOLD, PAUSE, STALL_DISK, CRASH, ISOLATE])
}
