//! Shares jobs among threads.

use std::sync::{Mutex, PoisonError};

/// Has each worker take jobs until none is left, and then finish. The first is the calling thread.
pub(super) fn share<Worker: Send, Job>(
    workers: &mut [Worker],
    jobs: impl Iterator<Item = Job> + Send,
    work: impl Fn(&mut Worker, Job) + Sync,
    finish: impl Fn(&mut Worker) + Sync,
) {
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    let run = |worker: &mut Worker| {
        std::iter::from_fn(next).for_each(|job| work(worker, job));
        finish(worker);
    };
    let Some((first, others)) = workers.split_first_mut() else { return };
    std::thread::scope(|scope| {
        let helpers = Vec::from_iter(others.iter_mut().map(|worker| scope.spawn(|| run(worker))));
        run(first);
        // At most one job is left to each, which takes less time than to sleep and be woken.
        while !helpers.iter().all(|helper| helper.is_finished()) {
            std::thread::yield_now();
        }
    });
}
