//! The workload of the kinds that simply play for a time.

use sandtable_sim::actor::Instant;
use sandtable_sim::sim::{Check, Monitor, Status};

/// What each peer's second of play adds to the default event budget: more than one in a crowd handles.
pub const EVENTS_A_SECOND: u64 = 1000;

/// Keeps a run going until its end, and calls it stalled if the deadline comes first.
pub struct Playtime {
    invariant: &'static str,
    /// `None` while a person decides how long to play.
    end: Option<Instant>,
    has_alarm: bool,
}

impl Playtime {
    pub fn until(end: Instant, invariant: &'static str) -> Self {
        Self { end: Some(end), ..Self::open_ended(invariant) }
    }

    pub fn open_ended(invariant: &'static str) -> Self {
        Self { invariant, end: None, has_alarm: false }
    }

    pub fn end_at(&mut self, end: Instant) {
        (self.end, self.has_alarm) = (Some(end), false);
    }

    fn is_playing(&self, check: &Check) -> bool {
        self.end.is_none_or(|end| check.now() < end)
    }
}

impl Monitor for Playtime {
    fn invariants(&self) -> Vec<&str> {
        vec![self.invariant]
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        if !self.is_playing(check) {
            return Status::Done;
        }
        // Checks come only while something happens, and by the end all may have fallen silent.
        if let Some(end) = self.end.filter(|_| !self.has_alarm) {
            check.check_at(end);
            self.has_alarm = true;
        }
        Status::Working
    }

    fn on_end(&mut self, check: &mut Check) {
        check.judged(self.invariant, 1);
        if check.peers().len() > 0 && !check.peers().any(|peer| check.is_running(peer)) {
            check.stalled(self.invariant, "every peer was down or paused in the end");
        } else if self.is_playing(check) {
            let end = self.end.map_or("its player ended it".to_owned(), |end| end.to_string());
            check.stalled(self.invariant, format!("the game was to go on until {end}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use sandtable_sim::sim::{Outcome, Sim};

    use super::*;

    #[test]
    fn a_silent_game_lasts_its_time_unless_the_deadline_comes_first() {
        let end = Instant::ZERO + Duration::from_secs(7);
        let run = |deadline: &str| {
            Sim::<()>::new(1).monitor(Playtime::until(end, "it-finishes")).deadline(deadline).run()
        };
        let (whole, cut_short) = (run("1m"), run("5s"));
        assert_eq!((whole.outcome, whole.simulated), (Outcome::Pass, end));
        assert_eq!(cut_short.outcome, Outcome::Stalled);
        assert_eq!(cut_short.violations[0].invariant, "it-finishes");
    }
}
