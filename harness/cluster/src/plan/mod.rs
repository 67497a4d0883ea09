//! What a seed stands for: the shape of the workload, and the faults.

mod fault;
mod stories;
#[cfg(test)]
mod tests;

use std::time::Duration;

use harness::Random;

pub use self::fault::{Fault, Kind};
use self::stories::Author;
pub use self::stories::Story;
use crate::config::{Config, MOST_CLIENTS};
use crate::error::{Error, Result};

/// The streams of a seed. Nodes and clients add their numbers to theirs.
const FAULT_STREAM: u8 = 0;
const SHAPE_STREAM: u8 = 1;
pub const NETWORK_STREAM: u8 = 2;
pub const DISK_STREAMS: u8 = 16;
pub const CLIENT_STREAMS: u8 = 32;

#[derive(Debug, PartialEq, Eq)]
pub struct Plan {
    /// How long a sync takes. Slow ones leave more time in which a reply can overtake them.
    pub sync_time: Duration,
    /// How many clients call just before a story and in a checkup, and how many of those between the stories too.
    pub clients: u8,
    pub steady_clients: u8,
    /// The most calls that a client now and then makes without a break.
    pub burst: u64,
    /// How many in a thousand of the keys that are written only once get a large value.
    pub large_values: u16,
    /// There are enough for a cluster that recovers at once, and a trial plays those that fit.
    pub stories: Vec<Story>,
}

impl Plan {
    pub fn draw(config: &Config, seed: u64) -> Self {
        let random = &mut Random::stream(seed, SHAPE_STREAM);
        let clients = |each: u8| config.clients.as_ref().map_or((each * config.nodes.0).min(MOST_CLIENTS), |it| it.0);
        Self {
            sync_time: Duration::from_millis(random.pick(&[0, 1, 4, 10])),
            clients: clients(4),
            steady_clients: clients(random.pick(&[2, 2, 2, 4])),
            burst: random.pick(&[0, 0, 8, 32]),
            large_values: random.pick(&[0, 0, 200, 1000]),
            stories: Author::new(config, Random::stream(seed, FAULT_STREAM)).stories(seed),
        }
    }

    /// Drops all faults but those with these `numbers`. A story that is left with none still takes its time.
    pub fn keep_faults(&mut self, numbers: &[usize]) -> Result<()> {
        let count = self.stories.iter().map(|story| story.faults.len()).sum();
        if let Some(unknown) = numbers.iter().find(|number| !(1..=count).contains(number)) {
            return Err(Error(format!("`--faults` names {unknown}, but this seed has the faults 1 to {count}")));
        }
        self.stories.iter_mut().for_each(|story| story.faults.retain(|fault| numbers.contains(&fault.number)));
        Ok(())
    }
}
