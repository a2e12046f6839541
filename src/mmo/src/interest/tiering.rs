//! Chooses an entity's tier by how crowded its surroundings are.

use std::time::Duration;

use sandtable_sim::actor::{Instant, Turn};

use crate::facts::Tiered;
use crate::safeguards::HOLD_TIER;
use crate::{EntityId, Interest, Settings, Tier};

/// The least time before a change of tier is followed by one the other way.
const DWELL: Duration = Duration::from_secs(15);

pub(super) struct Tiering {
    tier: Tier,
    /// When it last changed, and whether upwards.
    changed: Option<(Instant, bool)>,
}

impl Tiering {
    pub fn new(settings: &Settings) -> Self {
        Self { tier: Tier::first(settings.interest), changed: None }
    }

    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// Follows the number of others within reach, and says whether the tier has changed.
    pub fn follow(&mut self, turn: &mut Turn, by: &Settings, entity: EntityId, crowd: u32) -> bool {
        let holds = turn.keeps(HOLD_TIER);
        let suits = |tier, from: u32| {
            let is_staying = holds && self.tier >= tier;
            u64::from(crowd) * 3 >= u64::from(from) * if is_staying { 2 } else { 3 }
        };
        let tiers = [(Tier::Gossip, by.gossip_from), (Tier::Bounded, by.bounded_from)];
        let tier = tiers.into_iter().find(|&(tier, from)| suits(tier, from));
        let tier = tier.map_or(Tier::Cell, |(tier, _)| tier);
        let is_up = tier > self.tier;
        let is_too_soon = |(at, was_up)| holds && was_up != is_up && turn.now() - at < DWELL;
        if by.interest != Interest::Auto
            || tier == self.tier
            || self.changed.is_some_and(is_too_soon)
        {
            return false;
        }
        (self.tier, self.changed) = (tier, Some((turn.now(), is_up)));
        turn.observe(Tiered { entity, tier });
        true
    }
}
