//! A controller runs on one peer, and moves with its state.

use sandtable_protocols::overlay::check::OneLeaseHolder;
use sandtable_sim::{Fault, PeerId};

use super::fixture::Fixture;

fn count(fixture: &mut Fixture, peer: u32) -> Option<u32> {
    let step = |count: &mut u32| {
        *count += 1;
        *count
    };
    fixture.with(peer, |world| world.run(7, step).unwrap())
}

#[test]
fn a_controller_goes_on_elsewhere_from_its_state() {
    let mut fixture = Fixture::of(3);
    fixture.sim.monitor(OneLeaseHolder::default());
    let voters = [1, 2, 3].map(|peer| PeerId(peer).address());
    (1..=3).for_each(|peer| fixture.with(peer, |world| world.stand_for(7, &voters)));
    fixture.wait("10s");
    let [first] = Vec::from_iter((1..=3).filter(|&peer| count(&mut fixture, peer).is_some()))[..]
    else {
        panic!("it should run on one peer")
    };
    assert_eq!(count(&mut fixture, first), Some(2));
    fixture.sim.fault(Fault::partition([PeerId(first)]).at("23s"));
    fixture.wait("20s");
    assert_eq!(count(&mut fixture, first), None);
    assert_eq!(Vec::from_iter((1..=3).filter_map(|peer| count(&mut fixture, peer))), [3]);
}
