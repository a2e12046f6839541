//! A run as Chrome trace JSON, which Perfetto opens.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::Flights;
use super::busy::Busy;
use super::stream::Stream;
use super::words::{abridge, name};
use crate::actor::{Instant, PeerId};
use crate::sim::{Envelope, Happening, Life, Tap};

/// Perfetto nests the slices of one instant, drops those that lie too deep, and gives their flows
/// to others. So a track's marks are this many nanoseconds apart: one could be lost in rounding.
const MARK_GAP: u64 = 2;

/// A [`Tap`] that writes Chrome trace JSON as the run goes: a track for each peer, compute as
/// slices, and messages as flows.
///
/// ```
/// # use sandtable::trace::Perfetto;
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(2, Countdown::new);
/// sim.tap(Perfetto::new(Vec::<u8>::new())).inject(0, 1);
/// let end = sim.run().simulated;
/// let json = sim.tap_mut::<Perfetto<Vec<u8>>>().unwrap().finish(end)?;
/// assert!(String::from_utf8_lossy(&json).contains("deliver u32"));
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Perfetto<W> {
    output: Stream<W>,
    tracks: BTreeMap<PeerId, Track>,
    flights: Flights<Flight>,
    flows: u64,
}

#[derive(Default)]
struct Track {
    busy: Busy,
    /// The earliest time for the next mark, in nanoseconds.
    free_from: u64,
}

#[derive(Clone, Copy)]
struct Flight {
    flow: u64,
    /// A time just after the send, kept free on its track in case the network makes a copy.
    copy_at: Instant,
}

impl<W: Write> Perfetto<W> {
    /// Writes to `output`, which should be buffered.
    pub fn new(output: W) -> Self {
        let mut output = Stream::new(output);
        let process =
            json!({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "peers"}});
        output
            .write(|out| write!(out, "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{process}"));
        Self { output, tracks: BTreeMap::new(), flights: Flights::new(usize::MAX), flows: 0 }
    }

    /// Closes the trace of a run that ended at `end`. Gives back the output, flushed, or the first
    /// error in writing to it.
    pub fn finish(&mut self, end: Instant) -> io::Result<W> {
        for peer in Vec::from_iter(self.tracks.keys().copied()) {
            self.settle(peer, end);
        }
        self.output.write(|output| output.write_all(b"\n]}\n"));
        self.output.finish()
    }

    fn write(&mut self, event: &Value) {
        self.output.write(|output| {
            output.write_all(b",\n")?;
            Ok(serde_json::to_writer(output, event)?)
        });
    }

    /// Takes the first free time on a peer's track, from `at` on.
    fn take_time(&mut self, peer: PeerId, at: Instant) -> Instant {
        if !self.tracks.contains_key(&peer) {
            let args = json!({"name": name(peer)});
            self.write(
                &json!({"ph": "M", "pid": 1, "tid": tid(peer), "name": "thread_name", "args": args}),
            );
        }
        let track = self.tracks.entry(peer).or_default();
        let taken = at.0.max(track.free_from);
        track.free_from = taken.saturating_add(MARK_GAP);
        Instant(taken)
    }

    fn on_track(&mut self, peer: PeerId, at: Instant, mut event: Value) {
        (event["pid"], event["tid"], event["ts"]) =
            (1.into(), tid(peer).into(), micros(at.0).into());
        self.write(&event);
    }

    /// A slice of no length, since a flow can only begin and end in a slice.
    fn mark_at(&mut self, peer: PeerId, at: Instant, category: &str, name: &str, args: Value) {
        let slice = json!({"ph": "X", "dur": 0, "cat": category, "name": name, "args": args});
        self.on_track(peer, at, slice);
    }

    fn mark(&mut self, peer: PeerId, from: Instant, category: &str, name: &str, args: Value) {
        let at = self.take_time(peer, from);
        self.mark_at(peer, at, category, name, args);
    }

    fn settle(&mut self, peer: PeerId, now: Instant) -> Option<&mut Busy> {
        let spans = self.tracks.get_mut(&peer)?.busy.settle(now);
        for (span, name) in spans.into_iter().zip(["compute", "background work"]) {
            if !span.is_empty() {
                let length = micros(span.end - span.start);
                let slice = json!({"ph": "X", "dur": length, "cat": "compute", "name": name});
                self.on_track(peer, Instant(span.start), slice);
            }
        }
        Some(&mut self.tracks.get_mut(&peer)?.busy)
    }

    fn begin_flow(&mut self, at: Instant, envelope: Envelope, verb: &str) -> u64 {
        let (path, content) = (envelope.type_path(), abridge(envelope.content()));
        let (to, bytes) = (name(envelope.to), envelope.bytes());
        let args = json!({"message": envelope.id, "to": to, "bytes": bytes, "content": content});
        self.mark_at(envelope.from, at, verb, &format!("{verb} {path}"), args);
        self.flows += 1;
        let flow = json!({"ph": "s", "cat": "message", "name": path, "id": self.flows});
        self.on_track(envelope.from, at, flow);
        self.flows
    }

    fn end_flow(&mut self, at: Instant, envelope: Envelope, verb: &str, mut args: Value) {
        let landed = self.flights.land(envelope.id);
        // With no latency, the end must still come after the start.
        let after_send = landed.map_or(0, |(flight, _)| flight.copy_at.0.saturating_add(MARK_GAP));
        let at = self.take_time(envelope.to, at.max(Instant(after_send)));
        let flow = landed.map(|(Flight { flow, copy_at }, is_copy)| {
            // A flow has one end, so the network's copy gets a flow of its own.
            if is_copy { self.begin_flow(copy_at, envelope, "copy") } else { flow }
        });
        let path = envelope.type_path();
        (args["message"], args["from"]) = (envelope.id.into(), name(envelope.from).into());
        self.mark_at(envelope.to, at, verb, &format!("{verb} {path}"), args);
        if let Some(id) = flow {
            let end = json!({"ph": "f", "bp": "e", "cat": "message", "name": path, "id": id});
            self.on_track(envelope.to, at, end);
        }
    }

    fn announce(&mut self, at: Instant, category: &str, name: &str, args: Value) {
        self.write(&json!({
            "ph": "i", "s": "g", "pid": 1, "tid": 1, "ts": micros(at.0),
            "cat": category, "name": name, "args": args,
        }));
    }
}

/// Thread 0 means the idle task to Perfetto, so the test is 1 and the peers follow.
fn tid(peer: PeerId) -> u32 {
    peer.0.wrapping_add(2)
}

fn micros(nanos: u64) -> f64 {
    nanos as f64 / 1e3
}

impl<W: Write + 'static> Tap for Perfetto<W> {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        match *happening {
            Happening::Mishap { .. }
            | Happening::Call { .. }
            | Happening::Disk { .. }
            | Happening::State { .. } => {}
            Happening::Send { envelope, .. } => {
                let at = self.take_time(envelope.from, at);
                let flow = self.begin_flow(at, envelope, "send");
                let copy_at = self.take_time(envelope.from, at);
                self.flights.depart(envelope.id, Flight { flow, copy_at });
            }
            Happening::Deliver { envelope } => self.end_flow(at, envelope, "deliver", json!({})),
            Happening::Drop { envelope, cause } => {
                self.end_flow(at, envelope, "drop", json!({"cause": cause}));
            }
            Happening::Arm { .. } => {}
            Happening::Timer { peer, name, .. } => {
                self.mark(peer, at, "timer", &format!("timer {}", abridge(name)), json!({}));
            }
            Happening::Compute { peer, length, background } => {
                self.settle(peer, at).into_iter().for_each(|busy| busy.begin(length, background));
            }
            Happening::Life { peer, change } => {
                match self.settle(peer, at) {
                    Some(busy) if change.is_departure() => busy.stop(),
                    Some(busy) if change == Life::Paused => busy.pause(),
                    _ => {}
                }
                self.mark(peer, at, "life", &format!("{change:?}").to_lowercase(), json!({}));
            }
            Happening::Observe { peer, fact } => {
                self.mark(peer, at, "observe", fact.name(), json!({"content": abridge(fact)}));
            }
            Happening::Fault { verb, peers, .. } => {
                self.announce(at, "fault", verb, json!({"peers": peers}));
            }
            Happening::Violation { violation } => {
                let args = json!({"message": violation.message});
                self.announce(violation.at, "violation", &violation.invariant, args);
            }
        }
    }
}
