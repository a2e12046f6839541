//! An actor that does what a test tells it, and a diary of what happens to it.
//!
//! Bare numbers for times are milliseconds.

use std::time::Duration;

use sandtable_sim::actor::{Fact, Padding};
use sandtable_sim::check::{Check, Monitor};
use sandtable_sim::{Actor, Address, Ctx, Instant, PeerId, Report, Sim};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Message {
    Note(u32),
    /// Answered by a `Pong`.
    Ping(u32),
    Pong(u32),
    Bulk(Padding),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Event {
    Started,
    Got(Message),
    Timer(u32),
    Leaving,
}

#[derive(Debug, Serialize)]
struct Noted(Event, Instant);

pub struct Probe {
    pub incarnation: u32,
    pub founding: bool,
    pub received: u32,
    pub last_sender: Option<Address>,
}

impl Actor for Probe {
    type Message = Message;
    type Timer = u32;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        note(ctx, Event::Started);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Message) {
        (self.received, self.last_sender) = (self.received + 1, Some(from));
        note(ctx, Event::Got(message));
        if let Message::Ping(number) = message {
            ctx.send(from, Message::Pong(number));
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: u32) {
        note(ctx, Event::Timer(timer));
    }

    fn on_leave(&mut self, ctx: &mut Ctx<Self>) {
        note(ctx, Event::Leaving);
        ctx.send(address(0), Message::Note(FAREWELL));
    }
}

/// What a probe sends to peer 0 as it leaves.
pub const FAREWELL: u32 = 999_999;

fn note(ctx: &mut Ctx<Probe>, event: Event) {
    let clock = ctx.now();
    ctx.observe(Noted(event, clock));
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub peer: u32,
    pub event: Event,
    pub at: Duration,
    /// The peer's own clock.
    pub clock: Duration,
}

#[derive(Default)]
struct EventLog(Vec<Entry>);

impl Monitor for EventLog {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Noted(event, clock)) = fact.get() {
            let (at, clock) = (check.now() - Instant::ZERO, clock - Instant::ZERO);
            self.0.push(Entry { peer: peer.0, event, at, clock });
        }
    }
}

/// Probes on a network where every message takes 10 ms.
pub fn probes(count: u32) -> Sim<Message> {
    seeded_probes(1, count)
}

pub fn seeded_probes(seed: u64, count: u32) -> Sim<Message> {
    let mut sim = Sim::new(seed);
    sim.network().latency("10ms");
    sim.monitor(EventLog::default());
    spawn_probes(&mut sim, count);
    sim
}

pub fn spawn_probes(sim: &mut Sim<Message>, count: u32) {
    sim.spawn_many(count, |birth| Probe {
        incarnation: birth.incarnation(),
        founding: birth.is_founding(),
        received: 0,
        last_sender: None,
    });
}

pub trait Script {
    /// Runs a handler on a peer, unless it is down or paused then.
    fn act(&mut self, at: u64, peer: u32, handler: impl FnOnce(&mut Ctx<Probe>) + 'static);

    /// Runs to the end, which must be a pass.
    fn finish(&mut self) -> Report;

    /// What happened to a peer in the whole run.
    fn log(&mut self, peer: u32) -> Vec<Entry>;

    fn send(&mut self, at: u64, from: u32, to: u32, message: Message) {
        self.act(at, from, move |ctx| ctx.send(address(to), message));
    }

    /// Sends a note at each of the times, numbered with that time.
    fn notes(&mut self, from: u32, to: u32, times: impl IntoIterator<Item = u32>) {
        times.into_iter().for_each(|at| self.send(at.into(), from, to, Message::Note(at)));
    }

    /// The notes that a peer got, each with when.
    fn arrivals(&mut self, peer: u32) -> Vec<(u32, u64)> {
        let note = |entry: Entry| match entry.event {
            Event::Got(Message::Note(number)) => Some((number, millis(entry.at))),
            _ => None,
        };
        self.log(peer).into_iter().filter_map(note).collect()
    }

    fn heard(&mut self, peer: u32) -> Vec<u32> {
        self.arrivals(peer).into_iter().map(|(number, _)| number).collect()
    }

    /// How long each of the [`notes`](Script::notes) to a peer took.
    fn delays(&mut self, peer: u32) -> Vec<f64> {
        let delay = |entry: Entry| match entry.event {
            Event::Got(Message::Note(sent)) => Some((entry.at - ms(sent.into())).as_nanos()),
            _ => None,
        };
        self.log(peer).into_iter().filter_map(delay).map(|nanos| nanos as f64 / 1e6).collect()
    }

    fn times_of(&mut self, peer: u32, event: Event) -> Vec<u64> {
        let entries = self.log(peer).into_iter().filter(|entry| entry.event == event);
        entries.map(|entry| millis(entry.at)).collect()
    }
}

impl Script for Sim<Message> {
    fn act(&mut self, at: u64, peer: u32, handler: impl FnOnce(&mut Ctx<Probe>) + 'static) {
        self.at(ms(at), move |sim| _ = sim.call(peer, |_: &mut Probe, ctx| handler(ctx)));
    }

    fn finish(&mut self) -> Report {
        let report = self.run();
        report.assert_pass();
        report
    }

    fn log(&mut self, peer: u32) -> Vec<Entry> {
        self.run().assert_pass();
        let log = self.monitor_mut::<EventLog>().unwrap();
        log.0.iter().filter(|entry| entry.peer == peer).copied().collect()
    }
}

pub fn address(peer: u32) -> Address {
    PeerId(peer).address()
}

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn millis(time: Duration) -> u64 {
    time.as_millis() as u64
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share) as usize]
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not {expected} ± {tolerance}");
}
