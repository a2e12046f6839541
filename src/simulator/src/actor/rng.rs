//! Keyed random streams.

use std::convert::Infallible;
use std::ops::Range;
use std::time::Duration;

use rand_core::{Rng as _, TryRng};
use rand_pcg::Pcg64Mcg;

use super::{Dice, MOST_SIDES};

/// A random stream that depends only on its key.
///
/// Its own methods give the same values on every platform. It also implements `rand_core`'s
/// traits, so everything in the `rand` crate works on it.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use std::time::Duration;
/// // In a handler, use `ctx.rng()`.
/// let rng = &mut sandtable::actor::Rng::keyed(7, "example", []);
/// assert_ne!(rng.next_u64(), rng.next_u64());
/// assert!(rng.below(6) < 6 && rng.unit() < 1.0 && rng.chance(1.0));
/// assert!(rng.exponential() >= 0.0 && rng.normal().is_finite());
///
/// let backoff = Duration::from_millis(100)..Duration::from_millis(200);
/// assert!(backoff.contains(&rng.duration(backoff.clone())));
///
/// let mut cards = [1, 2, 3, 4];
/// rng.shuffle(&mut cards);
/// assert!(cards.contains(rng.pick(&cards).unwrap()));
/// ```
#[derive(Debug)]
pub struct Rng {
    pub(crate) stream: Stream,
    /// In a steered run, they decide the draws that have few outcomes.
    pub(crate) dice: Option<Box<Dice>>,
}

/// An [`Rng`]'s own state.
#[derive(Clone, Debug)]
pub(crate) struct Stream(Pcg64Mcg);

impl Stream {
    /// The next draw, which stands for the state.
    pub fn peek(&self) -> u64 {
        self.0.clone().next_u64()
    }
}

impl Clone for Rng {
    fn clone(&self) -> Self {
        self.dice.iter().for_each(|dice| dice.note_sample());
        Self { stream: self.stream.clone(), dice: None }
    }
}

impl Rng {
    /// The stream for a seed, a purpose and any further numbers, such as a peer and a step.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// use sandtable::actor::Rng;
    ///
    /// let draw = |soldier| Rng::keyed(7, "aim", [soldier]).next_u64();
    /// assert_eq!(draw(1), draw(1));
    /// assert_ne!(draw(1), draw(2));
    /// ```
    #[inline]
    pub fn keyed<const N: usize>(seed: u64, purpose: &str, numbers: [u64; N]) -> Self {
        let purpose = purpose.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        });
        let start = scramble(scramble(seed) ^ purpose);
        let key = numbers.into_iter().fold(start, |key, number| scramble(key ^ number));
        Self::from_key(key)
    }

    /// The stream for a key whose bits are well mixed already.
    #[inline]
    pub(crate) fn from_key(key: u64) -> Self {
        let state = u128::from(key) << 64 | u128::from(key.rotate_left(32));
        Self { stream: Stream(Pcg64Mcg::new(state)), dice: None }
    }

    #[inline]
    fn sample(&mut self) -> &mut Pcg64Mcg {
        if let Some(dice) = &self.dice {
            dice.note_sample();
        }
        &mut self.stream.0
    }

    pub(crate) fn dice(&mut self) -> &mut Dice {
        self.dice.get_or_insert_default()
    }

    /// Sixty-four random bits.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.sample().next_u64()
    }

    /// A whole number from 0 up to, but not including, `bound`. A bound of 0 gives 0.
    #[inline(always)]
    pub fn below(&mut self, bound: u64) -> u64 {
        if let Some(dice) = self.dice.as_mut().filter(|_| bound <= MOST_SIDES) {
            return dice.below(bound);
        }
        ((u128::from(self.next_u64()) * u128::from(bound)) >> 64) as u64
    }

    /// A number from 0 up to, but not including, 1.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// True with the given probability.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        match &mut self.dice {
            Some(dice) => dice.chance(probability),
            None => self.unit() < probability,
        }
    }

    /// A duration drawn evenly from a range.
    pub fn duration(&mut self, range: Range<Duration>) -> Duration {
        let width = range.end.saturating_sub(range.start).as_nanos();
        range.start + Duration::from_nanos(self.below(u64::try_from(width).unwrap_or(u64::MAX)))
    }

    /// One of the items, or `None` if there are none.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len() as u64) as usize)
    }

    /// Puts the items in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }

    /// A draw from the exponential distribution with mean 1.
    pub fn exponential(&mut self) -> f64 {
        -libm::log(1.0 - self.unit())
    }

    /// A draw from the normal distribution with mean 0 and deviation 1.
    pub fn normal(&mut self) -> f64 {
        (2.0 * self.exponential()).sqrt() * libm::cos(std::f64::consts::TAU * self.unit())
    }
}

impl TryRng for Rng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.sample().try_next_u32()
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.sample().try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.sample().try_fill_bytes(bytes)
    }
}

/// A bijection in which every input bit reaches every output bit (the SplitMix64 step).
#[inline]
#[doc(hidden)]
pub fn scramble(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}
