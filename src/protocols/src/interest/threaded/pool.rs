//! Shares jobs among threads that last as long as their matcher.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

pub(super) struct Pool {
    helpers: usize,
    /// Started when there is first work for it. Where no thread can be had, the caller does all.
    threads: OnceLock<Option<ThreadPool>>,
}

impl Pool {
    pub fn new(helpers: usize) -> Self {
        Self { helpers, threads: OnceLock::new() }
    }

    /// Has each worker take jobs until none is left, and then finish. The first is the caller.
    pub fn share<Worker: Send, Job>(
        &self,
        workers: &mut [Worker],
        jobs: impl Iterator<Item = Job> + Send,
        work: impl Fn(&mut Worker, Job) + Sync,
        finish: impl Fn(&mut Worker) + Sync,
    ) {
        let jobs = Mutex::new(jobs);
        let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let run = &|worker: &mut Worker| {
            std::iter::from_fn(next).for_each(|job| work(worker, job));
            finish(worker);
        };
        let Some((first, others)) = workers.split_first_mut() else { return };
        let start = || ThreadPoolBuilder::new().num_threads(self.helpers).build().ok();
        let threads = (!others.is_empty()).then(|| self.threads.get_or_init(start));
        let Some(Some(threads)) = threads else { return run(first) };
        let busy = Arc::new(());
        threads.in_place_scope(|scope| {
            for worker in others {
                let token = Arc::clone(&busy);
                scope.spawn(move |_| {
                    run(worker);
                    drop(token);
                });
            }
            run(first);
            // At most one job is left to each, which takes less time than to sleep and be woken.
            while Arc::strong_count(&busy) > 1 {
                std::thread::yield_now();
            }
        });
    }
}
