//! Entities: this peer's own, its replicas of others', and the updates between them.

mod audience;
mod replicas;

pub(super) use audience::{Allowances, Audience, Listener};
pub(super) use replicas::{Near, Replicas};
use sandtable_sim::actor::Instant;

use super::message::Properties;
use super::{EntityId, Motion, Scene};

/// An entity that this peer has published.
pub(super) struct Entity {
    pub id: EntityId,
    pub scene: Scene,
    /// As it was when the game last set it.
    pub motion: Motion,
    pub at: Instant,
    pub properties: Properties,
}

impl Entity {
    pub fn motion(&self, now: Instant) -> Motion {
        self.motion.after(now - self.at)
    }
}
