//! The search that visits each state once.
//!
//! It keeps two graphs. One leaves times out of its keys, so it is small, and covers every order
//! soonest. But two runs in one such state may differ in what would normally come next, so its
//! levels are not exact. The other keeps times, and says how many departures have been covered, and
//! that a failure is a smallest one.

use std::sync::{PoisonError, RwLock};

use super::graph::{Graph, Task};
use super::model::Rules;
use super::walker::Walker;
use super::{Halt, Job, Progress};
use crate::check::pool;
use crate::sim::Case;
use crate::sim::panics::unseen;

const UNTIMED: usize = 0;
const TIMED: usize = 1;
/// The timed graph is kept this many times smaller than the other, until that finds a failure.
const LEAD: u64 = 16;
/// It may then grow so many times larger, and by so many states more, in search of a smaller one.
const PROOF_EFFORT: (u64, u64) = (4, 500_000);

/// Returns once all is covered that was asked for.
pub(super) fn search(job: &Job, rules: &Rules, progress: &mut Progress) -> Result<(), Halt> {
    let graphs = RwLock::new([Graph::new(false), Graph::new(true)]);
    let read = || graphs.read().unwrap_or_else(PoisonError::into_inner);
    let write = || graphs.write().unwrap_or_else(PoisonError::into_inner);
    let hire = || {
        let mut walker = Walker::new(job, rules);
        move |(which, task): (usize, Task)| unseen(|| walker.work(&read()[which], task))
    };
    pool::with_crew(job.search.jobs, hire, |work| {
        let mut course = Course { most: job.search.departures, ..Course::default() };
        course.is_timed = course.most.is_some();
        let mut met_steps = [false; 2];
        let end = loop {
            let next = course.next_graph(job, &read(), progress);
            let which = match next {
                Ok(Some(which)) => which,
                end => break end.map(|_| ()),
            };
            let tasks = write()[which].next_batch();
            let (harvests, sightings): (Vec<_>, Vec<_>) =
                work(tasks.into_iter().map(|task| (which, task)).collect()).into_iter().unzip();
            met_steps[which] |= sightings.iter().any(|it| it.met_steps);
            sightings.into_iter().for_each(|it| progress.sightings.add(it));
            match harvests.into_iter().collect() {
                Ok(harvests) => write()[which].gather(harvests),
                Err(Halt::MetTheStop) => course.is_timed = true,
                Err(Halt::Failed(case)) => match case.departures().checked_sub(1) {
                    Some(fewer) if which == UNTIMED => {
                        course = Course { most: Some(fewer), is_timed: true, failure: Some(case) };
                    }
                    _ => return Err(Halt::Failed(case)),
                },
                Err(halt) => break Err(halt),
            }
        };
        // A long wait is many timed states, and may be one without times.
        if progress.found.is_exhausted && !course.is_timed {
            progress.sightings.met_steps = met_steps[UNTIMED];
        }
        course.failure.map_or(end, |case| Err(Halt::Failed(case)))
    })
}

#[derive(Default)]
struct Course {
    /// The most departures that are of interest.
    most: Option<u32>,
    /// Whether the timed graph goes on alone.
    is_timed: bool,
    failure: Option<Box<Case>>,
}

impl Course {
    /// Says what has been covered, and which graph is to grow; `None` if neither need.
    fn next_graph(
        &self,
        job: &Job,
        [untimed, timed]: &[Graph; 2],
        progress: &mut Progress,
    ) -> Result<Option<usize>, Halt> {
        let main = if self.is_timed && self.failure.is_none() { timed } else { untimed };
        let found = &mut progress.found;
        (found.states, found.endings) = (main.states, main.endings);
        found.departures = timed.level.checked_sub(1);
        found.is_exhausted = self.failure.is_none() && main.is_exhausted();
        let is_done = found.is_exhausted || self.most.is_some() && found.departures >= self.most;
        progress.tell();
        let has_tried = timed.states > PROOF_EFFORT.0 * untimed.states + PROOF_EFFORT.1;
        let has_fallen_behind = (timed.states + 100) * LEAD < untimed.states;
        let is_behind = timed.level == 0 || has_fallen_behind && !timed.is_exhausted();
        if is_done || self.failure.is_some() && (has_tried || timed.is_exhausted()) {
            Ok(None)
        } else if untimed.bytes() + timed.bytes() > job.bytes_of_states() {
            Err(Halt::OutOfMemory)
        } else if job.is_stopped() {
            Err(Halt::Stopped)
        } else {
            Ok(Some(if self.is_timed || is_behind { TIMED } else { UNTIMED }))
        }
    }
}
