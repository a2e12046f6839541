//! What the kernel keeps for each peer.

use std::collections::VecDeque;

use super::InFlight;
use crate::actor::{Instant, PeerId, Rng, Stream};
use crate::sim::process::{Process, Token};

/// One cache line. Whatever most peers never need is behind `load`.
#[repr(align(64))]
pub(super) struct Peer {
    /// `None` while the peer is down.
    pub process: Option<Box<dyn Process>>,
    pub stream: Stream,
    /// Counts up from a keyed start, and gives each message sent its own randomness.
    pub fate: u64,
    pub turns: u64,
    pub starts: u32,
    pub load: Option<Box<Load>>,
}

#[repr(u64)]
pub(super) enum Waiting {
    InFlight(InFlight),
    Timer(Token),
}

/// The state of a peer that computes, queues or suffers from a fault.
pub(super) struct Load {
    pub busy_until: Instant,
    pub inbox: VecDeque<Waiting>,
    /// Since when a fault has kept events waiting in the inbox.
    pub backlog_since: Option<Instant>,
    /// How many faults have it paused.
    pub pauses: u32,
    /// Background jobs, each with its length in nanoseconds.
    pub jobs: VecDeque<(Token, u64)>,
    /// When the first job ends, if it is running.
    pub job_ends: Option<Instant>,
    /// Messages that have yet to leave, with when they will.
    pub leaving: VecDeque<(Instant, u64)>,
    pub slowdown: f64,
    /// Nanoseconds charged for every event.
    pub lag: u64,
    pub clock: Clock,
}

impl Load {
    /// Whether the peer can take an event at once.
    #[inline]
    pub fn is_free(&self, now: Instant) -> bool {
        self.pauses == 0 && self.busy_until <= now && self.inbox.is_empty()
    }
}

impl Peer {
    pub fn unborn() -> Self {
        let stream = Rng::from_key(0).stream;
        Self { process: None, stream, fate: 0, turns: 0, starts: 0, load: None }
    }

    pub fn has_timer(&self, token: Token) -> bool {
        self.process.as_ref().is_some_and(|process| process.timer(token).is_some())
    }

    pub fn is_paused(&self) -> bool {
        self.load.as_ref().is_some_and(|load| load.pauses > 0)
    }

    pub fn load(&mut self) -> &mut Load {
        self.load.get_or_insert_with(|| {
            Box::new(Load {
                busy_until: Instant::ZERO,
                inbox: VecDeque::new(),
                backlog_since: None,
                pauses: 0,
                jobs: VecDeque::new(),
                job_ends: None,
                leaving: VecDeque::new(),
                slowdown: 1.0,
                lag: 0,
                clock: Clock::default(),
            })
        })
    }
}

/// Every peer's own clock, for a host that keeps their timers.
#[derive(Clone, Copy)]
pub(crate) struct Clocks<'a> {
    pub(super) peers: &'a [Peer],
    /// The true time of the last event.
    #[cfg_attr(not(feature = "tokio"), expect(dead_code))]
    pub now: Instant,
}

#[cfg_attr(not(feature = "tokio"), expect(dead_code))]
impl Clocks<'_> {
    pub fn read(self, peer: PeerId, now: Instant) -> Instant {
        self.peers[peer.index()].load.as_ref().map_or(now, |load| load.clock.read(now))
    }

    /// The first true time from `now` on at which a clock has reached a reading.
    pub fn when(self, peer: PeerId, reading: Instant, now: Instant) -> Instant {
        if self.peers[peer.index()].load.is_none() {
            return reading.max(now);
        }
        let (mut early, mut late) = (now.0, Instant::NEVER.0);
        while early < late {
            let middle = early + (late - early) / 2;
            let has_reached = self.read(peer, Instant(middle)) >= reading;
            (early, late) = if has_reached { (early, middle) } else { (middle + 1, late) };
        }
        Instant(late)
    }
}

/// A peer's own clock. It belongs to the machine, so it runs on through crashes.
#[derive(Default)]
pub(super) struct Clock {
    since: Instant,
    /// Nanoseconds ahead of the true time at `since`.
    offset: i64,
    drift: f64,
    /// A clock that is set back stands still until it has caught up with this.
    latest: Instant,
}

impl Clock {
    fn offset_at(&self, now: Instant) -> i64 {
        self.offset.saturating_add(((now.0 - self.since.0) as f64 * self.drift) as i64)
    }

    pub fn read(&self, now: Instant) -> Instant {
        Instant(now.0.saturating_add_signed(self.offset_at(now))).max(self.latest)
    }

    pub fn was_read_as(&mut self, reading: Instant) {
        self.latest = reading;
    }

    pub fn adjust(&mut self, now: Instant, offset: i64, drift: f64) {
        self.latest = self.read(now);
        self.offset = self.offset_at(now).saturating_add(offset);
        self.since = now;
        self.drift += drift;
        // Drifts that have all been undone must leave no rounding behind.
        if self.drift.abs() < 1e-12 {
            self.drift = 0.0;
        }
    }

    /// Its seconds in a true second.
    pub fn rate(&self) -> f64 {
        (1.0 + self.drift).max(0.01)
    }

    /// The true length of a time that this clock measures.
    pub fn true_length(&self, measured: u64) -> u64 {
        if self.drift == 0.0 {
            return measured;
        }
        (measured as f64 / self.rate()).ceil() as u64
    }
}
