//! Faults strike ordinary actix actors as they strike any peer.

use actix::clock::sleep;
use actix::prelude::*;
use sandtable::host::Site;
use sandtable::{Churn, Fault, Target, Trigger};

use crate::hosts::scripted::*;

/// Sends notes from a timer, a future, a task and a child at 100 ms, and from both `stopped`s.
fn talkative(site: &mut Site) -> Scripted {
    let keeper = site.recipient::<Keeper, _>(KEEPER);
    let say = move |number| {
        let keeper = keeper.clone();
        move || keeper.do_send(Note(number))
    };
    let later = |say: Box<dyn Fn()>| async move {
        sleep(ms(100)).await;
        say();
    };
    let [timer, future, task, child, stopped, child_stopped] = [1, 2, 3, 4, 5, 6].map(say);
    let child = Scripted {
        on_stop: Some(Box::new(move |_| child_stopped())),
        ..Scripted::running(later(Box::new(child)))
    };
    Scripted {
        on_stop: Some(Box::new(move |_| stopped())),
        ..Scripted::starting(move |ctx| {
            ctx.run_later(ms(100), move |_, _| timer());
            ctx.spawn(fut::wrap_future(later(Box::new(future))));
            actix::spawn(later(Box::new(task)));
            child.start();
        })
    }
}

fn heard(fault: Option<Fault>) -> Vec<(u32, u128)> {
    let mut sim = pair(talkative);
    fault.into_iter().for_each(|fault| _ = sim.fault(fault));
    sim.run().assert_pass();
    let mut heard = Vec::from_iter(notes(&sim).iter().map(|(note, at)| (*note, at.as_millis())));
    heard.sort();
    heard
}

/// The child stops once its future is done, since nobody holds its address.
fn all_at(millis: u128) -> Vec<(u32, u128)> {
    [1, 2, 3, 4, 6].map(|note| (note, millis)).into()
}

#[test]
fn a_crashed_peers_timers_futures_children_and_stopped_send_nothing() {
    assert_eq!(heard(None), all_at(110));
    assert_eq!(heard(Some(Fault::crash(1).at("50ms"))), []);
    assert_eq!(heard(Some(Fault::crash(1).at("50ms").lasting("10ms"))), all_at(170));
}

#[test]
fn a_peer_that_leaves_is_stopped_and_may_say_goodbye() {
    assert_eq!(heard(Some(Fault::leave(1).at("50ms"))), [(5, 60)]);
}

#[test]
fn a_paused_peers_timers_wait_for_it() {
    assert_eq!(heard(Some(Fault::pause(1).at("50ms").lasting("1s"))), all_at(1060));
    assert_eq!(heard(Some(Fault::slow(1, 1.0).lagging("7ms").at("50ms"))), all_at(117));
}

#[test]
fn a_crash_on_a_message_cuts_off_those_sent_after_it() {
    let mut sim = pair(|site| {
        let keepers = [0, 2, 0].map(|peer| site.recipient::<Keeper, _>(peer));
        Scripted::starting(move |_| (0..).zip(keepers).for_each(|(it, to)| to.do_send(Note(it))))
    });
    sim.spawn_actix(Keeper::new);
    sim.fault(Fault::crash(Target::sender()).on(Trigger::any_message().to(2)));
    assert_eq!(sim.run().network.sent, 2);
    assert_eq!(notes(&sim), [(0, ms(10))]);
}

#[test]
fn a_wrong_clock_is_reported_as_hitting_nothing() {
    let report = pair(talkative).fault(Fault::clock(1, 5_000_000, 0.1)).run();
    assert!(!report.faults[0].hit, "{report}");
}

#[test]
fn a_durable_value_outlives_crashes_until_a_wipe_and_no_crash_saves_one() {
    let mut sim = pair(|site| {
        let (keeper, starts) = (site.recipient::<Keeper, _>(KEEPER), site.durable::<u32>());
        *starts.borrow_mut() += 1;
        keeper.do_send(Note(*starts.borrow()));
        Scripted { on_start: None, on_stop: Some(Box::new(move |_| *starts.borrow_mut() += 10)) }
    });
    sim.fault(Fault::crash(1).at("1s").lasting("1ms"))
        .fault(Fault::leave(1).at("2s").lasting("1ms"));
    sim.fault(Fault::crash(1).at("3s").lasting("1ms").wiping()).run().assert_pass();
    assert_eq!(Vec::from_iter(notes(&sim).iter().map(|note| note.0)), [1, 2, 13, 1]);
}

#[test]
fn churn_and_joins_build_new_actors() {
    let mut sim = pair(|site| {
        site.recipient::<Keeper, _>(KEEPER).do_send(Note(site.peer().0));
        Scripted::default()
    });
    sim.churn(Churn::exponential("1s", "500ms").sparing([0]).until("20s"));
    let report = sim.fault(Fault::join(1).at("1s")).run();
    assert!(report.peers.arrivals > 10, "{report}");
    assert_eq!(notes(&sim).len() as u64, 1 + report.peers.arrivals);
    assert!(notes(&sim).iter().any(|note| note.0 == 2));
}
