//! A run as a log with vector clocks, which ShiViz opens.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write as _;
use std::io::{self, Write};
use std::rc::Rc;

use super::stream::Stream;
use super::words::what;
use super::{Flights, grouped};
use crate::actor::{Address, Instant, PeerId};
use crate::sim::{Happening, Tap};

/// ShiViz reads a file's first line as its parser, and its second as what parts executions.
const HEADER: &str = "(?<host>\\S*) (?<clock>{.*})\\n(?<event>.*)\n\n";
/// Every event repeats a clock as long as the run has peers, so a big run would fill the disk.
const MOST_BYTES: usize = 256 << 20;
/// ShiViz's parser takes time by the square of a log's length, and about a second for this many.
const WINDOW: usize = 3000;

/// A [`Tap`] that writes a ShiViz log of a run's last 3,000 events, since ShiViz is very slow to
/// open more. A log stops at 256 MB. Where events are left out, one more says so.
///
/// ```
/// # use sandtable::trace::ShiViz;
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(2, Countdown::new);
/// sim.tap(ShiViz::new(Vec::<u8>::new())).run().assert_pass();
/// let log = sim.tap_mut::<ShiViz<Vec<u8>>>().unwrap().finish()?;
/// assert!(String::from_utf8_lossy(&log).contains("peer1 {\"peer1\":1}\npeer 1 starts"));
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct ShiViz<W> {
    output: Stream<W>,
    clocks: BTreeMap<PeerId, BTreeMap<PeerId, u32>>,
    flights: Flights<Rc<[(PeerId, u32)]>>,
    written: usize,
    /// How many events to keep for the end; `None` to write each at once.
    window: Option<usize>,
    /// They get their clocks as they are written, so that each host counts from 1.
    kept: VecDeque<Event>,
    left_out: u64,
}

struct Event {
    host: PeerId,
    at: Instant,
    words: String,
    message: Option<Passage>,
}

/// What an event does with the message of this id.
enum Passage {
    Sent(u64),
    Delivered(u64),
    Dropped(u64),
}

impl<W: Write> ShiViz<W> {
    /// Writes to `output`, which should be buffered.
    pub fn new(output: W) -> Self {
        let mut output = Stream::new(output);
        output.write(|output| output.write_all(HEADER.as_bytes()));
        Self {
            output,
            clocks: BTreeMap::new(),
            flights: Flights::new(usize::MAX),
            written: 0,
            window: Some(WINDOW),
            kept: VecDeque::new(),
            left_out: 0,
        }
    }

    /// Keeps this many of the last events, in memory until the end.
    ///
    /// ```
    /// # use sandtable::trace::ShiViz;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(5, Countdown::new);
    /// sim.tap(ShiViz::new(Vec::<u8>::new()).last(2)).run().assert_pass();
    /// let log = sim.tap_mut::<ShiViz<Vec<u8>>>().unwrap();
    /// log.finish()?;
    /// assert_eq!(log.left_out(), 3);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[must_use]
    pub fn last(self, events: usize) -> Self {
        Self { window: Some(events), ..self }
    }

    /// Writes every event, as the run goes.
    #[must_use]
    pub fn all(self) -> Self {
        Self { window: None, ..self }
    }

    /// How many events the log lacks, for its window or its size. Ask after [`finish`](Self::finish).
    pub fn left_out(&self) -> u64 {
        self.left_out
    }

    /// Gives back the output, flushed, or the first error in writing to it.
    pub fn finish(&mut self) -> io::Result<W> {
        if let Some(at) = self.kept.front().map(|first| first.at).filter(|_| self.left_out > 0) {
            self.log(
                test(),
                at,
                &format!("{} earlier events are left out", grouped(self.left_out)),
            );
        }
        std::mem::take(&mut self.kept).into_iter().for_each(|event| self.write(event));
        self.output.finish()
    }

    fn write(&mut self, Event { host, at, words, message }: Event) {
        if self.written > MOST_BYTES {
            self.left_out += 1;
            return;
        }
        match message {
            Some(Passage::Delivered(id)) => {
                if let Some((sent, _)) = self.flights.land(id) {
                    self.merge(host, &sent);
                }
            }
            // The receiver learns nothing, so no clock is merged.
            Some(Passage::Dropped(id)) => _ = self.flights.land(id),
            Some(Passage::Sent(_)) | None => {}
        }
        self.log(host, at, &words);
        if let Some(Passage::Sent(id)) = message {
            let clock = self.clocks[&host].iter().map(|(&peer, &count)| (peer, count));
            self.flights.depart(id, clock.collect());
        }
        if self.written > MOST_BYTES {
            self.log(test(), at, "the log is full, and the rest of the run is left out");
        }
    }

    fn log(&mut self, host: PeerId, at: Instant, event: &str) {
        let clock = self.clocks.entry(host).or_default();
        *clock.entry(host).or_default() += 1;
        let mut lines = format!("{} ", Host(host));
        for (index, (&peer, count)) in clock.iter().enumerate() {
            let _ =
                write!(lines, "{}\"{}\":{count}", if index == 0 { '{' } else { ',' }, Host(peer));
        }
        // These end a line for JavaScript's `.`, and what followed could pass for an event.
        let event = event.replace(['\n', '\r', '\u{2028}', '\u{2029}'], " ");
        let _ = writeln!(lines, "}}\n{event} (at {:.6} s)", at.as_secs_f64());
        self.written += lines.len();
        self.output.write(|output| output.write_all(lines.as_bytes()));
    }

    fn merge(&mut self, host: PeerId, sent: &[(PeerId, u32)]) {
        let clock = self.clocks.entry(host).or_default();
        for &(peer, count) in sent {
            clock.entry(peer).and_modify(|known| *known = count.max(*known)).or_insert(count);
        }
    }
}

fn test() -> PeerId {
    PeerId::at(Address::OUTSIDE)
}

struct Host(PeerId);

impl std::fmt::Display for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0.address() {
            Address::OUTSIDE => f.write_str("test"),
            _ => write!(f, "peer{}", self.0.0),
        }
    }
}

impl<W: Write + 'static> Tap for ShiViz<W> {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        let (host, message) = match *happening {
            Happening::Arm { .. }
            | Happening::Mishap { .. }
            | Happening::Call { .. }
            | Happening::Disk { .. }
            | Happening::State { .. } => return,
            Happening::Send { envelope, .. } => (envelope.from, Some(Passage::Sent(envelope.id))),
            Happening::Deliver { envelope } => (envelope.to, Some(Passage::Delivered(envelope.id))),
            Happening::Drop { envelope, .. } => {
                (envelope.from, Some(Passage::Dropped(envelope.id)))
            }
            Happening::Timer { peer, .. }
            | Happening::Compute { peer, .. }
            | Happening::Life { peer, .. }
            | Happening::Observe { peer, .. } => (peer, None),
            Happening::Fault { .. } | Happening::Violation { .. } => (test(), None),
        };
        // A full log need not have an event put into words.
        let words = if self.written > MOST_BYTES { String::new() } else { what(happening) };
        let event = Event { host, at, words, message };
        let Some(window) = self.window else { return self.write(event) };
        self.kept.push_back(event);
        if self.kept.len() > window {
            self.kept.pop_front();
            self.left_out += 1;
        }
    }
}
