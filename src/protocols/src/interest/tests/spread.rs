//! Maps of units, zones, and distributed matching of awkward regions under chaos.

use std::sync::Arc;

use sandtable_sim::actor::PeerId;
use sandtable_sim::{Chaos, Sim};

use super::awkward::Awkward;
use crate::interest::check::MatchesExact;
use crate::interest::map::UnitMap;
use crate::interest::*;

struct Recorded(Vec<Vec<Entry<3>>>);

impl Source<3> for Recorded {
    fn steps(&self) -> u32 {
        self.0.len() as u32
    }

    fn share(&self, step: u32, share: u32, shares: u32) -> Vec<Entry<3>> {
        self.0[step as usize].iter().filter(|it| it.1 as u32 % shares == share).copied().collect()
    }
}

#[test]
fn every_variant_equals_brute_force_while_units_move_under_faults() {
    let variants = [Variant::Sim, Variant::Dim, Variant::AltDim, Variant::DimNoBalancing];
    for seed in 0..60 {
        let mut world = Awkward::<3>::new(seed, 30);
        let steps = (0..15).map(|_| {
            world.edits();
            world.regions.iter().map(|(&(role, id), &region)| (role, id, region)).collect()
        });
        let source = Arc::new(Recorded(steps.collect()));
        let units = Units::new(Region::around([0.0; 3], 12.0), [6, 4, 2]).unwrap();
        let mut config = MatchingConfig::new(source.clone(), units);
        config.variant = variants[seed as usize % 4];
        let (mut sim, config) = (Sim::new(seed), Arc::new(config));
        sim.network().loss(0.05);
        sim.spawn_many(5, move |birth| MatchingPeer::new(birth, &config));
        sim.chaos(Chaos::until("20s").wiping().for_good().aimed_at("Moved", 8));
        sim.monitor(MatchesExact::new(source)).deadline("1h").run().assert_pass();
    }
}

#[test]
fn dim_gives_to_the_idlest_peer_and_altdim_to_the_idlest_neighbour() {
    let units = Units::new(Region::new([0.0..6.0]), [6]).unwrap();
    let peers = [0, 1, 2].map(|peer| PeerId(peer).address());
    let balanced = |variant| {
        let mut map = UnitMap::even(&units, &peers);
        map.balance(variant, &units, &peers, &[50, 40, 10, 10, 5, 5]);
        (map.isolated(&units), Vec::from_iter(map.0.into_iter().map(|it| PeerId::at(it).0)))
    };
    assert_eq!(balanced(Variant::DimNoBalancing), (0, vec![0, 0, 1, 1, 2, 2]));
    assert_eq!(balanced(Variant::Dim), (2, vec![0, 2, 1, 1, 2, 2]));
    assert_eq!(balanced(Variant::AltDim), (1, vec![0, 1, 1, 1, 2, 2]));
}

#[test]
fn zones_deliver_needless_updates_and_miss_wanted_ones() {
    let zones = Units::new(Region::new([0.0..20.0]), [2]).unwrap();
    let update = |id, at| (Role::Update, id, Region::around([at], 0.5));
    let listener = (Role::Subscription, 0, Region::new([5.0..12.0]));
    let regions = [listener, update(1, 1.0), update(2, 6.0), update(3, 11.0), update(4, 19.0)];
    let shares = |zoning| {
        let mut accuracy = Accuracy::default();
        accuracy.add(zoning, &zones, &regions, &brute_force(regions).repeat(2));
        (accuracy.delivered, accuracy.needless(), accuracy.missed())
    };
    assert_eq!([Zoning::Seamed, Zoning::Seamless].map(shares), [(2, 0.5, 0.5), (4, 0.5, 0.0)]);
}
