//! The grid finds what brute force finds.

use fearless_simd::{Level, Simd, dispatch};
use sandtable_sim::actor::Rng;

use super::*;
use crate::crowd::Crowd;
use crate::nearest::Search;
use crate::simd::flagged;

/// The ids of the nearest `most`, and the number in sight.
fn brute_force(all: &[Soldier], one: &Soldier, radius: f32, most: usize) -> (Vec<u32>, usize) {
    let others = all.iter().filter(|other| other.id != one.id && other.is_standing());
    let mut seen: Vec<_> = others
        .map(|other| ((other.place() - one.place()).length_squared(), other.id))
        .filter(|&(distance_squared, _)| distance_squared < radius * radius)
        .collect();
    seen.sort_by(|a, b| a.partial_cmp(b).unwrap());
    (seen.iter().take(most).map(|&(_, id)| id).collect(), seen.len())
}

/// Notes the same for each of the crowd's own soldiers.
fn survey(
    simd: impl Simd,
    crowd: &Crowd,
    mut search: Search,
    found: &mut [Option<(Vec<u32>, usize)>],
) {
    for run in crowd.runs() {
        let (viewers, (indices, is_own)) =
            (crowd.starting_at(simd, run.slots.start), crowd.own_in(simd, &run));
        let in_sight = search.look(crowd, &run, &viewers, is_own);
        for lane in flagged(is_own) {
            let slots = search.ranks().iter().map(|slots| slots[lane]);
            let others = slots.take_while(|&slot| slot != viewers.slot[lane]);
            let ids = others.map(|slot| crowd.soldier(slot as usize).id).collect();
            assert!(
                found[indices[lane] as usize].replace((ids, in_sight[lane] as usize)).is_none()
            );
        }
    }
}

fn assert_grid_agrees(all: &[Soldier], radius: f32) {
    let (nearby, own): (Vec<_>, Vec<_>) = all.iter().partition(|one| one.id % 3 == 0);
    for most in [1, 6, 7, 8, 9, 1000] {
        let mut found = vec![None; own.len()];
        let (crowd, search) = (Crowd::gather(&own, &nearby, radius), Search::new(radius, most));
        dispatch!(Level::new(), simd => survey(simd, &crowd.unwrap(), search, &mut found));
        for (one, found) in own.iter().zip(found) {
            let expected = one.is_standing().then(|| brute_force(all, one, radius, most));
            assert_eq!(found, expected, "the nearest {most} within {radius} of {one:?}");
        }
    }
}

/// Three hundred soldiers, a tenth of them fallen.
fn scatter(mut coordinate: impl FnMut(&mut Rng) -> f32) -> Vec<Soldier> {
    let mut rng = Rng::keyed(1, "scatter", []);
    let place = |id| Soldier {
        health: rng.below(10) as u16,
        ..soldier(id, coordinate(&mut rng), coordinate(&mut rng))
    };
    (0..300).map(place).collect()
}

#[test]
fn in_crowds_dense_and_sparse() {
    for side in [0.0, 5.0, 40.0, 150.0, 2000.0] {
        assert_grid_agrees(&scatter(|rng| rng.unit() as f32 * side), 10.0);
    }
}

#[test]
fn on_the_edges_of_cells_with_many_ties() {
    for radius in [0.1, 0.3, 10.0] {
        assert_grid_agrees(&scatter(|rng| rng.below(16) as f32 * radius / 2.0), radius);
    }
}

/// The quick search cannot tell these distances apart.
#[test]
fn when_distances_differ_only_in_their_last_bits() {
    let near_a_lattice = |rng: &mut Rng| rng.below(18) as f32 * 3.0 + rng.below(4) as f32 * 4e-6;
    assert_grid_agrees(&scatter(near_a_lattice), 10.0);
}

/// A grid with a slot for every cell would need a million million of them here.
#[test]
fn in_the_corners_of_the_largest_map_with_the_shortest_sight() {
    let in_a_corner = |rng: &mut Rng| rng.below(2) as f32 * 99_999.5 + rng.unit() as f32 * 0.4;
    assert_grid_agrees(&scatter(in_a_corner), 0.1);
}
