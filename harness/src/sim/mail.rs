//! The messages that are on their way.

use std::mem::ManuallyDrop;

use super::network::LinkId;
use crate::{Address, Micros};

/// What the simulator knows of a message. Events carry this, so the message itself moves only once in and once out.
#[derive(Clone, Copy)]
pub(super) struct Envelope {
    pub from: Address,
    pub to: Address,
    pub link: LinkId,
    pub sent_at: Micros,
    pub parcel: Parcel,
}

/// Where a message lies.
#[derive(Clone, Copy)]
pub(super) struct Parcel(u32);

pub(super) struct Mail<M> {
    parcels: Vec<Option<M>>,
    free: Vec<Parcel>,
}

impl<M> Mail<M> {
    pub fn new() -> Self {
        Self { parcels: Vec::with_capacity(64), free: Vec::with_capacity(64) }
    }

    #[inline(always)]
    pub fn put(&mut self, message: M) -> Parcel {
        // With nothing to drop, on a panic or in the empty place, the compiler moves the message straight there.
        let message = ManuallyDrop::new(message);
        let parcel = self.free.pop().unwrap_or_else(|| self.grow());
        let place = &mut self.parcels[parcel.0 as usize];
        std::mem::forget(place.replace(ManuallyDrop::into_inner(message)));
        parcel
    }

    #[inline(always)]
    pub fn read(&self, parcel: Parcel) -> &M {
        self.parcels[parcel.0 as usize].as_ref().expect("a parcel is taken only once")
    }

    #[inline(always)]
    pub fn take(&mut self, parcel: Parcel) -> M {
        self.free.push(parcel);
        self.parcels[parcel.0 as usize].take().expect("a parcel is taken only once")
    }

    #[cold]
    fn grow(&mut self) -> Parcel {
        self.parcels.push(None);
        Parcel(self.parcels.len() as u32 - 1)
    }
}
