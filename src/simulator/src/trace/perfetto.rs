//! A run as Chrome trace JSON, which Perfetto opens.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::Flights;
use super::busy::Busy;
use super::stream::Stream;
use super::words::{abridge, name};
use crate::actor::{Instant, PeerId};
use crate::sim::{Envelope, Happening, Life, Tap};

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
    tracks: BTreeMap<PeerId, Busy>,
    /// Each message's flow, and when it was sent.
    flights: Flights<(u64, Instant)>,
    flows: u64,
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

    fn on_track(&mut self, peer: PeerId, at: Instant, mut event: Value) {
        // Thread 0 means the idle task to Perfetto, so the test is 1 and the peers follow.
        let tid = peer.0.wrapping_add(2);
        if let Entry::Vacant(track) = self.tracks.entry(peer) {
            track.insert(Busy::default());
            let args = json!({"name": name(peer)});
            self.write(
                &json!({"ph": "M", "pid": 1, "tid": tid, "name": "thread_name", "args": args}),
            );
        }
        (event["pid"], event["tid"], event["ts"]) = (1.into(), tid.into(), micros(at.0).into());
        self.write(&event);
    }

    /// A slice of no length, since a flow can only begin and end in a slice.
    fn mark(&mut self, peer: PeerId, at: Instant, category: &str, name: &str, args: Value) {
        let slice = json!({"ph": "X", "dur": 0, "cat": category, "name": name, "args": args});
        self.on_track(peer, at, slice);
    }

    fn settle(&mut self, peer: PeerId, now: Instant) -> Option<&mut Busy> {
        let spans = self.tracks.get_mut(&peer)?.settle(now);
        for (span, name) in spans.into_iter().zip(["compute", "background work"]) {
            if !span.is_empty() {
                let length = micros(span.end - span.start);
                let slice = json!({"ph": "X", "dur": length, "cat": "compute", "name": name});
                self.on_track(peer, Instant(span.start), slice);
            }
        }
        self.tracks.get_mut(&peer)
    }

    fn begin_flow(&mut self, at: Instant, envelope: Envelope, verb: &str) -> u64 {
        let (path, content) = (envelope.type_path(), abridge(envelope.content()));
        let (to, bytes) = (name(envelope.to), envelope.bytes());
        let args = json!({"message": envelope.id, "to": to, "bytes": bytes, "content": content});
        self.mark(envelope.from, at, verb, &format!("{verb} {path}"), args);
        self.flows += 1;
        let flow = json!({"ph": "s", "cat": "message", "name": path, "id": self.flows});
        self.on_track(envelope.from, at, flow);
        self.flows
    }

    fn end_flow(&mut self, at: Instant, envelope: Envelope, verb: &str, mut args: Value) {
        let flow = self.flights.land(envelope.id).map(|((flow, sent), is_copy)| {
            // A flow has one end, so the network's copy gets a flow of its own.
            if is_copy { self.begin_flow(sent, envelope, "copy") } else { flow }
        });
        let path = envelope.type_path();
        (args["message"], args["from"]) = (envelope.id.into(), name(envelope.from).into());
        self.mark(envelope.to, at, verb, &format!("{verb} {path}"), args);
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

fn micros(nanos: u64) -> f64 {
    nanos as f64 / 1e3
}

impl<W: Write + 'static> Tap for Perfetto<W> {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        match *happening {
            Happening::Send { envelope, .. } => {
                let flow = self.begin_flow(at, envelope, "send");
                self.flights.depart(envelope.id, (flow, at));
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
