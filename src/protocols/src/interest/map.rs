//! The map of work units to peers, and the balancing that changes it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sandtable_sim::actor::Address;
use serde::{Deserialize, Serialize};

use super::Units;

/// A peer is overloaded when its load is over the mean by more than one part in this many.
const TOLERANCE: u64 = 10;

/// How matching is spread over peers.
///
/// ```
/// # use std::sync::Arc;
/// use sandtable::interest::{MatchingConfig, Movement, Units, Variant};
///
/// let mut config = MatchingConfig::new(Arc::new(Movement::uniform(1, 40, 5)), Units::WHOLE);
/// assert_eq!(config.variant, Variant::Dim);
/// config.variant = Variant::AltDim;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Variant {
    /// One peer matches everything in one unit. The others stand by.
    Sim,
    /// An overloaded peer gives units to the least loaded peer.
    Dim,
    /// An overloaded peer gives units to the least loaded peer that holds one next to them.
    AltDim,
    /// Units move only when peers come and go.
    #[serde(rename = "dim-nolb")]
    DimNoBalancing,
}

/// Each unit's holder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct UnitMap(pub Vec<Address>);

impl UnitMap {
    /// Gives each peer a compact block, all of the same size to within one unit.
    pub fn even<const D: usize>(units: &Units<D>, peers: &[Address]) -> Self {
        let mut map = Self(vec![peers[0]; units.count() as usize]);
        map.divide(units, &mut Vec::from_iter(0..units.count()), peers);
        map
    }

    fn divide<const D: usize>(&mut self, units: &Units<D>, some: &mut [u32], peers: &[Address]) {
        if let [peer] = peers {
            return some.iter().for_each(|&unit| self.0[unit as usize] = *peer);
        }
        let length = |&axis: &usize| {
            let places = || some.iter().map(|&unit| units.cell(unit)[axis]);
            places().max().unwrap_or(0) - places().min().unwrap_or(0)
        };
        let longest = (0..D).max_by_key(length).unwrap_or(0);
        some.sort_unstable_by_key(|&unit| (units.cell(unit)[longest], unit));
        let (first, second) = peers.split_at(peers.len() / 2);
        let (low, high) = some.split_at_mut(some.len() * first.len() / peers.len());
        self.divide(units, low, first);
        self.divide(units, high, second);
    }

    fn held_by(&self, peer: Address) -> impl Iterator<Item = u32> {
        (0..).zip(&self.0).filter(move |&(_, &holder)| holder == peer).map(|(unit, _)| unit)
    }

    /// Each of these peers, which are in order, with its count of units.
    fn counts(&self, peers: &[Address]) -> Vec<(Address, u32)> {
        let mut counts = Vec::from_iter(peers.iter().map(|&peer| (peer, 0)));
        let places = self.0.iter().filter_map(|holder| peers.binary_search(holder).ok());
        places.for_each(|place| counts[place].1 += 1);
        counts
    }

    /// Gives the units of each peer that has gone to the remaining peer that has fewest.
    pub fn hand_over(&mut self, remaining: &[Address]) {
        while let Some(&gone) = self.0.iter().find(|it| remaining.binary_search(it).is_err()) {
            let successor = self.counts(remaining).into_iter().min_by_key(|&(_, count)| count);
            let Some((successor, _)) = successor else { return };
            self.0
                .iter_mut()
                .filter(|holder| **holder == gone)
                .for_each(|holder| *holder = successor);
        }
    }

    /// Gives a peer that has no units half of those of the peer that has most.
    pub fn split_for<const D: usize>(&mut self, units: &Units<D>, peers: &[Address], new: Address) {
        if !self.0.contains(&new)
            && let Some((busiest, _)) =
                self.counts(peers).into_iter().max_by_key(|&(_, count)| count)
        {
            self.divide(units, &mut Vec::from_iter(self.held_by(busiest)), &[new, busiest]);
        }
    }

    /// The count of units that have neighbours, all of them on other peers.
    pub fn isolated<const D: usize>(&self, units: &Units<D>) -> u32 {
        let holder = |unit: u32| self.0[unit as usize];
        let is_alone = |&unit: &u32| units.neighbours(unit).all(|it| holder(it) != holder(unit));
        (0..units.count()).filter(|unit| units.count() > 1 && is_alone(unit)).count() as u32
    }

    /// Has each overloaded peer give away one unit, and lists the units with their old holders.
    pub fn balance<const D: usize>(
        &mut self,
        variant: Variant,
        units: &Units<D>,
        peers: &[Address],
        loads: &[u64],
    ) -> Vec<(u32, Address)> {
        if !matches!(variant, Variant::Dim | Variant::AltDim) {
            return Vec::new();
        }
        let mut totals = BTreeMap::from_iter(peers.iter().map(|&peer| (peer, 0)));
        self.0.iter().zip(loads).for_each(|(&peer, load)| *totals.entry(peer).or_default() += load);
        let mean = loads.iter().sum::<u64>() / peers.len() as u64;
        let mut givers =
            Vec::from_iter(peers.iter().filter(|it| totals[it] > mean + mean / TOLERANCE));
        givers.sort_by_key(|peer| Reverse(totals[peer]));
        let mut moves = Vec::new();
        for &giver in givers {
            let idlest = peers.iter().copied().min_by_key(|peer| totals[peer]);
            let offers = self.held_by(giver).flat_map(|unit| {
                let beside = units.neighbours(unit).map(|it| self.0[it as usize]);
                let takers = beside.filter(move |_| variant == Variant::AltDim);
                takers.chain(idlest.filter(|_| variant == Variant::Dim)).map(move |it| (unit, it))
            });
            let after = |unit: u32, taker| {
                let load = loads[unit as usize];
                (totals[&giver] - load).max(totals[&taker] + load)
            };
            // A unit is rebuilt where it lands, so a small gain is not worth a move.
            let worthwhile = offers.filter(|&(unit, taker)| {
                peers.contains(&taker)
                    && after(unit, taker) + mean / (2 * TOLERANCE) < totals[&giver]
            });
            let best = worthwhile.min_by_key(|&(unit, taker)| (totals[&taker], after(unit, taker)));
            if let Some((unit, taker)) = best {
                totals.entry(giver).and_modify(|total| *total -= loads[unit as usize]);
                totals.entry(taker).and_modify(|total| *total += loads[unit as usize]);
                self.0[unit as usize] = taker;
                moves.push((unit, giver));
            }
        }
        moves
    }
}
