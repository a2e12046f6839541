//! A solution to exercise 10.

use std::collections::{BTreeSet, VecDeque};

use exercises::stragglers::{Brief, Collected, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Dispatcher {
    workers: Vec<Address>,
    queue: VecDeque<u32>,
    collected: BTreeSet<u32>,
}

pub fn new(Brief { workers, jobs }: Brief) -> Dispatcher {
    Dispatcher { workers, queue: (0..jobs).collect(), collected: BTreeSet::new() }
}

impl Dispatcher {
    fn employ(&mut self, ctx: &mut Ctx<Self>, worker: Address) {
        self.queue.retain(|job| !self.collected.contains(job));
        if let Some(job) = self.queue.pop_front() {
            ctx.send(worker, Note::Do(job));
            // If it is still out when all others have had their turn, it is given again.
            self.queue.push_back(job);
        }
    }
}

impl Actor for Dispatcher {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        for worker in self.workers.clone() {
            self.employ(ctx, worker);
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let Note::Done(job) = note else { return };
        if self.collected.insert(job) {
            ctx.observe(Collected(job));
        }
        self.employ(ctx, from);
    }
}
