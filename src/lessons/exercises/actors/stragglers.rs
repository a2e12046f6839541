//! Exercise 10. You have jobs and workers. A job takes a sound worker 100 ms, but one worker may be
//! 50 times slower and one may crash. Collect each job's result exactly once. You have 1 s more than
//! the sound workers need if they share the jobs evenly, at 120 ms a job with its messages.
//!
//! Check it with `cargo run --bin stragglers`.

use exercises::stragglers::{Brief, Collected, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Dispatcher {
    workers: Vec<Address>,
    jobs: u32,
}

pub fn new(brief: Brief) -> Dispatcher {
    Dispatcher { workers: brief.workers, jobs: brief.jobs }
}

impl Actor for Dispatcher {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        // TODO: equal shares suit only equal workers.
        for (job, &worker) in (0..self.jobs).zip(self.workers.iter().cycle()) {
            ctx.send(worker, Note::Do(job));
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        let Note::Done(job) = note else { return };
        ctx.observe(Collected(job));
    }
}
