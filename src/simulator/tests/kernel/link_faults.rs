//! Faults that add loss or delay.

use sandtable_sim::Fault;

use crate::probe::*;

#[test]
fn a_spell_of_loss_drops_its_share_of_its_peers_messages_while_it_lasts() {
    let mut sim = probes(3);
    sim.fault(Fault::loss(1, 0.5).at("1s").lasting("2s"));
    sim.notes(0, 1, 0..4000);
    sim.notes(0, 2, 0..4000);
    let (during, outside): (Vec<u32>, Vec<u32>) =
        sim.heard(1).into_iter().partition(|sent| (1000..=3000).contains(sent));
    assert_near(during.len() as f64, 1000.0, 70.0);
    assert_eq!((outside.len(), sim.heard(2).len()), (1999, 4000));
}

#[test]
fn a_spell_of_loss_also_strikes_among_its_peers() {
    let mut sim = probes(2);
    sim.fault(Fault::loss([0, 1], 1.0)).notes(0, 1, [1]);
    assert!(sim.heard(1).is_empty());
}

#[test]
fn a_spell_of_delay_adds_its_range() {
    let mut sim = probes(2);
    sim.fault(Fault::delay(1, "100ms", "200ms")).notes(0, 1, 1..2000);
    let delays = sim.delays(1);
    assert!(delays.iter().all(|delay| (110.0..210.0).contains(delay)));
    assert_near(mean(&delays), 160.0, 3.0);
}

#[test]
fn spells_of_delay_add_up_keep_their_direction_and_end() {
    let mut sim = probes(2);
    sim.fault(Fault::delay(1, "100ms", "100ms").inbound().lasting("1s"));
    sim.fault(Fault::delay(1, "5ms", "5ms").lasting("2s"));
    sim.notes(0, 1, [500, 1500, 2500]);
    sim.notes(1, 0, [500]);
    assert_eq!((sim.delays(1), sim.delays(0)), (vec![115.0, 15.0, 10.0], vec![15.0]));
}
