//! `Link` alone, on uplinks that it must measure.

use std::time::Duration;

use sandtable::actor::Padding;
use sandtable::overlay::facts::Overloaded;
use sandtable::overlay::{Endpoint, Frame, Link, LinkEvent, LinkTimer};
use sandtable::{Actor, Address, Ctx, Fault, Instant, PeerId, Sim, Trigger};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
enum Note {
    Bulk(u32, Padding),
    Word(u32),
}

struct End {
    link: Link<Note>,
    got: Vec<(Instant, Note)>,
    suspicions: u32,
    refused: u32,
}

impl End {
    fn poll(&mut self, now: Instant) {
        while let Some(event) = self.link.poll_event() {
            match event {
                LinkEvent::Received(_, note) => self.got.push((now, note)),
                LinkEvent::Failed(..) => self.suspicions += 1,
                LinkEvent::Refused(..) => self.refused += 1,
                _ => {}
            }
        }
    }
}

impl Actor for End {
    type Message = Frame<Note>;
    type Timer = LinkTimer;

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, frame: Frame<Note>) {
        self.link.on_frame(ctx, from, frame);
        self.poll(ctx.now());
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: LinkTimer) {
        self.link.on_timer(ctx, timer);
        self.poll(ctx.now());
    }
}

fn spawn(sim: &mut Sim<Frame<Note>>, peers: u32) {
    sim.spawn_many(peers, |birth| End {
        link: Link::new(Endpoint::of(birth), Duration::from_secs(4)),
        got: Vec::new(),
        suspicions: 0,
        refused: 0,
    });
}

fn ends(peers: u32) -> Sim<Frame<Note>> {
    let mut sim = Sim::new(1);
    spawn(&mut sim, peers);
    sim
}

/// In one handler.
fn send(sim: &mut Sim<Frame<Note>>, from: u32, notes: impl IntoIterator<Item = (u32, Note)>) {
    sim.call(from, |end: &mut End, ctx| {
        end.link.cork();
        for (to, note) in notes {
            end.link.send(ctx, end.link.latest(PeerId(to).address()), note);
        }
        end.link.uncork(ctx);
        end.poll(ctx.now());
    });
}

fn end(sim: &Sim<Frame<Note>>, peer: u32) -> &End {
    sim.view().actor(peer).unwrap()
}

fn bulk(number: u32, bytes: u64) -> Note {
    Note::Bulk(number, Padding(bytes as _))
}

/// The share of peer 0's uplink that 50 s worth of messages, to three peers in turn, make use of.
fn utilisation(rate: u64, latency: &str, bytes: u64) -> f64 {
    let (mut sim, count) = (ends(4), (50 * rate / 8).div_ceil(bytes) as u32);
    sim.network().latency(latency).bandwidth(rate);
    send(&mut sim, 0, (0..count).map(|number| (1 + number % 3, bulk(number, bytes))));
    // The sender must also answer while it is busy.
    for second in 1..50 {
        sim.at(Duration::from_secs(second), move |sim| send(sim, 1, [(0, Note::Word(0))]));
    }
    sim.run().assert_pass();
    let case = format!("{rate} bit/s, {latency}, {bytes} bytes");
    assert!((0..4).all(|peer| end(&sim, peer).suspicions == 0), "{case}");
    let got = Vec::from_iter((1..4).flat_map(|peer| &end(&sim, peer).got));
    assert_eq!(got.len(), count as usize, "{case}");
    let took = got.iter().map(|(at, _)| at.as_secs_f64()).fold(0.0, f64::max);
    (u64::from(count) * bytes * 8) as f64 / rate as f64 / took
}

#[test]
fn bulk_data_fills_an_uplink_and_nobody_is_suspected() {
    for rate in [32_000, 64_000, 1_000_000, 10_000_000] {
        for latency in ["1ms", "10ms..100ms", "300ms"] {
            for bytes in [1000, 10_000, 200_000] {
                let share = utilisation(rate, latency, bytes);
                println!("{rate} bit/s, {latency}, {bytes} bytes: {share:.2}");
                assert!(share >= 0.8, "{rate} bit/s, {latency}, {bytes} bytes: {share}");
            }
        }
    }
}

#[test]
fn a_small_message_does_not_wait_for_the_bulk_before_it() {
    let mut sim = ends(2);
    sim.network().bandwidth(64_000);
    send(&mut sim, 0, (0..4).map(|number| (1, bulk(number, 100_000))));
    sim.at("10s", |sim| send(sim, 0, [(1, Note::Word(7))]));
    sim.run().assert_pass();
    let (at, first) = &end(&sim, 1).got[0];
    assert!(*first == Note::Word(7) && at.as_secs_f64() < 12.0, "{first:?} at {at}");
}

#[test]
fn messages_travel_together_and_one_receipt_covers_them() {
    let mut sim = ends(2);
    send(&mut sim, 0, (0..20).map(|number| (1, Note::Word(number))));
    assert_eq!((sim.run().network.sent, end(&sim, 1).got.len()), (2, 20));
}

#[test]
fn receipts_ride_on_the_data_of_a_conversation() {
    let mut sim = ends(2);
    for turn in 0..100 {
        let (from, at) = (turn % 2, Duration::from_millis(200) * turn);
        sim.at(at, move |sim| send(sim, from, [(1 - from, Note::Word(turn))]));
    }
    assert_eq!(sim.run().network.sent, 103);
}

#[test]
fn a_trigger_sees_each_message_of_a_bundle() {
    let is_third = |frame: &Frame<Note>| frame.body() == Some(&Note::Word(3));
    let triggers = [Trigger::message(is_third), Trigger::message_named("Word").nth(3)];
    for trigger in triggers {
        let mut sim = ends(2);
        sim.fault(Fault::drop_message(trigger)).run_for("1s");
        send(
            &mut sim,
            0,
            [bulk(0, 9), Note::Word(1), Note::Word(2), Note::Word(3)].map(|it| (1, it)),
        );
        assert_eq!((sim.run().network.dropped, end(&sim, 1).got.len()), (1, 4));
    }
}

#[test]
fn an_overloaded_link_says_so_and_its_queue_stays_bounded() {
    let mut sim = ends(2);
    sim.network().bandwidth(32_000);
    for second in 0..100 {
        let words = (0..1000).map(|number| (1, bulk(number, 50)));
        sim.at(Duration::from_secs(second), move |sim| send(sim, 0, words));
    }
    sim.run_for("100s");
    assert!(end(&sim, 0).refused > 20_000 && end(&sim, 0).suspicions == 0);

    let mut sim = ends(2);
    sim.network().bandwidth(32_000);
    send(&mut sim, 0, [(1, bulk(0, 1_000_000))]);
    assert!(sim.never::<Overloaded>("overload").run().violation("overload").is_some());
}

#[test]
fn an_outage_that_was_once_taken_for_a_death_is_sat_out_next_time() {
    let mut sim = ends(2);
    sim.fault(Fault::partition(1).at("10s").lasting("10s").every("1m").times(5));
    for second in 0..300 {
        sim.at(Duration::from_secs(second), move |sim| send(sim, 0, [(1, Note::Word(0))]));
    }
    sim.run_for("1m");
    let at_first = end(&sim, 0).suspicions;
    sim.run().assert_pass();
    assert!(at_first > 0 && end(&sim, 0).suspicions == at_first);
}

#[test]
fn every_message_arrives_once_on_any_network() {
    sandtable::check(100, |sim| {
        spawn(sim, 3);
        let rate = 32_000 << sim.size("doublings", 0..=12);
        let (loss, longest) = (sim.size("loss", 0..=30), sim.size("latency", 1..=1000));
        sim.network().bandwidth(rate).loss(f64::from(loss) / 100.0).duplicate(0.1);
        sim.network().latency(format!("0ms..{longest}ms").as_str());
        for number in 0..60 {
            let note = bulk(number, [0, 500, 3000, 20_000][number as usize % 4]);
            let at = Duration::from_millis(300) * number;
            sim.at(at, move |sim| send(sim, number % 3, [((number + 1) % 3, note)]));
        }
        sim.eventually_always("all once", "20m", "1s", |view| {
            view.actors::<End>().all(|end| end.got.len() == 20 && end.suspicions == 0)
        });
    });
}
