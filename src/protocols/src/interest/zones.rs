//! Filtering by zones: the cheap baselines that matching by auras improves on.

use std::collections::{BTreeMap, BTreeSet};

use super::{Entry, Pair, Role, Units};

/// Who hears an update, which is published in the zone that holds the middle of its region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Zoning {
    /// The subscribers whose own middle is in that zone.
    Seamed,
    /// The subscribers whose region reaches into that zone.
    Seamless,
}

/// Counts of deliveries by zones, against those that auras ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct Accuracy {
    /// The pairs that overlap.
    pub wanted: u64,
    /// The updates that zones deliver.
    pub delivered: u64,
    /// The deliveries that were wanted.
    pub useful: u64,
}

impl Accuracy {
    /// The share of deliveries that nobody wanted.
    pub fn needless(&self) -> f64 {
        (self.delivered - self.useful) as f64 / self.delivered.max(1) as f64
    }

    /// The share of wanted updates that were not delivered.
    pub fn missed(&self) -> f64 {
        (self.wanted - self.useful) as f64 / self.wanted.max(1) as f64
    }

    /// Adds a step, given its regions and the pairs among them that overlap.
    pub(crate) fn add<const D: usize>(
        &mut self,
        zoning: Zoning,
        zones: &Units<D>,
        regions: &[Entry<D>],
        pairs: &[Pair],
    ) {
        let (mut published, mut zone_of) = (vec![0; zones.count() as usize], BTreeMap::new());
        for (_, id, region) in regions.iter().filter(|(role, ..)| *role == Role::Update) {
            let cell = zones.cell_of_middle(region);
            published[zones.number(cell) as usize] += 1;
            zone_of.insert(*id, cell);
        }
        let mut heard_by = BTreeMap::new();
        for (_, id, region) in regions.iter().filter(|(role, ..)| *role == Role::Subscription) {
            let heard = match zoning {
                Zoning::Seamed => zones.cell_of_middle(region).into(),
                Zoning::Seamless => zones.block_of(region),
            };
            self.delivered += zones.within(heard).map(|zone| published[zone as usize]).sum::<u64>();
            heard_by.insert(*id, heard);
        }
        let is_delivered = |pair: &&Pair| {
            let both = heard_by.get(&pair.subscription).zip(zone_of.get(&pair.update));
            both.is_some_and(|(heard, &zone)| heard.contains(zone))
        };
        // A run with a safeguard off may report a pair twice.
        let pairs = BTreeSet::from_iter(pairs);
        self.wanted += pairs.len() as u64;
        self.useful += pairs.into_iter().filter(is_delivered).count() as u64;
    }
}
