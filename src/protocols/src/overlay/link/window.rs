//! How many bytes a peer may have under way, so that its uplink is busy and its queue short.
//!
//! The uplink is the bottleneck and all receivers share it, so there is one window for them all. As
//! in LEDBAT (RFC 6817), it follows the delay that queues add. As in TCP Veno, a loss counts only if
//! a backlog was seen too, since most loss is random.

use std::time::Duration;

use sandtable_sim::actor::{Instant, nanos};

use super::MOST_BUNDLED;
use super::throughput::Throughput;
use super::timing::blend;

/// The wait in queues at which the window neither grows nor shrinks.
const TARGET: Duration = Duration::from_millis(400);
const FIRST: u64 = 4000;
const LEAST: u64 = MOST_BUNDLED;
const MOST: u64 = 1 << 28;
/// A round trip with no more than this under way, one packet or so, is taken to have met no queue.
const LIGHT_LOAD: u64 = 1500;
/// Any shorter wait may be noise.
const LEAST_QUEUE: Duration = Duration::from_millis(40);
/// For so long after an overflow the uplink counts as full, and the window grows slowly.
const AFTER_OVERFLOW: Duration = Duration::from_secs(30);
/// One round trip's growth may add this part of the patience to a queue that has yet to show.
const OVERSHOOTS_IN_PATIENCE: u32 = 8;
/// However long a round trip is, an open window may grow by this share in each.
const SLOWEST_GROWTH: f64 = 0.25;

pub(super) struct Window {
    size: u64,
    under_way: u64,
    /// The smoothed wait in queues.
    queue: Duration,
    /// The smoothed bytes in queues. On a long path a wait may be that of less than a packet.
    backlog: u64,
    overshoot: Duration,
    /// The latest waits. A queue delays every packet, while jitter leaves some of them quick.
    waits: [Duration; 4],
    last_overflow: Option<Instant>,
    throughput: Throughput,
}

/// How full the window was once a packet had been sent.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    under_way: u64,
    pub is_light: bool,
    pub is_heavy: bool,
    /// The longest that the packet can have waited for this peer's own uplink.
    pub longest_wait: Duration,
}

impl Window {
    pub fn new(patience: Duration) -> Self {
        Self {
            size: FIRST,
            under_way: 0,
            queue: Duration::ZERO,
            backlog: 0,
            overshoot: patience / OVERSHOOTS_IN_PATIENCE,
            waits: [Duration::MAX; 4],
            last_overflow: None,
            throughput: Throughput::default(),
        }
    }

    pub fn has_room(&self) -> bool {
        self.under_way < self.size
    }

    pub fn queue(&self) -> Duration {
        self.queue
    }

    /// A larger message goes in pieces, lest it hold up what keeps this peer alive.
    #[inline]
    pub fn largest_whole(&self) -> u64 {
        (self.size / 2).max(MOST_BUNDLED)
    }

    /// The size of a piece, and what may be risked on a peer that does not answer.
    #[inline]
    pub fn portion(&self) -> u64 {
        (self.size / 8).max(MOST_BUNDLED)
    }

    #[inline]
    pub fn take(&mut self, bytes: u64) -> Load {
        self.under_way += bytes;
        Load {
            under_way: self.under_way,
            is_light: self.under_way <= LIGHT_LOAD,
            is_heavy: self.under_way >= self.size / 2,
            longest_wait: self.throughput.longest_for(self.under_way + self.size),
        }
    }

    #[inline]
    pub fn release(&mut self, bytes: u64) {
        self.under_way -= bytes;
    }

    pub fn under_way(&self) -> u64 {
        self.under_way
    }

    /// Packets that were given up may still wait for the uplink, so their room is not free yet.
    pub fn note_abandoned(&mut self, now: Instant, bytes: u64) {
        if self.is_uplink_full(now) {
            self.size = self.size.saturating_sub(bytes).max(LEAST);
        }
    }

    /// The longest that the uplink should take over what is now under way.
    #[inline]
    pub fn drain_time(&self, round_trip: Duration) -> Duration {
        let share = self.under_way as f64 / self.size as f64;
        Duration::from_nanos((nanos(round_trip + 2 * TARGET) as f64 * share) as u64)
    }

    fn has_overflowed(&self, now: Instant) -> bool {
        self.last_overflow.is_some_and(|at| now - at < AFTER_OVERFLOW)
    }

    /// Whether the uplink is what holds the window back.
    pub fn is_uplink_full(&self, now: Instant) -> bool {
        self.queue >= LEAST_QUEUE || self.has_overflowed(now)
    }

    /// A packet that was sent at this time is lost. The losses of one burst count once.
    pub fn note_loss(&mut self, now: Instant, sent: Instant, load: Load) {
        let has_backlog = self.queue >= LEAST_QUEUE && self.backlog >= MOST_BUNDLED;
        if load.is_heavy && has_backlog && self.last_overflow < Some(sent) {
            (self.size, self.last_overflow) = ((self.size * 2 / 3).max(LEAST), Some(now));
        }
    }

    /// So many bytes were acknowledged after a round trip with this wait in queues. Only a window
    /// that was used grows.
    pub fn adjust(
        &mut self,
        now: Instant,
        bytes: u64,
        load: Load,
        round_trip: Duration,
        wait: Duration,
    ) {
        self.throughput.note_delivered(now, bytes);
        self.waits.rotate_right(1);
        self.waits[0] = wait;
        let may_grow = load.is_heavy && wait < TARGET;
        let wait = self.waits.into_iter().fold(wait, Duration::min);
        self.queue = blend::<8>(self.queue, wait);
        // By Little's law.
        let backlog = load.under_way as f64 * wait.div_duration_f64(round_trip);
        self.backlog = (self.backlog * 7 + backlog as u64) / 8;
        let slack = 1.0 - wait.as_secs_f64() / TARGET.as_secs_f64();
        let gain = match slack {
            ..=0.0 => slack.max(-0.5),
            _ if !may_grow => 0.0,
            _ if self.has_overflowed(now) => slack / 16.0,
            _ if wait < LEAST_QUEUE => 2.0,
            _ => slack,
        };
        // A queue can pass for part of the path, and then the uplink is full already.
        let gain = gain.min(self.overshoot.div_duration_f64(round_trip).max(SLOWEST_GROWTH));
        let size = self.size.saturating_add_signed((bytes as f64 * gain) as i64);
        self.size = size.clamp(LEAST, MOST);
    }
}
