//! Measurements that shrug off one bad sample, and that go out of date.

use std::time::Duration;

use sandtable_sim::actor::Instant;

/// A peer that seemed slow or far is used no more, so only forgetting gives it another chance.
const MEMORY: Duration = Duration::from_secs(30);

/// The lesser of the last two samples, since a pause or a lost message only ever adds time.
#[derive(Clone, Copy)]
pub(super) struct MinFilter<T> {
    latest: Option<Latest<T>>,
}

#[derive(Clone, Copy)]
struct Latest<T> {
    sample: T,
    /// The lesser of `sample` and the one before it.
    reading: T,
    at: Instant,
}

impl<T> Default for MinFilter<T> {
    fn default() -> Self {
        Self { latest: None }
    }
}

impl<T: Copy + Ord> MinFilter<T> {
    pub fn measure(&mut self, sample: T, now: Instant) {
        let reading = self.fresh(now).map_or(sample, |previous| previous.sample.min(sample));
        self.latest = Some(Latest { sample, reading, at: now });
    }

    /// Takes a sample that may be far too high: it can lower the reading, or keep it from lapsing.
    pub fn cap(&mut self, most: T, now: Instant) {
        self.latest = self.fresh(now).map(|Latest { sample, reading, .. }| Latest {
            sample: sample.min(most),
            reading: reading.min(most),
            at: now,
        });
    }

    /// Takes a reading that another peer has made.
    pub fn set(&mut self, reading: T, now: Instant) {
        self.latest = Some(Latest { sample: reading, reading, at: now });
    }

    pub fn read(&self, now: Instant) -> Option<T> {
        self.fresh(now).map(|latest| latest.reading)
    }

    fn fresh(&self, now: Instant) -> Option<Latest<T>> {
        self.latest.filter(|latest| now - latest.at < MEMORY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rise_takes_two_samples_and_a_fall_one_and_all_is_forgotten_in_time() {
        let mut filter = MinFilter::default();
        let readings = [5, 90, 5, 20, 20, 7].map(|sample| {
            filter.measure(sample, Instant::ZERO);
            filter.read(Instant::ZERO).unwrap()
        });
        assert_eq!(readings, [5, 5, 5, 5, 20, 7]);
        assert_eq!(filter.read(Instant::ZERO + MEMORY), None);
    }

    #[test]
    fn rough_samples_between_good_ones_do_not_hide_a_rise() {
        let (mut filter, now) = (MinFilter::default(), Instant::ZERO);
        for sample in [5, 20, 20] {
            filter.measure(sample, now);
            filter.cap(900, now);
        }
        assert_eq!(filter.read(now), Some(20));
        filter.cap(5, now);
        assert_eq!(filter.read(now), Some(5));
    }
}
