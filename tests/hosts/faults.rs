//! Faults strike ordinary actix actors as they strike any peer.

use actix::clock::sleep;
use actix::prelude::*;
use sandtable::host::Site;
use sandtable::tasks::net::{TcpListener, TcpStream};
use sandtable::{Churn, Fault, Target, Trigger};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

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
    assert_eq!(heard(Some(Fault::leave(1).at("50ms"))), [(5, 60), (6, 60)]);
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
fn a_fast_clock_hurries_its_peers_timers() {
    assert_eq!(heard(Some(Fault::clock(1, 0, 1.0))), all_at(60));
}

#[test]
fn a_task_of_tokio_runs_until_its_peer_crashes() {
    let mut sim = pair(|site| {
        let keeper = site.recipient::<Keeper, _>(KEEPER);
        tokio::spawn(async move {
            loop {
                sleep(ms(64)).await;
                keeper.do_send(Note(0));
            }
        });
        Scripted::default()
    });
    sim.fault(Fault::crash(1).at("200ms")).run().assert_pass();
    assert_eq!(notes(&sim), [74, 138, 202].map(|at| (0, ms(at))));
}

#[test]
fn an_actor_has_sockets_and_files() {
    let mut sim = pair(|site| {
        let (keeper, files) = (site.recipient::<Keeper, _>(KEEPER), site.files());
        Scripted::running(async move {
            if let Ok(mut stream) = TcpStream::connect("oracle:1").await {
                files.write("answer", [stream.read_u8().await.unwrap()]).unwrap();
            }
            keeper.do_send(Note(files.read("answer").unwrap()[0].into()));
        })
    });
    sim.spawn_async("oracle", async |_| {
        Ok(TcpListener::bind("0.0.0.0:1").await?.accept().await?.0.write_u8(42).await?)
    });
    sim.fault(Fault::leave(1).at("1s").lasting("1s")).run().assert_pass();
    assert_eq!(Vec::from_iter(notes(&sim).iter().map(|note| note.0)), [42, 42]);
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
