//! The parts of the search.

/// One part of the search, which `--without` leaves out to measure its worth.
#[derive(Clone, Copy, Debug)]
pub struct Technique {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it does, in a sentence.
    pub help: &'static str,
    /// The settings that leaving it out pins, by their whole paths.
    pub without: &'static [(&'static str, &'static str)],
}

impl Technique {
    pub(super) const STALLS: Self = Self {
        without: &[("hosts.slow_syncs", "0")],
        ..Self::new("stalls", "A node goes on while its disk or its background work hangs")
    };
    pub(super) const LATE_MESSAGES: Self = Self {
        without: &[("network.lateness", "0"), ("network.stragglers", "0")],
        ..Self::new("late-messages", "Messages held back, or very late")
    };
    pub(super) const FAST_RESTARTS: Self = Self::new("fast-restarts", "Restarts within a message's flight");
    pub(super) const CHECKUPS: Self = Self::new("checkups", "Checks of progress between the faults");
    pub(super) const COMPANIONS: Self =
        Self::new("companions", "A second fault with each of a story's, mostly on a bystander");
    /// Those that are no theme.
    pub(in crate::kernel) const BUILT_IN: &[Self] =
        &[Self::STALLS, Self::FAST_RESTARTS, Self::LATE_MESSAGES, Self::COMPANIONS];

    /// A technique that has no settings.
    pub const fn new(name: &'static str, help: &'static str) -> Self {
        Self { name, help, without: &[] }
    }
}
