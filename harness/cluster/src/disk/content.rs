//! One file's bytes: what a process reads, and what is durable.

use std::collections::BTreeMap;
use std::sync::Arc;

use harness::Random;

/// A disk writes this many bytes whole or not at all. Real programs rely on that.
pub const SECTOR: usize = 512;

type Sector = [u8; SECTOR];

/// How much of what is not synced a power cut takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    All,
    Some,
}

/// Sectors of zeros are left out, so that room which a program reserves costs nothing.
#[derive(Clone, Debug, Default)]
struct Image {
    length: u64,
    sectors: BTreeMap<u64, Arc<Sector>>,
}

#[derive(Clone, Debug)]
enum Edit {
    Sector(u64, Option<Arc<Sector>>),
    Length(u64),
}

#[derive(Clone, Debug, Default)]
pub struct Content {
    current: Image,
    durable: Image,
    /// What leads from `durable` to `current`.
    pending: Vec<Edit>,
}

impl Image {
    fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Sector(index, Some(sector)) => _ = self.sectors.insert(index, sector),
            Edit::Sector(index, None) => _ = self.sectors.remove(&index),
            Edit::Length(length) if length > self.length => self.length = length,
            Edit::Length(length) => {
                self.length = length;
                self.sectors.split_off(&length.div_ceil(SECTOR as u64));
                if let Some(last) = self.sectors.get_mut(&(length / SECTOR as u64)) {
                    Arc::make_mut(last)[length as usize % SECTOR..].fill(0);
                }
            }
        }
    }

    fn sector(&self, index: u64) -> Sector {
        self.sectors.get(&index).map_or([0; SECTOR], |sector| **sector)
    }
}

impl Content {
    pub fn length(&self) -> u64 {
        self.current.length
    }

    pub fn read(&self, offset: u64, size: u64) -> Vec<u8> {
        let end = self.length().min(offset.saturating_add(size)).max(offset);
        let sectors = (offset / SECTOR as u64..=end / SECTOR as u64).map(|index| self.current.sector(index));
        sectors.collect::<Vec<_>>().as_flattened()[offset as usize % SECTOR..][..(end - offset) as usize].to_vec()
    }

    pub fn write(&mut self, mut offset: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (index, start) = (offset / SECTOR as u64, offset as usize % SECTOR);
            let (mut sector, part) = (self.current.sector(index), &bytes[..bytes.len().min(SECTOR - start)]);
            sector[start..start + part.len()].copy_from_slice(part);
            self.edit(Edit::Sector(index, (sector != [0; SECTOR]).then(|| Arc::new(sector))));
            (offset, bytes) = (offset + part.len() as u64, &bytes[part.len()..]);
            if offset > self.length() {
                self.set_length(offset);
            }
        }
    }

    pub fn set_length(&mut self, length: u64) {
        self.edit(Edit::Length(length));
    }

    pub fn sync(&mut self) {
        self.pending.drain(..).for_each(|edit| self.durable.apply(edit));
    }

    /// What is left after a power cut. The edits up to some point are kept. Sometimes a few later sectors
    /// are too, since a disk writes in any order. The length never runs ahead of the data.
    pub fn after_power_cut(&self, loss: Loss, random: &mut Random) -> Self {
        let kept = if loss == Loss::All { 0 } else { random.between(0, self.pending.len() as u64) as usize };
        let (mut image, is_scattered) = (self.durable.clone(), loss == Loss::Some && random.one_in(2));
        let later = self.pending[kept..].iter().filter(|edit| is_scattered && matches!(edit, Edit::Sector(..)));
        self.pending[..kept]
            .iter()
            .chain(later.filter(|_| random.one_in(2)))
            .for_each(|edit| image.apply(edit.clone()));
        image.apply(Edit::Length(image.length));
        Self { current: image.clone(), durable: image, pending: Vec::new() }
    }

    fn edit(&mut self, edit: Edit) {
        self.current.apply(edit.clone());
        self.pending.push(edit);
    }
}
