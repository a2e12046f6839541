//! Turns a handler's small random draws into choices, which an exhaustive search can make.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{PeerId, Rng};

/// A draw with more outcomes than this is only sampled.
pub(crate) const MOST_SIDES: u64 = 16;

/// What a die decides.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Topic {
    /// The handler was given this value.
    Draw(u64),
    Chance(bool),
    RareBranch(&'static str),
    /// Whether a crash loses the unsynced write of this key.
    Write(String),
    /// Whether the peer crashes within its handler. These are the values that its budget allows.
    CrashPoint(Vec<u32>),
}

#[derive(Clone, Debug)]
pub(crate) struct Die {
    pub peer: PeerId,
    pub topic: Topic,
    pub sides: u32,
    /// Zero is the normal one.
    pub value: u32,
}

/// The dice of one step.
#[derive(Debug, Default)]
pub(crate) struct Dice {
    seed: u64,
    peer: u32,
    /// How many draws the running handler has made.
    draws: u64,
    /// The dice that are to differ from normal, each by its place among the step's, with its value.
    pub loaded: Vec<(u32, u32)>,
    pub rolled: Vec<Die>,
    /// For each timer that was set from a range: its delay, and the least and most of the range.
    pub spreads: Vec<[u64; 3]>,
    /// Atomic, since a clone samples too, and an [`Rng`] is `Sync`.
    has_sampled: AtomicBool,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    pub fn begin_turn(&mut self, peer: PeerId) {
        (self.peer, self.draws) = (peer.0, 0);
    }

    pub fn roll(&mut self, sides: u32, topic: impl FnOnce(u32) -> Topic) -> u32 {
        let loaded = self.loaded.iter().find(|&&(nth, _)| nth as usize == self.rolled.len());
        let value = loaded.map(|&(_, value)| value).filter(|&value| value < sides).unwrap_or(0);
        self.rolled.push(Die { peer: PeerId(self.peer), topic: topic(value), sides, value });
        value
    }

    /// Normal values differ between peers, as real draws would, and depend on nothing in the past.
    fn normal_below(&mut self, bound: u64) -> u64 {
        self.draws += 1;
        Rng::keyed(self.seed, "normal", [self.peer.into(), self.draws]).below(bound)
    }

    #[cold]
    pub fn below(&mut self, bound: u64) -> u64 {
        if bound < 2 {
            return 0;
        }
        let normal = self.normal_below(bound);
        let drawn = |value| (normal + u64::from(value)) % bound;
        drawn(self.roll(bound as u32, |value| Topic::Draw(drawn(value))))
    }

    #[cold]
    pub fn chance(&mut self, probability: f64) -> bool {
        let drawn = |value| (probability >= 0.5) != (value == 1);
        let is_open = probability > 0.0 && probability < 1.0;
        drawn(if is_open { self.roll(2, |value| Topic::Chance(drawn(value))) } else { 0 })
    }

    /// The nanoseconds of a timer that may take any from `least` to `most`.
    pub fn timeout(&mut self, least: u64, most: u64) -> u64 {
        let share = &mut Rng::keyed(self.seed, "timeout", [self.peer.into()]);
        let after = least + share.below(most.saturating_sub(least));
        self.spreads.push([after, least, most.max(least)]);
        after
    }

    #[cold]
    pub fn note_sample(&self) {
        self.has_sampled.store(true, Ordering::Relaxed);
    }

    pub fn has_sampled(&self) -> bool {
        self.has_sampled.load(Ordering::Relaxed)
    }
}
