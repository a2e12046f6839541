//! Faults that fire on a message or an observation.

use sandtable_sim::{Fault, Instant, PeerId, Sim, Target, Trigger};
use serde::Serialize;

use crate::probe::*;

#[derive(Debug, Serialize)]
struct Committed(u32);

fn pong() -> Trigger {
    Trigger::message(|message: &Message| matches!(message, Message::Pong(_)))
}

/// The numbers of the answers that peer 0 gets, when it pings peers 1 and 2 in turn.
fn answers(fault: Fault) -> Vec<u32> {
    let mut sim = probes(3);
    sim.fault(fault);
    (1..=6).for_each(|n| sim.send(100 * u64::from(n), 0, 2 - n % 2, Message::Ping(n)));
    (1..=6).filter(|&n| !sim.times_of(0, Event::Got(Message::Pong(n))).is_empty()).collect()
}

#[test]
fn a_trigger_drops_the_second_reply() {
    assert_eq!(answers(Fault::drop_message(pong().nth(2))), [1, 3, 4, 5, 6]);
    assert_eq!(
        answers(Fault::drop_message(Trigger::message_named("Pong").nth(2))),
        [1, 3, 4, 5, 6]
    );
}

#[test]
fn a_name_matches_only_a_whole_variant() {
    assert_eq!(answers(Fault::drop_message(Trigger::message_named("Pon"))).len(), 6);
}

#[test]
fn a_trigger_counts_by_sender_receiver_and_time_and_can_repeat() {
    let ping = Trigger::message_named("Ping");
    assert_eq!(answers(Fault::drop_message(pong().from(2).nth(2))), [1, 2, 3, 5, 6]);
    assert_eq!(answers(Fault::drop_message(ping.to(2))), [1, 3, 4, 5, 6]);
    assert_eq!(answers(Fault::drop_message(pong()).at("450ms")), [1, 2, 3, 4, 6]);
    assert_eq!(answers(Fault::drop_message(pong().nth(2)).times(3)), [1, 5, 6]);
}

#[test]
fn a_trigger_crashes_the_sender_or_the_receiver_of_a_message() {
    assert_eq!(answers(Fault::crash(Target::sender()).on(pong().nth(2))), [1, 2, 3, 5]);
    let third_ping = Trigger::message(|message: &Message| *message == Message::Ping(3));
    assert_eq!(answers(Fault::crash(Target::receiver()).on(third_ping)), [1, 2, 4, 6]);
}

fn committing(trigger: Trigger) -> Sim<Message> {
    let mut sim = probes(2);
    sim.fault(Fault::crash(Target::sender()).on(trigger)).act(100, 0, |ctx| {
        for number in 1..=3 {
            ctx.observe(Committed(number));
            ctx.send(address(1), Message::Note(number));
        }
    });
    sim
}

#[test]
fn a_crash_on_a_message_cuts_off_the_handlers_later_sends() {
    assert_eq!(committing(Trigger::message_named("Note").nth(2)).heard(1), [1, 2]);
}

#[test]
fn a_crash_on_an_observation_cuts_off_the_sends_after_it() {
    let mut sim = committing(Trigger::observation(|fact: &Committed| fact.0 == 2));
    assert_eq!(sim.heard(1), [1]);
    assert_eq!(sim.finish().faults[0].peers, [PeerId(0)]);
}

#[test]
fn a_delayed_trigger_lets_the_handler_finish() {
    let mut sim = committing(Trigger::observation(|_: &Committed| true).after("3ms"));
    assert_eq!(sim.heard(1), [1, 2, 3]);
    assert_eq!(sim.finish().faults[0].at, Some(Instant::ZERO + ms(103)));
}

#[test]
fn a_partition_on_a_message_takes_that_message_too() {
    let fault = Fault::partition(Target::sender()).on(pong()).lasting("250ms");
    assert_eq!(answers(fault), [2, 4, 5, 6]);
}
