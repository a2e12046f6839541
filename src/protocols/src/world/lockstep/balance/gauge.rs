//! Measurements that shrug off one bad sample, and that go out of date.

use std::time::Duration;

use sandtable_sim::actor::Instant;

/// A peer that seemed slow or far is used no more, so only forgetting gives it another chance.
const MEMORY: Duration = Duration::from_secs(30);

/// The lesser of the last two samples, since a pause or a lost message only ever adds time.
#[derive(Clone, Copy)]
pub(super) struct Gauge<T> {
    /// The last sample, the reading, and when they were taken.
    latest: Option<(T, T, Instant)>,
}

impl<T> Default for Gauge<T> {
    fn default() -> Self {
        Self { latest: None }
    }
}

impl<T: Copy + Ord> Gauge<T> {
    pub fn measure(&mut self, sample: T, now: Instant) {
        let reading = self.fresh(now).map_or(sample, |(previous, _)| previous.min(sample));
        self.latest = Some((sample, reading, now));
    }

    /// Takes a sample that may be far too high: it can lower the reading, or keep it from lapsing.
    pub fn cap(&mut self, most: T, now: Instant) {
        let capped = |(sample, reading): (T, T)| (sample.min(most), reading.min(most), now);
        self.latest = self.fresh(now).map(capped);
    }

    /// Takes a reading that another peer has made.
    pub fn set(&mut self, reading: T, now: Instant) {
        self.latest = Some((reading, reading, now));
    }

    pub fn read(&self, now: Instant) -> Option<T> {
        self.fresh(now).map(|(_, reading)| reading)
    }

    fn fresh(&self, now: Instant) -> Option<(T, T)> {
        let (sample, reading, at) = self.latest?;
        (now - at < MEMORY).then_some((sample, reading))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rise_takes_two_samples_and_a_fall_one_and_all_is_forgotten_in_time() {
        let mut gauge = Gauge::default();
        let readings = [5, 90, 5, 20, 20, 7].map(|sample| {
            gauge.measure(sample, Instant::ZERO);
            gauge.read(Instant::ZERO).unwrap()
        });
        assert_eq!(readings, [5, 5, 5, 5, 20, 7]);
        assert_eq!(gauge.read(Instant::ZERO + MEMORY), None);
    }

    #[test]
    fn rough_samples_between_good_ones_do_not_hide_a_rise() {
        let (mut gauge, now) = (Gauge::default(), Instant::ZERO);
        for sample in [5, 20, 20] {
            gauge.measure(sample, now);
            gauge.cap(900, now);
        }
        assert_eq!(gauge.read(now), Some(20));
        gauge.cap(5, now);
        assert_eq!(gauge.read(now), Some(5));
    }
}
