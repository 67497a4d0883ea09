//! The families of fault. Each draws the details of one of its kind.

use super::fault::{Direction, Kind, Trouble};
use super::settings::{Breakage, Settings};
use crate::kernel::address::{ClientId, NodeSet};
use crate::kernel::random::Random;
use crate::kernel::time::TIMEOUT;

/// Draws a fault or an action, unless it does not suit a run with these settings.
pub type Family = fn(&Settings, &mut Random) -> Option<Kind>;

const DIRECTIONS: &[Direction] = &[Direction::Both, Direction::Inbound, Direction::Outbound];

/// The machine loses power.
pub const CRASH: Family = |_, _| Some(Kind::Crash);
/// The process dies.
pub const KILL: Family = |_, _| Some(Kind::Kill);
/// A bit flips on the disk.
pub const ROT: Family = |_, _| Some(Kind::Rot);
/// The process stands still.
pub const PAUSE: Family = |_, _| Some(Kind::Pause);
/// The disk hangs.
pub const STALL_DISK: Family = |_, _| Some(Kind::StallDisk);
/// The syncs that are under way hang.
pub const STALL_SYNCS: Family = |_, _| Some(Kind::StallSyncs);
/// Background work hangs.
pub const STALL_WORK: Family = |_, _| Some(Kind::StallWork);
/// All links are cut.
pub const ISOLATE: Family = |_, _| Some(Kind::ISOLATE);
/// All links are cut, and the node that was exiled before comes back.
pub const EXILE: Family = |_, _| Some(Kind::Exile);
/// All links are cut in one direction.
pub const ONE_WAY_CUT: Family = |_, random| Some(Kind::Links(Trouble::Cut, random.pick(&DIRECTIONS[1..])));
/// The victim and some others are cut off from the rest.
pub const PARTITION: Family = |run, random| Some(Kind::Partition(run.some_nodes(run.all_nodes().len() / 2, random)));
/// The victims are cut off from the rest, and not from each other.
pub const SPLIT: Family = |_, _| Some(Kind::Partition(NodeSet::default()));
/// One link is cut.
pub const CUT_LINK: Family = |run, random| Some(Kind::CutLink(run.any_node(random), random.pick(DIRECTIONS)));
/// Messages take longer.
pub const SLOW: Family =
    |_, random| Some(Kind::Links(Trouble::Slow(random.spread(TIMEOUT / 8, TIMEOUT)), random.pick(DIRECTIONS)));
/// Messages are held back.
pub const HOLD: Family = |_, random| Some(Kind::Links(Trouble::Hold, random.pick(DIRECTIONS)));
/// The answers to one client are lost or held back, and perhaps its requests too.
pub const STRAND: Family = |run, random| {
    let (client, trouble) = (random.below(run.clients().into()) as u8, random.pick(&[Trouble::Cut, Trouble::Hold]));
    Some(Kind::Client(ClientId(client), trouble, random.pick(&[Direction::Both, Direction::Outbound])))
};
/// Clients begin no calls.
pub const QUIET: Family = |_, _| Some(Kind::Quiet);
/// The victim's faults end.
pub const MEND: Family = |_, _| Some(Kind::Mend);
/// All faults end, and the system must make progress, in some checkups with a minority left broken.
pub const CHECKUP: Family = |_, random| Some(Kind::Checkup(Breakage::draw(random).filter(|_| random.one_in(2))));

/// What "any fault" is drawn from, with the weight of each.
pub(super) const COMMON: &[(Family, usize)] = &[
    (CRASH, 6),
    (KILL, 2),
    (PAUSE, 1),
    (STALL_DISK, 2),
    (STALL_SYNCS, 1),
    (STALL_WORK, 1),
    (ISOLATE, 6),
    (ONE_WAY_CUT, 3),
    (PARTITION, 3),
    (CUT_LINK, 1),
    (SLOW, 1),
    (HOLD, 2),
    (STRAND, 1),
    (QUIET, 1),
    (MEND, 1),
];
