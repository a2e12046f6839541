//! How long steps usually take here, so that a slow world is not taken for a stuck one.

/// Few enough to follow a change of pace, and enough that one outage moves no median.
const GAPS: usize = 7;
/// So recovery is at most this many times slower than in a fast world.
const LONGEST_STRIDE: u32 = 4;

#[derive(Default)]
pub(super) struct RetryClock {
    newest_step: Option<u32>,
    ticks_since_step: u32,
    /// The ticks between the last rises of the newest step, latest first.
    gaps: [u32; GAPS],
    ticks_since_due: u32,
}

impl RetryClock {
    /// Takes a tick and the newest step held. Says whether it is time to look for what is overdue:
    /// once in each usual step's length.
    pub fn tick(&mut self, newest_step: Option<u32>) -> bool {
        self.ticks_since_step = self.ticks_since_step.saturating_add(1);
        if newest_step > self.newest_step {
            self.newest_step = newest_step;
            self.gaps.rotate_right(1);
            self.gaps[0] = std::mem::take(&mut self.ticks_since_step);
        }
        let mut sorted = self.gaps;
        sorted.sort_unstable();
        // A gap counted in whole ticks can be nearly one too long.
        let stride = sorted[GAPS / 2].saturating_sub(1).clamp(1, LONGEST_STRIDE);
        self.ticks_since_due = (self.ticks_since_due + 1) % stride;
        self.ticks_since_due == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 60 idle ticks are due, after steps that took these numbers of ticks.
    fn due_after(gaps: &[u32]) -> usize {
        let mut clock = RetryClock::default();
        for (step, &gap) in (0..).zip(gaps) {
            (1..gap).for_each(|_| _ = clock.tick(Some(step)));
            clock.tick(Some(step + 1));
        }
        (0..60).filter(|_| clock.tick(None)).count()
    }

    #[test]
    fn slow_steps_space_out_the_looks_up_to_a_limit() {
        assert_eq!([1, 2, 4, 100].map(|gap| due_after(&[gap; 8])), [60, 60, 20, 15]);
    }

    #[test]
    fn an_outage_does_not() {
        assert_eq!(due_after(&[1, 1, 1, 1, 1, 90, 40]), 60);
    }
}
