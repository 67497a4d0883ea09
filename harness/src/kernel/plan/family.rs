//! The kinds of fault that a seed chooses among.

/// A kind of fault, before its details are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// One node loses power.
    Crash,
    /// A process dies.
    Kill,
    /// All nodes lose power.
    PowerLoss,
    /// A process stands still.
    Pause,
    /// A disk hangs.
    StallDisk,
    /// Background work hangs.
    StallWork,
    /// All of a node's links are cut.
    Isolate,
    /// They are cut in one direction.
    OneWayCut,
    /// Some nodes are cut off from the rest.
    Partition,
    /// One link is cut.
    CutLink,
    /// Messages take longer.
    Slow,
    /// Messages are held back.
    Hold,
    /// Clients begin no calls.
    Quiet,
    /// One of the actions that were [offered](crate::kernel::Schedule::offer).
    Action,
}
