//! Keeps what a peer sends within its budget, and shares the budget between lanes.

use std::collections::VecDeque;
use std::time::Duration;

use sandtable_sim::actor::{Address, Digest, Instant};

use super::{Lane, Packet};

/// A packet that has waited this long is of no more use: its sender has repeated or outdated it.
const LONGEST_WAIT: Duration = Duration::from_millis(1500);
/// In each lane, unless a second carries more.
const MOST_QUEUED_BYTES: u64 = 16_000;

/// How a packet is queued.
#[derive(Clone, Copy)]
pub(super) struct Class {
    pub lane: Lane,
    /// A numbered packet is not repeated while it waits, and so is never dropped as outdated.
    pub number: Option<(Address, u64)>,
}

impl Class {
    pub const URGENT: Self = Self { lane: Lane::Urgent, number: None };
}

/// A token bucket.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bucket {
    level: f64,
    at: Instant,
}

impl Bucket {
    pub fn holding(level: f64, at: Instant) -> Self {
        Self { level, at }
    }

    /// Fills it at a rate for the time since it was last filled, and gives its level.
    pub fn fill(&mut self, now: Instant, rate: f64, most: f64) -> f64 {
        self.level = (self.level + rate * (now - self.at).as_secs_f64()).min(most);
        self.at = self.at.max(now);
        self.level
    }

    pub fn take(&mut self, amount: f64) {
        self.level -= amount;
    }
}

struct Waiting {
    to: Address,
    packet: Packet,
    bytes: u64,
    lane: Lane,
    since: Instant,
    number: Option<(Address, u64)>,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Waiting>,
    bytes: u64,
    /// The lane that has been served least goes next.
    served: u64,
}

/// Bytes a second and bytes at once, which together keep any 5 s within the budget.
#[derive(Clone, Copy)]
struct Limits {
    rate: f64,
    burst: f64,
}

pub(super) struct Pacer {
    limits: Option<Limits>,
    credit: Bucket,
    lanes: [Queue; 6],
    served: u64,
    /// All the bytes that it was asked to send.
    pub offered: u64,
}

impl Pacer {
    pub fn new(bits_per_second: Option<u64>) -> Self {
        let bytes = bits_per_second.map(|bits| bits as f64 / 8.0);
        let limits = bytes.map(|bytes| Limits { rate: 0.9 * bytes, burst: 0.45 * bytes });
        let credit = Bucket::holding(limits.map_or(0.0, |limits| limits.burst), Instant::ZERO);
        Self { limits, credit, lanes: Default::default(), served: 0, offered: 0 }
    }

    pub fn lift_limits(&mut self) {
        self.limits = None;
    }

    /// Queues a packet, and gives its size.
    pub fn push(
        &mut self,
        now: Instant,
        Class { lane, number }: Class,
        to: Address,
        packet: Packet,
    ) -> u64 {
        let (bytes, queue) = (Digest::of(&packet).bytes(), &mut self.lanes[lane as usize]);
        self.offered += bytes;
        if self.limits.is_none_or(|it| queue.bytes < MOST_QUEUED_BYTES.max(it.rate as u64)) {
            queue.served = queue.served.max(self.served);
            queue.bytes += bytes;
            queue.waiting.push_back(Waiting { to, packet, bytes, lane, since: now, number });
        }
        bytes
    }

    pub fn is_jammed(&self, now: Instant, lane: Lane) -> bool {
        let oldest = self.lanes[lane as usize].waiting.front();
        oldest.is_some_and(|oldest| now - oldest.since > LONGEST_WAIT / 3)
    }

    pub fn holds(&self, to: Address, number: u64) -> bool {
        self.lanes.iter().flat_map(|queue| &queue.waiting).any(|it| it.number == Some((to, number)))
    }

    /// Whether one more packet in this lane would leave soon.
    pub fn has_room(&self, lane: Lane) -> bool {
        self.limits
            .is_none_or(|Limits { rate, .. }| (self.lanes[lane as usize].bytes as f64) < rate / 6.0)
    }

    pub fn pop(&mut self, now: Instant) -> Option<(Address, Packet)> {
        loop {
            let busy = self.lanes.iter_mut().filter(|queue| !queue.waiting.is_empty());
            let queue = busy.min_by_key(|queue| queue.served)?;
            let Waiting { bytes, since, number, .. } = *queue.waiting.front()?;
            let is_stale = now - since > LONGEST_WAIT && number.is_none();
            if let Some(Limits { rate, burst }) = self.limits.filter(|_| !is_stale) {
                if self.credit.fill(now, rate, burst) < burst.min(bytes as f64) {
                    return None;
                }
                self.credit.take(bytes as f64);
            }
            let Waiting { to, packet, lane, .. } = queue.waiting.pop_front()?;
            queue.bytes -= bytes;
            if !is_stale {
                self.served = queue.served;
                queue.served += bytes * lane.cost();
                return Some((to, packet));
            }
        }
    }
}
