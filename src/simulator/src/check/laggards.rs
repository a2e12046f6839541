//! Names a seed that runs far longer than the rest, while it runs.

#![expect(clippy::disallowed_methods, reason = "wall time is shown to the user, and to no run")]

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{RecvTimeoutError, bounded};

/// How many times the others' mean makes a run stand out.
pub(super) const FAR_LONGER: u32 = 20;
/// Nobody wonders about a shorter wait.
const LEAST_WAIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Laggards(Mutex<Times>);

#[derive(Default)]
struct Times {
    /// When each seed began that is running, and has not been named.
    running: BTreeMap<u64, Instant>,
    finished: u32,
    total: Duration,
}

impl Times {
    fn name_one(&mut self, now: Instant) -> Option<String> {
        let mean = self.total.checked_div(self.finished)?;
        let (&seed, &began) = self.running.iter().min_by_key(|&(_, began)| began)?;
        let length = now - began;
        (length >= LEAST_WAIT.max(mean * FAR_LONGER)).then(|| {
            self.running.remove(&seed);
            format!("seed {seed} has run for {length:.0?}, and the others took {mean:.0?} each")
        })
    }
}

impl Laggards {
    /// Watches the runs that a search [times](Self::time).
    pub fn during(search: impl FnOnce(&Self)) {
        let (laggards, (searching, ended)) = (&Self::default(), bounded::<()>(0));
        thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                    let word = laggards.times().name_one(Instant::now());
                    // `eprintln` would go to a test's captured output, which a kill loses.
                    word.into_iter().for_each(|word| _ = writeln!(io::stderr(), "{word}"));
                }
            });
            let _searching = searching;
            search(laggards);
        });
    }

    pub fn time<R>(&self, seed: u64, run: impl FnOnce() -> R) -> R {
        let began = Instant::now();
        self.times().running.insert(seed, began);
        let (result, mut times) = (run(), self.times());
        times.running.remove(&seed);
        (times.finished, times.total) =
            (times.finished.saturating_add(1), times.total + began.elapsed());
        result
    }

    fn times(&self) -> MutexGuard<'_, Times> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_is_named_once_and_only_if_it_is_long_and_far_longer_than_the_rest() {
        let began = Instant::now();
        let named = |mean_ms: u64, after_s| {
            let total = Duration::from_millis(10 * mean_ms);
            let mut times = Times { running: [(7, began)].into(), finished: 10, total };
            [(); 2].map(|()| times.name_one(began + Duration::from_secs(after_s)))
        };
        let word = "seed 7 has run for 12s, and the others took 20ms each";
        assert_eq!(named(20, 12), [Some(word.to_owned()), None]);
        assert_eq!([named(20, 9), named(1000, 12)], [[None, None], [None, None]]);
    }
}
