//! Turns each event into a line of the trace.

use std::io::{self, Write};

use serde::Serialize;

use super::JsonLines;
use super::words::abridge;
use crate::actor::{Address, Instant, PeerId, nanos};
use crate::net::DropCause;
use crate::sim::{Envelope, Happening, Life, Tap};

/// The version of the trace's format, which its first line carries.
const FORMAT: u32 = 1;

/// A [`Tap`] that writes every event as a line of JSON. `docs/outputs.md` lists the fields.
///
/// ```
/// # use sandtable::trace::Trace;
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(2, Countdown::new);
/// sim.network().latency("10ms");
/// sim.tap(Trace::new(Vec::<u8>::new())).inject(0, 1);
/// sim.run().assert_pass();
/// let lines = sim.tap_mut::<Trace<Vec<u8>>>().unwrap().finish()?;
/// let delivery = r#"{"t":10000000,"event":"deliver","id":1,"from":0,"to":1,"type":"u32""#;
/// assert!(String::from_utf8_lossy(&lines).contains(delivery));
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Trace<W> {
    lines: JsonLines<W>,
}

impl<W: Write> Trace<W> {
    /// Writes to `output`, which should be buffered.
    pub fn new(output: W) -> Self {
        Self { lines: JsonLines::new(output, FORMAT) }
    }

    /// Gives back the output, flushed, or the first error in writing to it.
    pub fn finish(&mut self) -> io::Result<W> {
        self.lines.finish()
    }
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Event<'a> {
    Send {
        #[serde(flatten)]
        message: Header,
        leaves: Instant,
    },
    Deliver(Header),
    Drop {
        #[serde(flatten)]
        message: Header,
        cause: DropCause,
    },
    Timer {
        peer: PeerId,
        name: String,
    },
    Compute {
        peer: PeerId,
        length: u64,
        background: bool,
    },
    Up {
        peer: PeerId,
    },
    Down {
        peer: PeerId,
        graceful: bool,
    },
    Wipe {
        peer: PeerId,
    },
    Pause {
        peer: PeerId,
    },
    Resume {
        peer: PeerId,
    },
    Observe {
        peer: PeerId,
        r#type: &'a str,
        content: String,
    },
    Fault {
        index: usize,
        r#do: &'a str,
        peers: &'a [PeerId],
    },
    Violation {
        invariant: &'a str,
        message: &'a str,
    },
}

#[derive(Serialize)]
struct Header {
    id: u64,
    from: Option<PeerId>,
    to: Option<PeerId>,
    r#type: String,
    bytes: u64,
}

impl From<&Envelope<'_>> for Header {
    fn from(envelope: &Envelope) -> Self {
        let [from, to] = [envelope.from, envelope.to]
            .map(|peer| (peer.address() != Address::OUTSIDE).then_some(peer));
        Self { id: envelope.id, from, to, r#type: envelope.type_path(), bytes: envelope.bytes() }
    }
}

impl<W: Write + 'static> Tap for Trace<W> {
    fn on_happening(&mut self, t: Instant, happening: &Happening) {
        let event = match *happening {
            Happening::Mishap { .. }
            | Happening::Call { .. }
            | Happening::Disk { .. }
            | Happening::State { .. } => return,
            Happening::Send { ref envelope, leaves, .. } => {
                Event::Send { message: envelope.into(), leaves }
            }
            Happening::Deliver { ref envelope } => Event::Deliver(envelope.into()),
            Happening::Drop { ref envelope, cause } => {
                Event::Drop { message: envelope.into(), cause }
            }
            Happening::Arm { .. } => return,
            Happening::Timer { peer, name, .. } => Event::Timer { peer, name: abridge(name) },
            Happening::Compute { peer, length, background } => {
                Event::Compute { peer, length: nanos(length), background }
            }
            Happening::Life { peer, change } => match change {
                Life::Up => Event::Up { peer },
                Life::Crashed | Life::Left => Event::Down { peer, graceful: change == Life::Left },
                Life::Wiped => Event::Wipe { peer },
                Life::Paused => Event::Pause { peer },
                Life::Resumed => Event::Resume { peer },
            },
            Happening::Observe { peer, fact } => {
                Event::Observe { peer, r#type: fact.name(), content: abridge(fact) }
            }
            Happening::Fault { index, verb, peers, .. } => {
                Event::Fault { index, r#do: verb, peers }
            }
            Happening::Violation { violation } => {
                Event::Violation { invariant: &violation.invariant, message: &violation.message }
            }
        };
        self.lines.write(t, event);
    }
}
