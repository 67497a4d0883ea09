//! Connections, which keep order and break as TCP's do.
//!
//! Each route is a stream of segments. That a connection opens or closes travels in the stream too, so an end hears of
//! a break only after the last message that got through, and of a new connection before its first message.

use std::collections::VecDeque;

use crate::kernel::random::Random;
use crate::kernel::time::Micros;

pub enum Segment<M> {
    /// The connection with this number is open.
    Open(u64),
    Data {
        message: Box<M>,
        sent_at: Micros,
    },
    Close,
}

/// One direction between two ends.
pub struct Stream<M> {
    /// With the earliest time at which each can arrive.
    pub segments: VecDeque<(Micros, Segment<M>)>,
    /// The number of the connection that is open.
    pub open: Option<u64>,
    /// The one that the receiving end believes to be open. What it sends on an older one is lost.
    pub believed: Option<u64>,
    /// Whether an event is queued for the first segment.
    pub is_moving: bool,
    /// Whether an event is queued for a new connection.
    pub is_dialing: bool,
}

impl<M> Stream<M> {
    pub fn new() -> Self {
        Self { segments: VecDeque::new(), open: None, believed: None, is_moving: false, is_dialing: false }
    }

    /// Ends the connection, which the receiver hears of at `due` or later. Returns the messages that it loses: any
    /// number of the last ones.
    pub fn close(&mut self, due: Micros, random: &mut Random) -> Vec<Segment<M>> {
        let is_data = |(_, segment): &&(Micros, Segment<M>)| matches!(segment, Segment::Data { .. });
        let in_flight = self.segments.iter().rev().take_while(is_data).count();
        let kept = self.segments.len() - random.between(0, in_flight as u64) as usize;
        let lost = self.segments.drain(kept..).map(|(_, segment)| segment).collect();
        self.segments.push_back((due, Segment::Close));
        self.open = None;
        lost
    }
}
