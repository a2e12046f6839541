//! Counts the copies that a peer gets, and keeps the probabilities that stimuli have raised.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use sandtable_sim::actor::{Address, Instant, PeerId, Roster, Turn};

use super::{Adaptation, Boosting};

/// The most entries in any of the tables. More are ignored until there is room again.
const MOST_ENTRIES: usize = 1 << 20;

pub(super) struct Adaptive {
    pub settings: Adaptation,
    baseline: f64,
    /// The creators known from the start, and those heard of since.
    roster: Roster,
    newcomers: BTreeSet<Address>,
    /// This period's copies, by creator and forwarder.
    copies: FxHashMap<(Address, Address), u32>,
    /// By creator and receiver, as far as the algorithm tells them apart.
    boosts: FxHashMap<(Address, Address), Boost>,
}

#[derive(Clone, Copy)]
struct Boost {
    since: Instant,
    /// How far above the baseline the probability was then.
    height: f64,
}

impl Adaptive {
    pub fn new(baseline: f64, settings: Adaptation, roster: Roster) -> Self {
        Self {
            settings,
            baseline,
            roster,
            newcomers: BTreeSet::new(),
            copies: FxHashMap::default(),
            boosts: FxHashMap::default(),
        }
    }

    pub fn count_copy(&mut self, creator: Address, forwarder: Address) {
        if self.copies.len() < MOST_ENTRIES {
            *self.copies.entry((creator, forwarder)).or_default() += 1;
        }
    }

    /// Ends a period. Gives each creator that was missed, with the neighbour to stimulate.
    pub fn review(&mut self, turn: &mut Turn, neighbours: &[Address]) -> Vec<(Address, Address)> {
        let (now, length) = (turn.now(), self.settings.length);
        self.boosts.retain(|_, boost| now - boost.since < length);
        let copies = BTreeMap::from_iter(self.copies.drain());
        let heard = copies.keys().map(|&(creator, _)| creator);
        let room = MOST_ENTRIES - self.newcomers.len();
        self.newcomers.extend(heard.filter(|&creator| !self.roster.contains(creator)).take(room));

        let (me, enough) = (turn.me(), self.settings.threshold * self.settings.expected);
        let creators = self.roster.iter().chain(self.newcomers.iter().copied());
        let missed = creators.filter(|&creator| creator != me).filter_map(|creator| {
            let forwarders =
                copies.range((creator, PeerId(0).address())..=(creator, Address::OUTSIDE));
            if forwarders.clone().map(|(_, &count)| f64::from(count)).sum::<f64>() >= enough {
                return None;
            }
            let forwarders = forwarders.filter(|((_, peer), _)| neighbours.contains(peer));
            let most = forwarders.clone().map(|(_, count)| count).max();
            let best = forwarders.filter(|&(_, count)| Some(count) == most);
            let best = Vec::from_iter(best.map(|(&(_, peer), _)| peer));
            Some((creator, *turn.rng().pick(if best.is_empty() { neighbours } else { &best })?))
        });
        missed.collect()
    }

    pub fn stimulate(&mut self, now: Instant, creator: Address, receiver: Address) {
        let raised = (self.probability(now, creator, receiver) + self.settings.magnitude).min(1.0);
        let key = self.key(creator, receiver);
        if self.boosts.len() < MOST_ENTRIES || self.boosts.contains_key(&key) {
            self.boosts.insert(key, Boost { since: now, height: raised - self.baseline });
        }
    }

    pub fn probability(&self, now: Instant, creator: Address, receiver: Address) -> f64 {
        let Some(boost) = self.boosts.get(&self.key(creator, receiver)) else {
            return self.baseline;
        };
        let faded = (now - boost.since).div_duration_f64(self.settings.length);
        self.baseline + boost.height * (1.0 - faded).max(0.0)
    }

    fn key(&self, creator: Address, receiver: Address) -> (Address, Address) {
        const ANY: Address = Address::OUTSIDE;
        match self.settings.boosting {
            Boosting::Receiver => (ANY, receiver),
            Boosting::Creator => (creator, ANY),
            Boosting::Pair => (creator, receiver),
        }
    }
}
