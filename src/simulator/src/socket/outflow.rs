//! The sending half of a connection: what to send next, and how long to wait for its receipt.

use std::collections::VecDeque;
use std::time::Duration;

use super::WINDOW;
use super::packet::{Body, Bytes};
use crate::actor::{Instant, Rng, Turn};

/// The most bytes in one packet.
const SEGMENT: u64 = 1460;
/// These three are Linux's.
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LEAST_MARGIN: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub(super) struct Outflow {
    /// From the first byte that is not acknowledged.
    bytes: VecDeque<u8>,
    /// Places in the stream. `sent` falls back after a timeout, and `furthest` does not.
    acked: u64,
    pub sent: u64,
    pub furthest: u64,
    written: u64,
    /// How far the receiver has room.
    limit: u64,
    /// How many bytes may be under way.
    flight: u64,
    pub is_closed: bool,
    /// The place whose receipt gives the next round trip, and when it was sent.
    pub timed: Option<(u64, Instant)>,
    /// The mean round trip, and its deviation.
    trip: Option<(Duration, Duration)>,
    doublings: u32,
}

impl Outflow {
    pub fn new() -> Self {
        Self {
            bytes: VecDeque::new(),
            acked: 0,
            sent: 0,
            furthest: 0,
            written: 0,
            limit: WINDOW as u64,
            flight: 10 * SEGMENT,
            is_closed: false,
            timed: None,
            trip: None,
            doublings: 0,
        }
    }

    pub fn room(&self) -> usize {
        WINDOW - self.bytes.len()
    }

    pub fn write(&mut self, bytes: &[u8]) -> usize {
        let count = bytes.len().min(self.room());
        self.bytes.extend(&bytes[..count]);
        self.written += count as u64;
        count
    }

    pub fn is_all_acked(&self) -> bool {
        self.acked == self.written + u64::from(self.is_closed)
    }

    /// The next packet that may go, with its place. `ragged` cuts it anywhere.
    pub fn next(&mut self, ragged: Option<&mut Rng>) -> Option<(u64, Body)> {
        let at = self.sent;
        let mut count = self
            .written
            .min(self.limit)
            .min(self.acked + self.flight)
            .saturating_sub(at)
            .min(SEGMENT);
        if count == 0 {
            let closes = self.is_closed && at == self.written;
            self.sent += u64::from(closes);
            return closes.then_some((at, Body::Close));
        }
        if let Some(rng) = ragged.filter(|_| count > 1)
            && rng.chance(0.4)
        {
            // A length or a tag usually comes first, and a cut inside one is the likeliest to hurt.
            let among = if rng.chance(0.5) { count.min(8) } else { count };
            count = 1 + rng.below(among - 1);
        }
        self.sent += count;
        let bytes = &self.bytes.make_contiguous()[(at - self.acked) as usize..][..count as usize];
        Some((at, Body::Data(Bytes(bytes.to_vec()))))
    }

    /// Says whether the receipt has let the stream move on.
    pub fn on_receipt(&mut self, turn: &Turn, received: u64, limit: u64) -> bool {
        if let Some((_, sent)) = self.timed.take_if(|(place, _)| *place <= received) {
            let trip = turn.now() - sent;
            self.doublings = 0;
            self.trip = Some(match self.trip {
                None => (trip, trip / 2),
                Some((mean, off)) => ((7 * mean + trip) / 8, (3 * off + mean.abs_diff(trip)) / 4),
            });
        }
        let (newly, was_stuck) = (received.saturating_sub(self.acked), self.limit <= self.acked);
        self.bytes.drain(..self.bytes.len().min(newly as usize));
        self.acked += newly;
        self.sent = self.sent.max(self.acked);
        self.flight = (self.flight + newly).min(WINDOW as u64);
        self.limit = self.limit.max(limit);
        let is_freed = was_stuck && self.limit > self.acked;
        self.doublings *= u32::from(!is_freed);
        newly > 0 || is_freed
    }

    pub fn on_timeout(&mut self) {
        (self.sent, self.flight, self.timed) = (self.acked, SEGMENT, None);
        self.doublings = (self.doublings + 1).min(10);
    }

    pub fn wait(&self) -> Duration {
        let wait = self.trip.map_or(FIRST_WAIT, |(mean, off)| mean + (4 * off).max(LEAST_MARGIN));
        wait.saturating_mul(1 << self.doublings).min(LONGEST_WAIT)
    }
}
