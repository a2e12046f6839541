//! The soldiers that matter to one step of one region.

use super::grid::Grid;
use super::soldier::Soldier;
use super::vector::Vector;

/// Standing soldiers in id order, so that the grid breaks ties by id whichever region holds whom.
pub(super) struct Crowd<'a> {
    /// Each soldier and, if it is the region's own, its index among those.
    members: Vec<(&'a Soldier, Option<u32>)>,
    perception: f32,
}

impl<'a> Crowd<'a> {
    /// Those standing in `own`, and those standing in `nearby` whom they might see.
    pub fn gather(own: &'a [Soldier], nearby: &'a [Soldier], perception: f32) -> Self {
        let mut members = Vec::with_capacity(own.len());
        let standing = own.iter().zip(0..).filter(|(soldier, _)| soldier.is_standing());
        members.extend(standing.map(|(soldier, index)| (soldier, Some(index))));
        if !members.is_empty() && !nearby.is_empty() {
            let (low, high) = bounds(members.iter().map(|(soldier, _)| soldier.place()));
            // Differences, as in the search itself, so that rounding drops nobody it would find.
            let may_be_seen = |other: &&Soldier| {
                let (before, beyond) = (low - other.place(), other.place() - high);
                before.x.max(before.y).max(beyond.x.max(beyond.y)) < perception
                    && other.is_standing()
            };
            members.extend(nearby.iter().filter(may_be_seen).map(|other| (other, None)));
            members.sort_by_key(|(soldier, _)| soldier.id);
        }
        Self { members, perception }
    }

    /// Calls `visit` for each standing soldier of `own` with its index there, its nearest `most`
    /// neighbours by distance and then id, and the number of soldiers that it sees.
    pub fn survey(&self, most: usize, mut visit: impl FnMut(usize, &[&Soldier], usize)) {
        if self.members.is_empty() {
            return;
        }
        let places: Vec<Vector> = self.members.iter().map(|(soldier, _)| soldier.place()).collect();
        let mut neighbours = Vec::with_capacity(most);
        Grid::new(&places, self.perception).survey(
            |member| self.members[member].1.map(|index| index as usize),
            |index, sightings| {
                neighbours.clear();
                neighbours.extend(sightings.nearest(most).map(|member| self.members[member].0));
                visit(index, &neighbours, sightings.count());
            },
        );
    }
}

/// The least and the greatest corner of the box around some places on the map.
fn bounds(places: impl Iterator<Item = Vector>) -> (Vector, Vector) {
    let (mut low, mut high) = (Vector::new(f32::MAX, f32::MAX), Vector::ZERO);
    for place in places {
        low = Vector::new(low.x.min(place.x), low.y.min(place.y));
        high = Vector::new(high.x.max(place.x), high.y.max(place.y));
    }
    (low, high)
}
