//! Messages, requests and timers of ordinary actix actors.

use std::time::Duration;

use actix::clock::{Instant, sleep};
use actix::prelude::*;
use sandtable::host::Mail;
use sandtable::trace::Trace;
use sandtable::{Fault, Outcome, Sim, Trigger};

use crate::hosts::scripted::*;

type Answer = (Result<u32, MailboxError>, Duration);

/// Peer 1 asks once, and waits for up to a second.
fn ask(wait: Duration, plan: impl FnOnce(&mut Sim<Mail>)) -> Vec<Answer> {
    let answers = Log::default();
    let log = answers.clone();
    let mut sim = pair(move |site| {
        let (keeper, log) = (site.recipient::<Keeper, _>(KEEPER), log.clone());
        Scripted::running(async move {
            let asked = Instant::now();
            let answer = keeper.send(Double(21, wait)).timeout(ms(1000)).await;
            log.borrow_mut().push((answer, asked.elapsed()));
        })
    });
    plan(&mut sim);
    sim.run().assert_pass();
    answers.take()
}

#[test]
fn a_request_and_its_reply_each_cross_the_network() {
    assert_eq!(ask(ms(0), |_| {}), [(Ok(42), ms(20))]);
    assert_eq!(ask(ms(300), |_| {}), [(Ok(42), ms(320))]);
    assert_eq!(ask(ms(0), |sim| _ = sim.network().duplicate(1.0)), [(Ok(42), ms(20))]);
}

#[test]
fn a_lost_request_or_reply_looks_like_a_timeout() {
    let faults = [
        Fault::drop_message(Trigger::message_named("Double")),
        Fault::drop_message(Trigger::message_named("Reply")),
        Fault::drop_message(Trigger::message(|mail: &Mail| mail.get::<Double>().is_some())),
        Fault::partition(0).at("5ms"),
        Fault::crash(0).at("5ms"),
        Fault::crash(0).at("100ms").lasting("1ms"),
    ];
    for fault in faults {
        let answers = ask(ms(300), |sim| _ = sim.fault(fault.clone()));
        assert_eq!(answers, [(Err(MailboxError::Timeout), ms(1000))], "{fault:?}");
    }
}

#[test]
fn a_reply_to_an_earlier_life_finds_no_caller() {
    let restart = Fault::crash(1).at("100ms").lasting("100ms");
    assert_eq!(ask(ms(300), |sim| _ = sim.fault(restart)), [(Ok(42), ms(320))]);
}

#[test]
fn timers_run_on_the_simulated_clock_and_idle_time_is_free() {
    const MONTH: Duration = Duration::from_secs(30 * 86_400);
    let mut sim = pair(|site| {
        let keeper = site.recipient::<Keeper, _>(KEEPER);
        Scripted::starting(move |ctx| {
            let [later, often] = [(); 2].map(|()| keeper.clone());
            ctx.run_later(MONTH, move |_, _| later.do_send(Note(2)));
            let ticking = ctx.run_interval(ms(100), move |_, _| often.do_send(Note(1)));
            ctx.run_later(ms(250), move |_, ctx| _ = ctx.cancel_future(ticking));
        })
    });
    let report = sim.run();
    assert_eq!(notes(&sim), [(1, ms(110)), (1, ms(210)), (2, MONTH + ms(10))]);
    assert_eq!((report.outcome, report.events), (Outcome::Pass, 9));
    assert_eq!(report.simulated.as_nanos(), (MONTH + ms(10)).as_nanos() as u64);
}

#[test]
fn the_clock_is_exact_and_a_timer_is_never_early() {
    let mut sim = pair(|site| {
        let keeper = site.recipient::<Keeper, _>(KEEPER);
        Scripted::running(async move {
            keeper.do_send(Note(0));
            sleep(Duration::from_micros(1001)).await;
            keeper.do_send(Note(1));
        })
    });
    sim.network().latency("1234ns");
    sim.run().assert_pass();
    let latency = Duration::from_nanos(1234);
    assert_eq!(notes(&sim), [(0, latency), (1, ms(2) + latency)]);
}

#[test]
fn a_run_that_has_fallen_silent_can_be_driven_on() {
    let mut sim = pair(|_| Scripted::default());
    assert!(!sim.run_until(|_| false));
    sim.run_for("5s");
    sim.spawn_actix(|_| Scripted::running(sleep(ms(7))));
    assert!(sim.run_until(|view| view.now().as_secs_f64() > 5.0));
    assert_eq!(sim.now().as_secs_f64(), 5.007);
}

#[test]
fn a_deadline_tells_peers_that_tick_from_silent_ones() {
    let ticking = || Scripted::starting(|ctx| _ = ctx.run_interval(ms(700), |_, _| {}));
    assert_eq!(pair(move |_| ticking()).deadline("1s").run().outcome, Outcome::Stalled);
    assert_eq!(pair(|_| Scripted::default()).deadline("1s").run().outcome, Outcome::Pass);
}

#[test]
fn no_burst_fills_a_mailbox() {
    let answered = Log::default();
    let log = answered.clone();
    let mut sim = pair(move |site| {
        let (notes, log) = (site.recipient::<Keeper, _>(KEEPER), log.clone());
        let doubles = site.recipient::<Keeper, _>(KEEPER);
        Scripted::running(async move {
            (0..100).for_each(|number| notes.try_send(Note(number)).unwrap());
            for request in Vec::from_iter((0..100).map(|it| doubles.send(Double(it, ms(5))))) {
                let double = request.await.unwrap();
                log.borrow_mut().push(double);
            }
        })
    });
    sim.run().assert_pass();
    assert!(notes(&sim).iter().map(|note| note.0).eq(0..100));
    assert!(answered.take().into_iter().eq((0..200).step_by(2)));
}

#[test]
fn a_recipient_inside_a_message_crosses_the_network_too() {
    let mut sim = pair(|site| {
        let (keeper, other) = (site.recipient::<Keeper, _>(KEEPER), site.recipient::<Keeper, _>(2));
        Scripted::starting(move |_| keeper.do_send(ReplyTo(other)))
    });
    let other = sim.spawn_actix(Keeper::new);
    sim.tap(Trace::new(Vec::new())).run().assert_pass();
    assert_eq!(sim.view().actor::<Keeper>(other).unwrap().notes, [(99, ms(20))]);
    let trace = sim.tap_mut::<Trace<Vec<u8>>>().unwrap().finish().unwrap();
    let trace = String::from_utf8(trace).unwrap();
    assert!(trace.contains(r#""from":0,"to":2,"type":"Note""#), "{trace}");
}

#[test]
fn observations_reach_invariants_with_or_without_serde() {
    let mut sim = pair(|site| {
        let (plain, mapped) = (site.observer(), site.observer_as(|Note(number)| u64::from(number)));
        Scripted::starting(move |_| {
            plain.do_send(Note(1));
            mapped.do_send(Note(2));
        })
    });
    sim.invariant("plain", |_, &Note(number)| Err(number.to_string()));
    sim.invariant("mapped", |_, number: &u64| Err(number.to_string()));
    let violations = sim.run().violations;
    assert_eq!(Vec::from_iter(violations.iter().map(|it| &*it.message)), ["1", "2"]);
}

#[test]
fn an_actor_can_be_read_during_a_wait_and_an_unread_one_meets_no_goal() {
    let waiting = |from: u64| {
        let mut sim = pair(move |_| {
            Scripted::starting(move |ctx| {
                let wait =
                    |_: &mut _, ctx: &mut Context<_>| ctx.wait(fut::wrap_future(sleep(ms(5000))));
                if from == 0 {
                    wait(&mut Scripted::default(), ctx)
                } else {
                    _ = ctx.run_later(ms(from), wait)
                }
            })
        });
        sim.eventually("started", "1s", |view| {
            view.actors::<Scripted>().all(|it| it.on_start.is_none())
        });
        sim.run_for("50ms");
        (sim.view().actor::<Scripted>(1).is_some(), sim.run())
    };
    let (is_read, report) = waiting(10);
    assert!(is_read && report.outcome == Outcome::Pass, "{report}");
    let (is_read, report) = waiting(0);
    assert!(!is_read && report.violations[0].message.contains("peer 1 cannot be read"), "{report}");
}

#[test]
fn a_request_that_is_dropped_unawaited_is_never_handled() {
    let mut sim = pair(|site| {
        let keeper = site.recipient::<Keeper, _>(KEEPER);
        Scripted::running(async move { drop(keeper.send(Double(21, ms(0)))) })
    });
    assert_eq!(sim.run().network.sent, 0);
}
