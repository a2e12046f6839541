//! Spreads independent jobs over threads.

use std::num::NonZero;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use crossbeam_channel::{Receiver, bounded, unbounded};

/// Deeply layered actors in a debug build outgrow the default of 2 MB.
pub(super) const STACK_BYTES: usize = 32 << 20;

#[doc(hidden)]
pub fn all_cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Does `work` on each input, and gives `take` the results as they come, until it breaks.
///
/// Inputs are begun in order, and every one that was begun is finished and taken. So the earliest
/// input with some result is always among those taken, however the threads raced.
#[doc(hidden)]
pub fn for_each<I: Send, O: Send>(
    jobs: usize,
    inputs: impl Iterator<Item = I>,
    work: impl Fn(I) -> O + Sync,
    mut take: impl FnMut(O) -> ControlFlow<()>,
) {
    let jobs = jobs.clamp(1, 1024).min(inputs.size_hint().1.unwrap_or(usize::MAX));
    // A few inputs wait for each worker, so that none idles while the caller is being woken.
    let backlog = 4 * jobs;
    let (give, to_do) = bounded::<I>(backlog);
    let (finish, done) = bounded::<thread::Result<O>>(backlog);
    thread::scope(|scope| {
        for _ in 0..jobs {
            let (to_do, finish, work): (Receiver<I>, _, _) = (to_do.clone(), finish.clone(), &work);
            let worker = move || {
                let attempt = |input| catch_unwind(AssertUnwindSafe(|| work(input)));
                _ = to_do.iter().try_for_each(|input| finish.send(attempt(input)));
            };
            spawn(scope, worker);
        }
        let (give, done, mut inputs) = (give, done, inputs.fuse());
        let (mut underway, mut stopping) = (0, false);
        loop {
            while !stopping
                && underway < backlog
                && let Some(input) = inputs.next()
            {
                underway += usize::from(give.send(input).is_ok());
            }
            let Some(Ok(result)) = (underway > 0).then(|| done.recv()) else { break };
            underway -= 1;
            stopping |= take(result.unwrap_or_else(|panic| resume_unwind(panic))).is_break();
            if stopping {
                underway -= to_do.try_iter().count();
            }
        }
    });
}

/// Keeps some threads for as long as `direct` runs, each with the worker that `hire` made on it.
/// `direct` gives them batches of inputs, and gets each batch's outputs in order.
pub(super) fn with_crew<I: Send, O: Send, W: FnMut(I) -> O, R>(
    jobs: usize,
    hire: impl Fn() -> W + Sync,
    direct: impl FnOnce(&dyn Fn(Vec<I>) -> Vec<O>) -> R,
) -> R {
    let (give, to_do) = unbounded::<(usize, I)>();
    let (finish, done) = unbounded::<(usize, thread::Result<O>)>();
    thread::scope(|scope| {
        for _ in 0..jobs.clamp(1, 1024) {
            spawn(scope, || {
                let mut work = hire();
                for (place, input) in &to_do {
                    _ = finish.send((place, catch_unwind(AssertUnwindSafe(|| work(input)))));
                }
            });
        }
        let give = give;
        direct(&|inputs| {
            let count = inputs.into_iter().enumerate().filter_map(|it| give.send(it).ok()).count();
            let mut outputs = Vec::from_iter(done.iter().take(count));
            outputs.sort_unstable_by_key(|&(place, _)| place);
            outputs.into_iter().map(|(_, it)| it.unwrap_or_else(|it| resume_unwind(it))).collect()
        })
    })
}

fn spawn<'scope>(scope: &'scope thread::Scope<'scope, '_>, work: impl FnOnce() + Send + 'scope) {
    let builder = thread::Builder::new().stack_size(STACK_BYTES);
    builder.spawn_scoped(scope, work).expect("the system can start a thread");
}
