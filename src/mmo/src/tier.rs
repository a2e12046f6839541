//! The tiers of interest management.

use serde::{Deserialize, Serialize};

use super::Interest;

/// How an entity finds the others near it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tier {
    /// It registers with the servers of the cells round it.
    Cell,
    /// One entity registers for all those in a region that moves with them.
    Bounded,
    /// Neighbours tell each other of their neighbours, and cells are asked only now and then.
    Gossip,
}

impl Tier {
    /// The one in which a new entity begins.
    pub(crate) fn first(interest: Interest) -> Self {
        match interest {
            Interest::Cell | Interest::Auto => Self::Cell,
            Interest::Bounded => Self::Bounded,
            Interest::Gossip => Self::Gossip,
        }
    }
}
