//! The step barrier: when a region may take its next step, and what that step is.

use sandtable_sim::actor::Turn;

use super::safeguards::{
    ADOPT_ARRIVALS, RELEASE_DEPARTURES, SHARE_ONLY_REPLICATED, STEP_ONLY_FROM_REPLICATED,
    WAIT_FOR_NEIGHBOURS,
};
use super::store::{Copy, Store};
use super::{Plan, Region, State, Stepped, World};

/// A neighbour's state may be used once it is replicated, for only then can it not be lost.
pub(super) fn is_shareable<E>(turn: &Turn, copy: &Copy<E>) -> bool {
    copy.replicated || !turn.keeps(SHARE_ONLY_REPLICATED)
}

/// The states that a region's next step needs and this peer lacks, each as a region and a step.
pub(super) fn missing<'a, W: World>(
    turn: &'a Turn,
    plan: &Plan<W>,
    store: &'a Store<W::Entity>,
    region: Region,
) -> impl Iterator<Item = (Region, u32)> + use<'a, W> {
    let step = store.newest(region).map(|own| own.state.step).filter(|&step| step < plan.steps);
    let neighbours = plan.grid.around(region).filter(move |&other| other != region);
    let needed = neighbours.filter_map(move |other| Some((other, step?)));
    needed.filter(|&(other, step)| {
        !store.get(other, step).is_some_and(|copy| is_shareable(turn, copy))
    })
}

/// The step that a region can compute now, if any.
pub(super) fn ready_step<W: World>(
    turn: &Turn,
    plan: &Plan<W>,
    store: &Store<W::Entity>,
    region: Region,
) -> Option<u32> {
    let own = store.newest(region).filter(|own| own.state.step < plan.steps)?;
    let own_is_safe = own.replicated || !turn.keeps(STEP_ONLY_FROM_REPLICATED);
    let can_skip =
        |(other, step)| !turn.keeps(WAIT_FOR_NEIGHBOURS) && store.get(other, step).is_none();
    let all_here = missing(turn, plan, store, region).all(can_skip);
    (own_is_safe && all_here).then_some(own.state.step + 1)
}

/// Computes a step from the step before it, of the region and its neighbours.
///
/// A handover needs no message of its own: whoever is inside the region's bounds is its to move,
/// whichever region published them. So it happens exactly once, however messages fare.
pub(super) fn compute<W: World>(
    turn: &Turn,
    plan: &Plan<W>,
    store: &Store<W::Entity>,
    region: Region,
    step: u32,
) -> Stepped<W::Entity> {
    let (area, sight) = (plan.grid.area(region), plan.rules.perception());
    let (adopts, releases) = (turn.keeps(ADOPT_ARRIVALS), turn.keeps(RELEASE_DEPARTURES));
    let inputs = plan
        .grid
        .around(region)
        .filter_map(|other| store.get(other, step - 1).or(store.newest(other)));
    let expected = store.newest(region).map_or(0, |own| own.state.entities.len());
    let (mut stayers, mut arrivals) = (Vec::with_capacity(expected), Vec::new());
    let mut nearby = Vec::with_capacity(expected);
    for State { region: from, entities, .. } in inputs.map(|copy| &copy.state) {
        if *from == region && !releases {
            stayers.extend(entities.iter());
            continue;
        }
        let (taken, may_take) =
            if *from == region { (&mut stayers, true) } else { (&mut arrivals, adopts) };
        for entity in entities.iter().filter(|entity| area.is_near(W::position(entity), sight)) {
            if may_take && area.holds(W::position(entity)) {
                taken.push(entity);
            } else {
                nearby.push(entity.clone());
            }
        }
    }
    plan.rules.step(step, &in_id_order::<W>(&stayers, arrivals), &nearby)
}

/// Merges the few who arrive into the many who stay, and who are in order already.
fn in_id_order<W: World>(
    mut stayers: &[&W::Entity],
    mut arrivals: Vec<&W::Entity>,
) -> Vec<W::Entity> {
    let mut all = Vec::with_capacity(stayers.len() + arrivals.len());
    arrivals.sort_by_key(|arrival| W::id(arrival));
    for arrival in arrivals {
        let before;
        (before, stayers) =
            stayers.split_at(stayers.partition_point(|stayer| W::id(stayer) <= W::id(arrival)));
        all.extend(before.iter().copied().cloned());
        all.push(arrival.clone());
    }
    all.extend(stayers.iter().copied().cloned());
    all
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use sandtable_sim::actor::{Recorder, Shared};

    use super::*;
    use crate::world::store::Terms;

    /// Walkers on a strip of three regions, each 10 wide, who go 1 to the right each step.
    struct Walk;

    impl World for Walk {
        type Entity = (u64, f64);

        fn size(&self) -> [f64; 2] {
            [30.0, 1.0]
        }
        fn perception(&self) -> f64 {
            2.0
        }
        fn longest_move(&self) -> f64 {
            1.0
        }
        fn id(walker: &(u64, f64)) -> u64 {
            walker.0
        }
        fn position(walker: &(u64, f64)) -> [f64; 2] {
            [walker.1, 0.0]
        }
        fn step(&self, _: u32, own: &[(u64, f64)], nearby: &[(u64, f64)]) -> Stepped<(u64, f64)> {
            let moved = own.iter().map(|&(id, x)| (id, x + 1.0)).collect();
            Stepped::new(moved, Duration::from_secs(nearby.len() as u64))
        }
    }

    const MIDDLE: Region = Region { x: 1, y: 0 };

    fn state(x: u16, step: u32, walkers: &[(u64, f64)]) -> State<(u64, f64)> {
        State { region: Region { x, y: 0 }, step, entities: Shared::new(walkers.to_vec()) }
    }

    #[test]
    fn a_step_waits_for_every_neighbours_replicated_state_of_the_step_before() {
        let (plan, mut store) = (Plan::new(Walk, [3, 1], 9, 2).unwrap(), Store::new());
        let mut recorder = Recorder::<(), ()>::new();
        let mut put = |x, step, replicated| {
            let turn = &mut *recorder.context();
            store.put(turn, state(x, step, &[]), Terms { replicated, durable: true }, 2);
            ready_step(turn, &plan, &store, MIDDLE)
        };
        assert_eq!(put(1, 4, true), None);
        assert_eq!(put(0, 4, true), None);
        assert_eq!(put(2, 3, true), None);
        assert_eq!(put(2, 5, true), None);
        assert_eq!(put(2, 4, false), None);
        assert_eq!(put(2, 4, true), Some(5));
        assert_eq!(put(1, 5, false), None);
    }

    #[test]
    fn a_step_adopts_who_walked_in_releases_who_walked_out_and_sees_who_is_near() {
        let (plan, mut store) = (Plan::new(Walk, [3, 1], 9, 1).unwrap(), Store::new());
        let mut recorder = Recorder::<(), ()>::new();
        let turn = &mut *recorder.context();
        store.put(turn, state(0, 0, &[(5, 10.0), (6, 9.0), (7, 1.0)]), Terms::INPUT, 2);
        store.put(turn, state(1, 0, &[(1, 15.0), (2, 20.0)]), Terms::INPUT, 2);
        store.put(turn, state(2, 0, &[(3, 29.0)]), Terms::INPUT, 2);
        let stepped = compute(turn, &plan, &store, MIDDLE, 1);
        assert_eq!(stepped.entities, [(1, 16.0), (5, 11.0)]);
        assert_eq!(stepped.cost.as_secs(), 2, "walkers 2 and 6 are in sight");
    }
}
