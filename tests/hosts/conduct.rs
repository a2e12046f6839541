//! What an ordinary actix actor must not do fails the run, and says why.

use std::cell::OnceCell;
use std::rc::Rc;

use actix::prelude::*;
use sandtable::host::Mail;
use sandtable::{Fault, Outcome, Sim};

use crate::hosts::scripted::*;

#[test]
fn a_panic_fails_the_run_wherever_tokio_would_swallow_it() {
    let in_timer = || Scripted::starting(|ctx| _ = ctx.run_later(ms(5), |_, _| panic!("boom")));
    let culprits: [Box<dyn Fn() -> Scripted>; 6] = [
        Box::new(|| Scripted::starting(|_| panic!("boom"))),
        Box::new(in_timer),
        Box::new(|| Scripted::starting(|_| _ = actix::spawn(async { panic!("boom") }))),
        Box::new(|| Scripted::starting(|_| _ = tokio::spawn(async { panic!("boom") }))),
        Box::new(move || Scripted::starting(move |_| _ = in_timer().start())),
        Box::new(|| Scripted { on_start: None, on_stop: Some(Box::new(|_| panic!("boom"))) }),
    ];
    for culprit in culprits {
        let report = pair(move |_| culprit()).fault(Fault::crash(1).at("1s")).run();
        assert_panic(&report, &["peer 1 panicked: boom"]);
    }
    let mut sim = pair(|_| Scripted::default());
    sim.inject(KEEPER, Mail::to::<Keeper, _>(Double(u32::MAX, ms(5))));
    assert_panic(&sim.run(), &["peer 0 panicked: the double fits"]);
}

#[test]
fn a_way_round_the_network_fails_the_run() {
    let shared = Rc::new(OnceCell::<Addr<Keeper>>::new());
    let mut sim = Sim::new(1);
    sim.spawn_many_actix(2, move |site| {
        let keeper = shared.get_or_init(|| Keeper::new(site).start()).clone();
        Scripted::starting(move |_| keeper.do_send(Note(1)))
    });
    assert_panic(&sim.run(), &["peer 1", "reached peer 0 without the network"]);
}

#[test]
fn a_message_for_another_type_of_actor_fails_the_run() {
    let mut sim = pair(|_| Scripted::default());
    sim.inject(1, Mail::to::<Keeper, _>(Note(3)));
    assert_panic(&sim.run(), &["Note(3) was meant for a Keeper", "Scripted"]);
}

#[test]
fn a_peers_recipient_is_not_for_the_test() {
    let kept = Log::default();
    let log = kept.clone();
    let mut sim = pair(move |site| {
        log.borrow_mut().push(site.recipient::<Keeper, _>(KEEPER));
        Scripted::default()
    });
    sim.at("1s", move |_| kept.borrow()[0].do_send(Note(1)));
    assert_panic(&sim.run(), &["`sim.inject`"]);
}

#[test]
fn an_actor_that_never_rests_meets_the_event_budget() {
    let mut sim = pair(|_| {
        Scripted::running(async {
            loop {
                tokio::task::yield_now().await;
            }
        })
    });
    let report = sim.event_budget(1000).run();
    assert_eq!(report.outcome, Outcome::Stalled);
    assert!(report.violations[0].message.contains("peer 1 (Scripted)"), "{report}");
}

#[test]
#[should_panic = "run it from a plain `#[test]`"]
fn a_simulation_inside_a_runtime_is_refused() {
    System::new().block_on(async { drop(pair(|_| Scripted::default())) });
}
