//! Measures one link by its probes.

use std::collections::VecDeque;
use std::time::Duration;

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Instant};

use crate::LinkQuality;

/// One probe in so many carries a load, which shows the throughput.
const LOADED_EVERY: u32 = 32;
const FIRST_LOADED: u32 = 3;
/// A load is what the link seems to carry in this many seconds, within these bytes.
const LOAD_SECONDS: f64 = 0.15;
const LEAST_LOAD: f64 = 500.0;
const MOST_LOAD: f64 = 8000.0;
const LOADS_FOLLOWED: u32 = 8;
/// Jitter hides a load that takes fewer seconds, so a faster link reads as 16 Mbit/s.
const SHORTEST_LOAD: f64 = 0.004;
const MOST_WAITING: usize = 1024;

/// The mean of all samples until there are `window`, and from then on a moving one.
#[derive(Clone, Copy, Default)]
struct Mean {
    value: f64,
    samples: u32,
}

impl Mean {
    fn add(&mut self, sample: f64, window: u32) {
        self.samples = self.samples.saturating_add(1).min(window);
        self.value += (sample - self.value) / f64::from(self.samples);
    }
}

struct Sent {
    serial: u32,
    at: Instant,
    load: u64,
    answered: bool,
}

pub(super) struct LinkEstimator {
    pub peer: Endpoint,
    pub up: bool,
    pub hops: u8,
    /// Probes sent since the last echo.
    pub silence: u32,
    window: u32,
    sent: u32,
    waiting: VecDeque<Sent>,
    /// Lost probes count only once a later one shows that the link was up.
    missed: u32,
    round_trip: Mean,
    unanswered: Mean,
    load: Mean,
    load_time: Mean,
}

impl LinkEstimator {
    pub fn new(address: Address, window: u32) -> Self {
        let none = Mean::default();
        Self {
            peer: Endpoint { address, life: 0 },
            up: false,
            hops: 0,
            silence: 0,
            window,
            sent: 0,
            waiting: VecDeque::new(),
            missed: 0,
            round_trip: none,
            unanswered: none,
            load: none,
            load_time: none,
        }
    }

    /// Notes a probe that is leaving, and gives the bytes that it should carry.
    pub fn on_probe(&mut self, now: Instant, serial: u32, patience: Duration) -> u64 {
        while let Some(oldest) = self.waiting.front()
            && (now - oldest.at > patience || self.waiting.len() >= MOST_WAITING)
        {
            if oldest.answered {
                let missed = std::mem::take(&mut self.missed);
                (0..missed).for_each(|_| self.unanswered.add(1.0, self.window));
                self.unanswered.add(0.0, self.window);
            } else {
                self.missed += u32::from(self.up);
            }
            self.waiting.pop_front();
        }
        self.sent = self.sent.wrapping_add(self.up.into());
        self.silence = self.silence.saturating_add(1);
        let is_loaded = self.up && self.sent % LOADED_EVERY == FIRST_LOADED;
        let load = (self.bytes_per_second() * LOAD_SECONDS).clamp(LEAST_LOAD, MOST_LOAD);
        let load = if is_loaded { load as u64 } else { 0 };
        self.waiting.push_back(Sent { serial, at: now, load, answered: false });
        load
    }

    /// Says whether the echo is the first of a probe that is still awaited.
    pub fn on_echo(&mut self, now: Instant, serial: u32) -> bool {
        let awaited = self.waiting.iter_mut().find(|sent| sent.serial == serial && !sent.answered);
        let Some(sent) = awaited else { return false };
        (sent.answered, self.silence) = (true, 0);
        let taken = (now - sent.at).as_secs_f64();
        if sent.load == 0 {
            self.round_trip.add(taken, self.window);
        } else {
            self.load.add(sent.load as f64, LOADS_FOLLOWED);
            self.load_time.add(taken, LOADS_FOLLOWED);
        }
        if !std::mem::replace(&mut self.up, true) {
            self.waiting.retain(|sent| sent.serial >= serial);
        }
        true
    }

    pub fn go_down(&mut self) {
        (self.up, self.missed) = (false, 0);
        self.waiting.clear();
    }

    fn bytes_per_second(&self) -> f64 {
        self.load.value / (self.load_time.value - self.round_trip.value).max(SHORTEST_LOAD)
    }

    pub fn quality(&self) -> LinkQuality {
        LinkQuality {
            to: self.peer.address,
            delay_ms: (self.round_trip.value * 500.0) as f32,
            loss: (1.0 - (1.0 - self.unanswered.value).max(0.0).sqrt()) as f32,
            kbps: (self.bytes_per_second() / 125.0) as u16,
            hops: self.hops,
        }
    }
}
