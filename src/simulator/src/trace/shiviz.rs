//! A run as a log with vector clocks, which ShiViz opens.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::rc::Rc;

use super::Flights;
use super::stream::Stream;
use super::words::what;
use crate::actor::{Address, Instant, PeerId};
use crate::sim::{Happening, Tap};

/// ShiViz reads a file's first line as its parser, and its second as what parts executions.
const HEADER: &str = "(?<host>\\S*) (?<clock>{.*})\\n(?<event>.*)\n\n";
/// Every event repeats a clock as long as the run has peers, so a big run would fill the disk.
const MOST_BYTES: usize = 256 << 20;

/// A [`Tap`] that writes a ShiViz log as the run goes. It stops at 256 MB, and its last event then
/// says so.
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
}

impl<W: Write> ShiViz<W> {
    /// Writes to `output`, which should be buffered.
    pub fn new(output: W) -> Self {
        let mut output = Stream::new(output);
        output.write(|output| output.write_all(HEADER.as_bytes()));
        Self { output, clocks: BTreeMap::new(), flights: Flights::new(usize::MAX), written: 0 }
    }

    /// Gives back the output, flushed, or the first error in writing to it.
    pub fn finish(&mut self) -> io::Result<W> {
        self.output.finish()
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
        if self.written > MOST_BYTES {
            return;
        }
        let test = PeerId::at(Address::OUTSIDE);
        let host = match *happening {
            Happening::Arm { .. } => return,
            Happening::Send { envelope, .. } => envelope.from,
            Happening::Deliver { envelope } => {
                if let Some((sent, _)) = self.flights.land(envelope.id) {
                    self.merge(envelope.to, &sent);
                }
                envelope.to
            }
            // The receiver learns nothing, so no clock is merged.
            Happening::Drop { envelope, .. } => {
                self.flights.land(envelope.id);
                envelope.from
            }
            Happening::Timer { peer, .. }
            | Happening::Compute { peer, .. }
            | Happening::Life { peer, .. }
            | Happening::Observe { peer, .. } => peer,
            Happening::Fault { .. } | Happening::Violation { .. } => test,
        };
        self.log(host, at, &what(happening));
        if let Happening::Send { envelope, .. } = happening {
            let clock = self.clocks[&host].iter().map(|(&peer, &count)| (peer, count));
            self.flights.depart(envelope.id, clock.collect());
        }
        if self.written > MOST_BYTES {
            self.log(test, at, "the log is full, and the rest of the run is left out");
        }
    }
}
