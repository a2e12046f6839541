//! The report says whether each fault hit anything, and impossible faults are refused.

use sandtable_sim::{Fault, Target, Trigger};

use crate::probe::*;

#[test]
fn a_fault_that_hits_nothing_is_flagged_with_the_reason() {
    let cases = [
        (Fault::crash(Target::role(|_| Vec::new())), "no peer fitted"),
        (Fault::partition(2), "touched no message"),
        (Fault::hold(2), "touched no message"),
        (Fault::loss(1, 0.0), "touched no message"),
        (Fault::delay(2, "1s", "1s"), "touched no message"),
        (Fault::crash(0).at("1h"), "had ended by then"),
        (Fault::drop_message(Trigger::message_named("Pong")), "never came"),
        (Fault::restart(0), "up already"),
        (Fault::resume(0), "not paused"),
        (Fault::repair(0), "nothing to undo"),
        (Fault::release(0), "nothing to undo"),
        (Fault::slow(0, 2.0), "no compute"),
    ];
    for (fault, reason) in cases {
        let mut sim = probes(3);
        sim.fault(fault).stop_at("1s").notes(0, 1, [100]);
        let report = sim.finish();
        let fault = &report.faults[0];
        assert!(!fault.hit && fault.missed_because.unwrap().contains(reason), "{fault}");
        assert!(report.to_string().contains("HIT NOTHING"));
    }
}

#[test]
fn a_fault_that_hits_is_reported_with_its_verb_and_time() {
    let cases = [
        ("crash", Fault::crash(0)),
        ("leave", Fault::leave(0)),
        ("join", Fault::join(1)),
        ("pause", Fault::pause(0)),
        ("slow", Fault::slow(0, 1.0).lagging("1ms")),
        ("clock", Fault::clock(0, 1, 0.0)),
        ("partition", Fault::partition(0)),
        ("hold", Fault::hold(0)),
        ("loss", Fault::loss(0, 1.0)),
        ("delay", Fault::delay(0, "1s", "2s")),
    ];
    for (verb, fault) in cases {
        let mut sim = probes(2);
        sim.fault(fault.at("50ms")).notes(0, 1, [100]);
        let fault = sim.finish().faults.remove(0);
        assert_eq!((fault.verb, fault.hit, fault.missed_because), (verb, true, None));
        assert_eq!(fault.at.unwrap().as_secs_f64(), 0.05);
    }
}

#[test]
fn an_impossible_fault_is_an_error_that_names_its_key() {
    let named = || Trigger::message_named("Note");
    let cases = [
        ("peers", Fault::crash(2)),
        ("peers", Fault::crash(0..0)),
        ("towards", Fault::partition(0).towards([7])),
        ("towards", Fault::crash(0).towards([1])),
        ("direction", Fault::pause(0).inbound()),
        ("wipe", Fault::pause(0).wiping()),
        ("lag", Fault::crash(0).lagging("1s")),
        ("for", Fault::join(1).lasting("1s")),
        ("count", Fault::join(0)),
        ("factor", Fault::slow(0, 0.0)),
        ("drift", Fault::clock(0, 0, -1.0)),
        ("loss", Fault::loss(0, 2.0)),
        ("random", Fault::crash(Target::random(0))),
        ("role", Fault::crash(Target::sender())),
        ("times", Fault::crash(0).times(2)),
        ("times", Fault::partition(0).every("1ns").times(u32::MAX)),
        ("every", Fault::crash(0).every("1s")),
        ("on", Fault::drop_message(named().after("1s"))),
        ("on", Fault::drop_message(Trigger::message(|_: &String| true))),
        ("on.nth", Fault::drop_message(named().nth(0))),
        ("on.from", Fault::drop_message(named().from(2))),
    ];
    for (key, fault) in cases {
        let error = probes(2).fault(fault).validate().unwrap_err().to_string();
        assert!(error.contains(&format!("fault[0].{key}")), "{key}: {error}");
    }
}
