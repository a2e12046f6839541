//! What a disk keeps through crashes, leaves and wipes.

use std::collections::BTreeSet;

use sandtable_sim::Fault;

use crate::probe::*;

/// The keys left after the faults, of one write that was synced and two that were not.
fn survivors(seed: u64, faults: &[Fault]) -> String {
    let mut sim = seeded_probes(seed, 1);
    faults.iter().for_each(|fault| _ = sim.fault(fault.clone()));
    sim.act(0, 0, |ctx| {
        ctx.disk().write("a", 1_u32);
        ctx.disk().sync();
        ctx.disk().write("b", 2_u32);
        ctx.disk().write("c", 3_u32);
    });
    assert!(sim.run_for("5s"));
    sim.call(0, |_: &mut Probe, ctx| ctx.disk().keys().concat()).unwrap()
}

fn outcomes(faults: &[Fault]) -> Vec<String> {
    Vec::from_iter(BTreeSet::from_iter((0..40).map(|seed| survivors(seed, faults))))
}

#[test]
fn a_crash_keeps_synced_writes_and_may_lose_any_other() {
    assert_eq!(outcomes(&[Fault::crash(0).at("1s").lasting("1s")]), ["a", "ab", "abc", "ac"]);
}

#[test]
fn a_leave_keeps_every_write() {
    assert_eq!(outcomes(&[Fault::leave(0).at("1s").lasting("1s")]), ["abc"]);
}

#[test]
fn a_wipe_clears_everything() {
    assert_eq!(outcomes(&[Fault::crash(0).at("1s").lasting("1s").wiping()]), [""]);
    assert_eq!(outcomes(&[Fault::leave(0).at("1s").lasting("1s").wiping()]), [""]);
    assert_eq!(outcomes(&[Fault::crash(0).at("1s"), Fault::restart(0).at("2s").wiping()]), [""]);
}

#[test]
fn a_wiping_restart_leaves_a_running_peer_alone() {
    assert_eq!(outcomes(&[Fault::restart(0).at("2s").wiping()]), ["abc"]);
}

#[test]
fn reads_see_the_last_write_or_removal_of_their_own_peer() {
    let mut sim = probes(2);
    let read = sim.call(0, |_: &mut Probe, ctx| {
        let disk = ctx.disk();
        disk.write("kept", 1_u32);
        disk.write("gone", 2_u32);
        disk.sync();
        disk.write("kept", 3_u32);
        disk.remove("gone");
        ["kept", "gone"].map(|key| disk.read::<u32>(key))
    });
    assert_eq!(read, Some([Some(3), None]));
    assert_eq!(sim.call(1, |_: &mut Probe, ctx| ctx.disk().read::<u32>("kept")), Some(None));
}
