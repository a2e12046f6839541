//! What an owner says of its entity.

use sandtable_sim::actor::Instant;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{EntityId, Motion, Point, Scene, Settings};

/// The owner's clock in hundredths of a second. It orders what is heard of one entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(crate) struct Stamp(u32);

impl Stamp {
    pub fn at(clock: Instant) -> Self {
        Self((clock.as_nanos() / 10_000_000) as u32)
    }

    /// Whether nothing could have moved so far between two stamps.
    pub fn is_teleport(self, later: Self, [from, to]: [Point; 2], settings: &Settings) -> bool {
        // A game moves its entities a frame at a time, and stamps are rounded.
        let seconds = later.0.saturating_sub(self.0) as f32 / 100.0 + 0.25;
        let rounding = 8.0 * f32::EPSILON * from.length() * (1.0 + 10.0 * seconds);
        from.distance(to) > 1.1 * settings.top_speed * seconds + rounding
    }
}

/// A game's own value, encoded, and how often it has been set.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Properties {
    pub version: u32,
    pub bytes: ByteBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Update {
    pub id: EntityId,
    pub scene: Scene,
    pub stamp: Stamp,
    pub motion: Motion,
    /// Left out while the receiver probably has them.
    pub properties: Option<Properties>,
    pub gossips: bool,
    pub hosts: bool,
    /// The bytes a second of updates that its owner will take from the receiver, if it is limited.
    pub allowance: Option<u32>,
}
