//! Turns measurements into rooms and corridors.

use std::time::Duration;

use sandtable_sim::actor::Address;
use serde::{Deserialize, Serialize};

use crate::{LinkQuality, Status};

/// Three on each wall but the puzzle's.
const DOORS: u8 = 9;
const WALK_PER_METRE: Duration = Duration::from_millis(300);

/// A room's geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shape {
    /// The side of its square floor in metres, an odd number from 7 to 15, by the free memory.
    pub side: u8,
    /// Its height in decimetres, from 22 to 60, by the speed of the storage.
    pub height: u8,
}

/// Where a value lies between two others, on a logarithmic scale from 0 to 1.
fn rank(value: u32, least: f64, most: f64) -> f64 {
    (libm::log(f64::from(value) / least) / libm::log(most / least)).clamp(0.0, 1.0)
}

impl Shape {
    pub(crate) fn of(status: Status) -> Self {
        Self {
            side: 7 + 2 * (4.0 * rank(status.memory_mb, 100.0, 6000.0)).round() as u8,
            height: 22 + (38.0 * rank(status.storage_kb_per_s, 1500.0, 250_000.0)) as u8,
        }
    }
}

/// Where a player stands, in 255ths of the room's side from its north-west corner, and which way
/// it faces, in 256ths of a turn clockwise from east.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pose(pub u8, pub u8, pub u8);

impl Pose {
    pub(crate) const NORTH: u8 = 192;
    pub(crate) const MIDDLE: Self = Self(128, 128, Self::NORTH);
}

/// A door, and the corridor behind it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Door {
    pub slot: u8,
    pub open: bool,
    /// In metres, by the hop count.
    pub length: u8,
    /// In metres, by the throughput.
    pub width: u8,
    pub link: LinkQuality,
}

impl Door {
    /// Slots go round the south, east and west walls: their middles first, and then their ends.
    pub fn place(&self) -> (u8, u8) {
        let along = [128, 55, 200][usize::from(self.slot / 3)];
        [(along, 240), (240, along), (15, along)][usize::from(self.slot % 3)]
    }

    pub fn walking_time(&self) -> Duration {
        WALK_PER_METRE * self.length.into()
    }
}

/// A link keeps its door, which shuts when it goes down, until a live link needs the place.
#[derive(Default)]
pub(crate) struct Doors(pub Vec<Door>);

impl Doors {
    pub fn follow(&mut self, links: impl Iterator<Item = LinkQuality>) {
        let mut links = Vec::from_iter(links);
        links.sort_by(|one, other| one.delay_ms.total_cmp(&other.delay_ms));
        for door in &mut self.0 {
            door.open = links.iter().any(|link| link.to == door.link.to);
        }
        for link in links {
            let own = self.0.iter().position(|door| door.link.to == link.to);
            let unused = (self.0.len() < DOORS.into()).then_some(self.0.len());
            let slot = own.or(unused).or_else(|| self.0.iter().position(|door| !door.open));
            let Some(slot) = slot else { continue };
            let width = if link.kbps < 200 { 1 } else { 3 };
            let door = Door { slot: slot as u8, open: true, length: 3 + link.hops, width, link };
            match self.0.get_mut(slot) {
                Some(old) => *old = door,
                None => self.0.push(door),
            }
        }
    }

    pub fn open_to(&self, room: Address) -> Option<Door> {
        self.0.iter().copied().find(|door| door.open && door.link.to == room)
    }

    pub fn closest_first(&self) -> Vec<Address> {
        let mut open = Vec::from_iter(self.0.iter().filter(|door| door.open));
        open.sort_by(|one, other| one.link.delay_ms.total_cmp(&other.link.delay_ms));
        open.into_iter().map(|door| door.link.to).collect()
    }
}
